"""The rows that a baseline knows: training's and the hold-out's, with their outcomes, days and slices."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from ssa.arrays import Array, Floats, Ints, Score, columns_of, values_of
from ssa.config.recipe import Recipe
from ssa.errors import ConfigError, DataError
from ssa.explain.surrogate import Surrogate
from ssa.models.outputs import Output
from ssa.performance import metrics
from ssa.policy import POLICY
from ssa.profiling.bins import Variable
from ssa.profiling.distribution import Distribution, Slice, forecast_columns, members
from ssa.profiling.grid import Histogram
from ssa.profiling.rows import Rows, concatenate
from ssa.sources import tables, values
from ssa.sources.columns import Column
from ssa.sources.files import ALL_ROWS, Table
from ssa.sources.header import IfPresent

MIN_ROWS = 10
LABELLED_ROWS = 50
SLICE_ROWS, MOST_SLICES = 30, 100


@dataclass(frozen=True, eq=False)
class LabelledTable:
    frame: pd.DataFrame
    outcomes: "pd.Series[Any] | None"
    days: Array | None
    ids: Array | None
    """Hashed."""

    def scored(self, score: Score, output: Output) -> Rows:
        forecasts = score(self.frame)
        require_rows(int(np.sum(~np.isnan(forecasts[:, 0]))), "rows with a forecast")
        outcomes = None if self.outcomes is None else output.encode(self.outcomes)
        return Rows(columns_of(self.frame), forecasts, outcomes, self.days)


def read(table: Table, columns: Sequence[Column], target: Column | None, recipe: Recipe) -> LabelledTable:
    """The outcome and the time are read if the table has them."""
    wanted = [*columns, *([replace(target, name=IfPresent(target.name))] if target else [])]
    time = IfPresent(recipe.time) if recipe.time else None
    chunks = list(
        tables.read_chunks(
            table, wanted, recipe.reading, key=recipe.id, time=time, zone=recipe.timezone, rows=ALL_ROWS
        )
    )
    frame = concatenate([chunk.frame for chunk in chunks])
    outcomes = frame.pop(target.name) if target and target.name in frame else None
    days = [chunk.days for chunk in chunks if chunk.days is not None]
    keys = [chunk.key_text().drop_null().to_numpy(False) for chunk in chunks if chunk.keys is not None]
    ids = pd.util.hash_array(np.concatenate(keys), categorize=False) if keys else None
    return LabelledTable(
        frame, outcomes, np.concatenate(days) if days else None, ids if ids is not None and len(ids) else None
    )


def trial_rows(rows: Rows, order: Ints, most: int) -> Rows:
    """Scored rows; those with an outcome, if there are enough."""
    order = order[~np.isnan(rows.forecasts[order, 0])]
    labelled = order[:0] if rows.outcomes is None else order[~np.isnan(rows.outcomes[order, 0])]
    if (
        rows.outcomes is not None
        and len(labelled) >= LABELLED_ROWS
        and np.ptp(rows.outcomes[labelled], axis=0).any()
    ):
        return rows.take(labelled[:most])
    return replace(rows.take(order[:most]), outcomes=None)


def stand_ins(rows: Rows, inputs: Sequence[Variable], score: Score) -> Rows:
    """Training rows that the model cannot have memorised: each value trades places with a near one."""
    rng, traded = np.random.default_rng(0), {}
    for variable in inputs:
        own = rows.columns[variable.name]
        if isinstance(own, np.ndarray):
            bins = variable.recut(POLICY.coarse_bins).locate(own)
            shuffled = own[np.lexsort([rng.random(len(own)), bins])]
            traded[variable.name] = np.empty(len(own))
            traded[variable.name][np.argsort(bins, kind="stable")] = shuffled
    frame = rows.frame.assign(**traded)
    return Rows(columns_of(frame), score(frame), days=rows.days)


def taught(
    validation: Rows, inputs: Sequence[str], frame: pd.DataFrame, outcomes: Floats, *, noise: bool
) -> Rows:
    """Give stand-ins the outcomes that a second model expects, which shares none of the first's quirks."""
    labelled = ~np.isnan(outcomes[:, 0])
    if labelled.sum() < 4 * LABELLED_ROWS:
        return validation
    frame, outcomes = frame.loc[labelled, list(inputs)], outcomes[labelled]
    teacher = Surrogate.fit(frame, outcomes, noisy=True)
    expected = teacher(validation.frame)
    if noise:
        unseen = len(frame) // 5
        expected += np.random.default_rng(0).choice(
            outcomes[-unseen:] - teacher(frame[-unseen:]), len(validation)
        )
    elif expected.shape[1] > 1:
        expected /= expected.sum(1, keepdims=True)
    return replace(validation, outcomes=expected)


def slices(
    distribution: Distribution, names: Sequence[str], training: pd.DataFrame, binned: Rows
) -> dict[Slice, tuple[Histogram, ...]]:
    """Each slice's counts: training's for the inputs, and for the forecast those that its bins came from."""
    found = {}
    for name in names:
        counts = training[name].value_counts()
        levels = sorted(map(values.label, counts.index[counts >= SLICE_ROWS]))
        if not 1 < len(levels) <= MOST_SLICES:
            raise ConfigError(
                f"`slices`: {name} has {len(levels)} levels with {SLICE_ROWS} training rows or more, "
                f"and needs 2 to {MOST_SLICES}."
            )
        for key in ((name, level) for level in levels):
            own = training.take(members({name: values_of(training[name])}, key))
            forecasts = binned.forecasts[members(binned.columns, key)]
            if len(forecasts):
                columns = [values_of(own[variable.name]) for variable in distribution.inputs]
                columns += forecast_columns(forecasts, distribution.classes).values()
                found[key] = tuple(
                    v.grid.count(c) for v, c in zip(distribution.variables, columns, strict=True)
                )
    return found


def require_rising(output: Output, forecasts: Floats, outcomes: Floats | None) -> None:
    """A score that is high for the other outcome, as a credit score is, would be judged upside down."""
    if output.task == "binary" and outcomes is not None:
        rows = ~np.isnan(outcomes[:, 0])
        auc = (
            metrics.auc(forecasts[rows, 0], outcomes[rows, 0], np.ones(rows.sum()))[0] if rows.any() else 0.5
        )
        if auc < 0.45 - 1 / math.sqrt(min(outcomes[rows].sum(), (1 - outcomes[rows]).sum()) + 1):
            other, event = output.by_number
            raise ConfigError(
                f"The forecast is high for {other!r} and low for {event!r} (AUC {auc:.2f}). "
                f"Set `positive` to {other!r}, or give a forecast that rises with the chance of {event!r}."
            )


def require_rows(count: int, what: str) -> None:
    if count < MIN_ROWS:
        raise DataError(f"it has {count} {what}, and a baseline needs at least {MIN_ROWS}")
