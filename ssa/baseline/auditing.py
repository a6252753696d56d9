"""Run the leakage audit over what a baseline is fitted from."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from ssa.arrays import Floats
from ssa.audit import leakage
from ssa.baseline.forecasting import Forecaster
from ssa.baseline.training import LabelledTable, Training
from ssa.config.recipe import Recipe
from ssa.profiling.distribution import Distribution
from ssa.profiling.labelled import LabelledRows
from ssa.sources import files, times
from ssa.wording.audit import describe


def findings(
    forecaster: Forecaster, holdout: LabelledTable | None, distribution: Distribution, labelled: LabelledRows
) -> pd.DataFrame:
    """The table that `Baseline.findings` gives, with leaks first."""
    training, outcomes = forecaster.training, forecaster.sample.outcomes
    rows = np.arange(0) if outcomes is None else np.flatnonzero(~np.isnan(outcomes[:, 0]))
    sample = forecaster.sample.take(rows)
    keys = _keys(training.raw.take(training.sampled[rows]), training.recipe)
    findings = [
        *leakage.of_columns(distribution, sample, list(keys)),
        *leakage.of_model(distribution, labelled, sample, forecaster.lenient),
        *(_of_holdout(training, holdout) if holdout else ()),
    ]
    worded = [(f.variable, f.grade, f.kind, describe(f, distribution.task)) for f in findings]
    table = pd.DataFrame(worded, columns=["variable", "grade", "kind", "message"], dtype="str")
    table = table.sort_values("grade", kind="stable")
    # An input that predicts the outcome alone is bound to be missed when it is shuffled: report it once.
    repeated = table["kind"].isin(["alone", "collapse"]) & table.duplicated("variable")
    return table[~repeated].reset_index(drop=True)


def _keys(table: pd.DataFrame, recipe: Recipe) -> Iterator[tuple[str, leakage.Key, Floats]]:
    if recipe.id and recipe.id in table:
        ids = table[recipe.id]
        ranks = (ids if pd.api.types.is_numeric_dtype(ids) else ids.astype("str")).rank()
        yield recipe.id, "order", np.asarray(ranks, float)
    if (time := recipe.time) and time in table:
        stamps = times.local_times(files.to_arrow(table[time]), recipe.timezone, recipe.reading.time_format)
        yield time, "date", np.asarray(stamps.normalize().to_series().rank(), float)
        yield time, "hour", stamps.hour.to_numpy(float)


def _of_holdout(training: Training, holdout: LabelledTable) -> Iterator[leakage.AuditFinding]:
    table, recipe = training.table, training.recipe
    hashes = (pd.util.hash_pandas_object(t.frame[training.monitored], index=False) for t in (table, holdout))
    yield from leakage.of_overlap(None, *map(np.asarray, hashes))
    if len(table.ids) and len(holdout.ids):
        yield from leakage.of_overlap(recipe.id, table.ids, holdout.ids)
    if recipe.time and table.days is not None and holdout.days is not None:
        yield from leakage.of_order(recipe.time, table.days, holdout.days)
