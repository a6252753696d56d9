"""Two-sample statistics, from counts alone."""

import math

import numpy as np
from scipy import special

from ssa.core.arrays import Floats, Ints

SMALL_EXPECTED = 5
LARGE_OBSERVED = 10
PSI_FLOOR = 0.001


def ks(baseline: Ints, batch: Ints) -> tuple[float, float, int]:
    """The Kolmogorov-Smirnov distance over ordered cells, its p-value, and the cell where it is reached."""
    n, m = int(baseline.sum()), int(batch.sum())
    if not n or not m:
        return math.nan, math.nan, 0
    gaps = np.abs(baseline.cumsum() / n - batch.cumsum() / m)
    widest = int(gaps.argmax())
    return float(gaps[widest]), float(special.kolmogorov(math.sqrt(n * m / (n + m)) * gaps[widest])), widest


def pool(baseline: Ints, batch: Ints) -> Ints:
    """The chi-square cell of each bin: neighbours are joined until their expected count is large enough.

    A cell that is expected to be small but is plainly not stays apart, since it is the evidence.
    """
    smaller = min(baseline, batch, key=np.sum)
    expected = (baseline + batch) * (smaller.sum() / (baseline.sum() + batch.sum()))
    cells, cell, expected_sum, observed_sum = [], 0, 0.0, 0
    for due, seen in zip(expected.tolist(), smaller.tolist(), strict=True):
        cells.append(cell)
        expected_sum, observed_sum = expected_sum + due, observed_sum + seen
        if expected_sum >= SMALL_EXPECTED or observed_sum >= LARGE_OBSERVED:
            cell, expected_sum, observed_sum = cell + 1, 0.0, 0
    joined: Ints = np.minimum(cells, max(cell - 1, 0))
    return joined


def chi_square(baseline: Ints, batch: Ints, cells: Ints) -> tuple[float, float]:
    """Pearson's contingency test of two samples over pooled cells, with no continuity correction."""
    if not batch.any():
        return math.nan, math.nan
    if not cells[-1]:
        return 0.0, 1.0
    observed = np.array([np.bincount(cells, baseline), np.bincount(cells, batch)])
    expected = np.outer(observed.sum(1), observed.sum(0)) / observed.sum()
    statistic = float(((observed - expected) ** 2 / expected).sum())
    return statistic, float(special.chdtrc(cells[-1], statistic))


def psi(baseline: Ints, batch: Ints) -> tuple[float, float]:
    """The population stability index, and how much of it sampling alone would give."""
    n, m = int(baseline.sum()), int(batch.sum())
    if not m:
        return math.nan, math.nan
    used = baseline + batch > 0
    before, after = baseline[used] / n, batch[used] / m
    # An empty bin counts as half a row, and none as less than the floor: the logarithm stays finite,
    # and does not grow with the size of the batch.
    filled_before = np.where(before, before, np.minimum(0.5 / n, after))
    filled_after = np.where(after, after, np.minimum(0.5 / m, before))
    ratio = np.maximum(filled_after, PSI_FLOOR) / np.maximum(filled_before, PSI_FLOOR)
    return float(((after - before) * np.log(ratio)).sum()), float(used.sum() - 1) * (1 / n + 1 / m)


def excess_p(count: int, rows: int, other_count: int, other_rows: int) -> float:
    """The chance of at least `count` in `rows` if both samples shared one rate (the exact rate test)."""
    return float(special.betainc(count, other_count + 1, rows / (rows + other_rows))) if count else 1.0


def holm(p_values: Floats) -> Floats:
    """P-values corrected for the number of tests. A NaN is a test that was not made."""
    flat = p_values.ravel()
    made = np.count_nonzero(~np.isnan(flat))
    order = np.argsort(flat)[:made]
    adjusted = np.full(flat.shape, np.nan)
    adjusted[order] = np.minimum(np.maximum.accumulate(flat[order] * np.arange(made, 0, -1)), 1)
    return adjusted.reshape(p_values.shape)
