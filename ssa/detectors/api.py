"""Run detectors alone."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from ssa.config.detectors import Windowed
from ssa.config.monitor import load_recipe
from ssa.config.recipe import Recipe
from ssa.config.validation import parse
from ssa.detectors import events
from ssa.detectors.detector_set import DetectorSet
from ssa.errors import ConfigError
from ssa.sources import header, tables
from ssa.sources.files import Table


def detect(
    table: Table,
    detectors: Mapping[str, Any] | str | os.PathLike[str],
    *,
    rules: bool = False,
    **options: Any,
) -> pd.DataFrame:
    """The table, with a column of scores for each detector. It needs no model or baseline.

    `detectors` is the config's mapping of that name, or the path of a YAML file that has one. `rules` adds a
    column `<name>_rule` with the rule that fired. The other keywords are the config's: `time`, `timezone`,
    `side_tables`, `types` and `reading`.
    """
    if isinstance(detectors, str | os.PathLike):
        recipe = load_recipe(Path(detectors), options)
    else:
        recipe = parse(Recipe, {"detectors": detectors, **options}, "detect")
    if not recipe.detectors:
        raise ConfigError("There are no `detectors` to run.")
    with tables.naming(table, "The table"):
        # Any detector may read a level of the index.
        levels = list(map(str, table.index.names)) if isinstance(table, pd.DataFrame) else []
        frame = tables.read_training(table, recipe.reading, recipe.types, levels)
        named = _as_configured(frame, recipe)
        detector_set = DetectorSet.fit(recipe, named)
        require_time(detector_set, named)
        plan = detector_set.plan
        table_events = events.read(plan, events.load(plan, named, named.columns[:1].tolist()))
    scored = detector_set.try_out(events.untyped_where_empty(table_events, recipe.types), list(named.columns))
    added: dict[str, Any] = {}
    for name, scores in scored.items():
        added |= {name: scores.values, f"{name}_rule": scores.rules} if rules else {name: scores.values}
    return (table.rename(columns=str) if isinstance(table, pd.DataFrame) else frame).assign(**added)


def _as_configured(frame: pd.DataFrame, recipe: Recipe) -> pd.DataFrame:
    """As in a batch, the header's letter case and padding make no difference."""
    windowed = [detector for detector in recipe.detectors.values() if isinstance(detector, Windowed)]
    keys = [recipe.time, *(name for detector in windowed for name in [*detector.per, detector.distinct])]
    return frame.set_axis(header.respelled(list(frame.columns), keys), axis="columns")


def require_time(detector_set: DetectorSet, frame: pd.DataFrame) -> None:
    """Refuse a table without the time column, if a detector reads that."""
    time = detector_set.plan.time
    for name, used in detector_set.plan.uses.items():
        if time in used and time not in frame.columns:
            raise ConfigError(f"detector {name}: the table has no column {time!r}, which is its `time`.")
