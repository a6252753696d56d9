"""Where outcomes differ from forecasts: overall, by forecast band, and in segments of the inputs."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import special

from ssa.arrays import Floats, Ints, columns_of
from ssa.policy import POLICY
from ssa.profiling.bins import Variable


class CalibrationTest(NamedTuple):
    """The mean outcome of some records against the mean that their forecasts stand for."""

    rows: int
    observed: float
    expected: float
    p_value: float


class WeakSegment(NamedTuple):
    """A segment of an input in which the forecasts are wrong, beyond the error that all records share."""

    variable: Variable
    position: int
    test: CalibrationTest


def calibration_test(outcomes: Floats, expected: Floats, *, events: bool) -> CalibrationTest:
    """Two-sided. Events get the exact binomial test, and a quantity gets Student's t-test of its errors."""
    rows, observed, mean = len(outcomes), float(outcomes.mean()), float(expected.mean())
    if events:
        count = round(observed * rows)
        tail = min(special.bdtr(count, rows, mean), special.bdtrc(count - 1, rows, mean))
    else:
        error = np.std(outcomes - expected) / np.sqrt(max(rows - 1, 1))
        tail = special.stdtr(rows - 1, -abs(observed - mean) / (error or 1e-300))
    return CalibrationTest(rows, observed, mean, float(np.minimum(2 * tail, 1)))


def weak_segments(
    inputs: pd.DataFrame, outcomes: Floats, expected: Floats, recalibrated: Floats, *, events: bool
) -> Iterator[WeakSegment]:
    """The segments that the model gets most wrong, found on half of the rows and checked on the other half.

    The search uses what recalibration leaves, so that an error which all records share is not named in every
    segment. The figures are those of the checking half.
    """
    residuals, finding, candidates = outcomes - recalibrated, np.arange(len(outcomes)) % 2 == 0, []
    for name, values in columns_of(inputs).items():
        variable = Variable.fit(name, values[finding])
        bins = variable.locate(values)
        scores = _z_scores(bins[finding], residuals[finding], len(variable.bins))
        if not variable.grid.numeric:  # a pool of rare levels is named after single records' values
            scores[:-1] *= [bin.name == bin.typical for bin in variable.bins[:-1]]
        worst = int(np.abs(scores).argmax())
        candidates.append((scores[worst], variable, worst, ~finding & (bins == worst)))
    for score, variable, position, rows in sorted(candidates, key=lambda c: -abs(c[0]))[: POLICY.candidates]:
        errors = outcomes[rows] - expected[rows]
        checks = (_z_scores(np.zeros(len(errors), int), part, 1)[0] for part in (residuals[rows], errors))
        if score and all(np.sign(score) * z >= POLICY.sure for z in checks):
            yield WeakSegment(
                variable, position, calibration_test(outcomes[rows], expected[rows], events=events)
            )


def _z_scores(bins: Ints, residuals: Floats, size: int) -> Floats:
    """Each bin's mean residual in standard errors, or 0 if it has too few rows."""
    rows, sums, squares = (np.bincount(bins, weights, size) for weights in (None, residuals, residuals**2))
    return np.where(rows >= POLICY.min_sample, sums / np.sqrt(squares + 1e-300), 0)
