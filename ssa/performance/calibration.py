"""Test whether outcomes differ from forecasts."""

from typing import NamedTuple

import numpy as np
from scipy import special

from ssa.arrays import Floats


class CalibrationTest(NamedTuple):
    """The mean outcome of some records against the mean that their forecasts stand for."""

    rows: int
    observed: float
    expected: float
    p_value: float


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
