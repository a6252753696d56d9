"""Segmented Sensitivity Analysis: change one input at a time, and see how each forecast moves.

Results are arrays of (records, variables, outputs).
"""

from collections.abc import Collection, Iterator, Sequence

import numpy as np
import pandas as pd

from ssa.core.arrays import Floats, Score, values_of
from ssa.core.bins import Variable
from ssa.core.rescoring import Edit, rescore
from ssa.errors import ModelError

NUDGE = 0.05


def departures(
    score: Score, frame: pd.DataFrame, forecasts: Floats, variables: Sequence[Variable]
) -> Iterator[tuple[int, int, Floats]]:
    """For each variable and segment: each record's forecast, minus that with the segment's typical value."""
    probes = []
    for j, variable in enumerate(variables):
        column = frame[variable.name]
        for segment in np.flatnonzero(variable.shares).tolist():
            typical = variable.bins[segment].typical
            # A record that already holds the typical value needs no call.
            rows = np.flatnonzero(column.notna() if typical is None else column != typical)
            if len(rows):
                probes.append((j, segment, Edit(rows, {variable.name: typical})))
    scored = rescore(score, frame, (edit for _, _, edit in probes))
    for (j, segment, edit), moved in zip(probes, scored, strict=True):
        change = np.zeros_like(forecasts)
        change[edit.rows] = forecasts[edit.rows] - moved
        yield j, segment, change


def effects(
    score: Score, frame: pd.DataFrame, forecasts: Floats, variables: Sequence[Variable]
) -> tuple[Floats, list[Floats]]:
    """Each record's effects, and for each variable the mean effect in each bin, as (bins, outputs)."""
    found = np.zeros((len(frame), len(variables), forecasts.shape[1]))
    mean_departures = [np.zeros((len(variable.bins), forecasts.shape[1])) for variable in variables]
    for j, segment, change in departures(score, frame, forecasts, variables):
        found[:, j] += variables[j].shares[segment] * change
        mean_departures[j][segment] = change.mean(0)

    by_segment = []
    for j, variable in enumerate(variables):
        # A segment too rare to be among the records gets the effect it would have on all of them.
        means = np.where(variable.shares[:, None] > 0, found[:, j].mean(0) - mean_departures[j], np.nan)
        located = variable.locate(values_of(frame[variable.name]))
        for segment in np.unique(located):
            means[segment] = found[located == segment, j].mean(0)
        by_segment.append(means)
    return found, by_segment


def nudges(
    score: Score,
    frame: pd.DataFrame,
    forecasts: Floats,
    variables: Sequence[Variable],
    *,
    integers: Collection[str] = (),
    step: float = NUDGE,
) -> Floats:
    """The change in each forecast when a number is multiplied by 1 + step.

    Labels, blanks and zeros stay as they are, and so do counts too small to get halfway to the next one.
    """
    found = np.zeros((len(frame), len(variables), forecasts.shape[1]))
    for j, variable in enumerate(variables):
        name = variable.name
        if not variable.grid.numeric or (name in integers and np.abs(variable.grid.knots * step).max() < 0.5):
            continue
        values = frame[name].to_numpy()
        rows = np.flatnonzero(np.isfinite(values) & (values != 0))
        if not len(rows):
            continue
        # One call each: a nudged integer column turns to floats, and must not take the others with it.
        try:
            (moved,) = rescore(score, frame, [Edit(rows, {name: values[rows] * (1 + step)})])
            found[rows, j] = moved - forecasts[rows]
        except ModelError:
            found[:, j] = np.nan  # the model takes only values that it knows, such as codes
    return found


def magnitude(changes: Floats) -> Floats:
    """The absolute change over the last axis. With many classes, the probability that changed class."""
    moved: Floats = np.abs(changes).sum(-1) / min(changes.shape[-1], 2)
    return moved
