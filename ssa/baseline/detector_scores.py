"""Give training and the hold-out the scores of the detectors that the model takes."""

import logging

import numpy as np
import pandas as pd

from ssa.config.recipe import Recipe
from ssa.detectors import events
from ssa.detectors.api import require_time
from ssa.detectors.detector_set import DetectorSet
from ssa.models.model import Model
from ssa.sources import header, tables
from ssa.sources.files import Table
from ssa.sources.header import IfPresent

log = logging.getLogger(__name__)


def add(
    training: Table, table: pd.DataFrame, holdout: Table | None, model: Model | None, recipe: Recipe
) -> tuple[DetectorSet | None, pd.DataFrame, Table | None]:
    """The fitted detectors, and both tables with a column for each detector that the model takes.

    The two tables are one stream of events, so it does not matter how that was split.
    """
    if not recipe.detectors:
        return None, table, holdout
    with tables.naming(training, "The training table"):
        detector_set = DetectorSet.fit(recipe, table)
        named = [*table.columns, *((model and model.features) or ()), *(recipe.inputs or ()), *recipe.slices]
        asked = set(map(header.plain, named))
        taken = [name for name, d in recipe.detectors.items() if d.input or header.plain(name) in asked]
        inputs = detector_set.only(taken)
        require_time(inputs, table)
        # A detector that only alerts is tried out too, and for that training needs no times.
        dated = table if not recipe.time or recipe.time in table else table.assign(**{recipe.time: None})
        loaded = events.load(detector_set.plan, dated, table.columns[:1].tolist())
        seen = events.read(detector_set.plan, loaded)
    scores = detector_set.try_out(seen, list(table.columns))
    if holdout is not None and taken:
        with tables.naming(holdout, "The hold-out table"):
            holdout = events.load(inputs.plan, holdout, list(map(IfPresent, table.columns)))
            unseen = events.read(inputs.plan, holdout)
            scores = inputs.score(events.joined([seen, unseen]))
        holdout = holdout.with_columns({name: scores[name].values[len(seen) :] for name in taken})
    columns = {name: scores[name].values[: len(seen)] for name in taken}
    for name in columns.keys() & set(table.columns):
        if differing := np.sum(~np.isclose(pd.to_numeric(table[name], errors="coerce"), columns[name])):
            message = "Detector %s replaces training's column of that name, and differs in %d rows"
            log.warning(message, name, differing)
    return detector_set, table.assign(**columns), holdout
