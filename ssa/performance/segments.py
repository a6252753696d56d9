"""Find the segments of the inputs in which the model is wrong."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from ssa.arrays import Array, Floats, Ints, columns_of
from ssa.performance.calibration import CalibrationTest, calibration_test
from ssa.performance.shadow import Labelled, Recalibration
from ssa.policy import POLICY
from ssa.profiling.bins import Variable
from ssa.profiling.distribution import Task


class WeakSegment(NamedTuple):
    """A segment of an input in which the forecasts are wrong, beyond the error that all records share."""

    variable: Variable
    position: int
    test: CalibrationTest


def search(task: Task, rows: Labelled, start: int, expected: Callable[[Floats], Floats]) -> list[WeakSegment]:
    """The weak segments of the records from `start` on, or else those that it takes the earlier ones to show.

    `expected` gives the outcomes that forecasts stand for. A subject that is scored again counts once.
    """
    latest, last_scoring = (
        np.arange(len(rows)) >= start,
        ~pd.Series(rows.groups).duplicated("last").to_numpy(),
    )

    def among(kept: Array) -> list[WeakSegment]:
        kept = kept & last_scoring if np.sum(kept & last_scoring) >= POLICY.min_rows else kept
        part = rows.where(kept).thinned(2 * POLICY.shadow_rows)
        if task == "multiclass" or len(part.sampled) < POLICY.min_rows:
            return []
        forecasts, outcomes = part.forecasts[part.sampled], part.outcomes[part.sampled, 0]
        usual, recalibrated = expected(forecasts)[:, 0], Recalibration(task, part)(forecasts)[:, 0]
        recent = latest[kept][part.sampled]
        return list(
            weak_segments(part.inputs, outcomes, usual, recalibrated, recent, events=task == "binary")
        )

    return among(latest) or (among(np.ones_like(latest)) if start else [])


def weak_segments(
    inputs: pd.DataFrame,
    outcomes: Floats,
    expected: Floats,
    recalibrated: Floats,
    latest: Array,
    *,
    events: bool,
) -> Iterator[WeakSegment]:
    """The segments that the model gets most wrong, found on half of the rows and checked on the other half.

    The search uses what recalibration leaves, so that an error which all records share is not named in every
    segment. The figures are those of the checking half. The `latest` rows must still lean the same way.
    """
    residuals, finding, candidates = outcomes - recalibrated, np.arange(len(outcomes)) % 2 == 0, []
    for name, values in columns_of(inputs).items():
        variable = Variable.fit(name, values[finding])
        bins = variable.locate(values)
        scores = _z_scores(bins[finding], residuals[finding], len(variable.bins))
        if not variable.grid.numeric:  # no one could act on a pool of levels that has no name
            scores[:-1] *= [bin.name == bin.typical for bin in variable.bins[:-1]]
        worst = int(np.abs(scores).argmax())
        candidates.append((scores[worst], variable, worst, bins == worst))
    for score, variable, position, members in sorted(candidates, key=lambda c: -abs(c[0]))[
        : POLICY.candidates
    ]:
        rows, sign = members & ~finding, np.sign(score)
        confirmed = all(
            _z_score(sign * errors[rows]) >= POLICY.sure for errors in (residuals, outcomes - expected)
        )
        if confirmed and _z_score(sign * residuals[members & latest]) >= 1:
            test = calibration_test(outcomes[rows], expected[rows], events=events)
            yield WeakSegment(variable, position, test)


def _z_score(residuals: Floats) -> float:
    return float(_z_scores(np.zeros(len(residuals), int), residuals, 1)[0])


def _z_scores(bins: Ints, residuals: Floats, size: int) -> Floats:
    """Each bin's mean residual in standard errors, or 0 if it has too few rows."""
    rows, sums, squares = (np.bincount(bins, weights, size) for weights in (None, residuals, residuals**2))
    return np.where(rows >= POLICY.min_sample, sums / np.sqrt(squares + 1e-300), 0)
