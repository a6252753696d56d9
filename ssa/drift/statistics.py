"""Two-sample statistics, from counts alone. Bins are few, so plain lists of them are quicker than arrays."""

import math
from collections.abc import Sequence

import numpy as np
from scipy import special

from ssa.arrays import Floats, Ints
from ssa.policy import POLICY

MEAN_ABSOLUTE_NORMAL = math.sqrt(2 / math.pi)
"""The mean size of a normal error, in standard errors."""


def ks(cumulative: Floats, n: int, batch: Ints) -> tuple[float, float, int]:
    """The Kolmogorov-Smirnov distance over ordered cells, its p-value, and the cell where it is reached.

    `cumulative` holds the running shares of the baseline's `n` rows.
    """
    running = batch.cumsum()
    if not n or not (m := int(running[-1])):
        return math.nan, math.nan, 0
    gaps = np.abs(cumulative - running / m)
    widest = int(gaps.argmax())
    return float(gaps[widest]), float(special.kolmogorov(math.sqrt(n * m / (n + m)) * gaps[widest])), widest


def pool(baseline: Sequence[int], batch: Sequence[int]) -> list[int]:
    """The chi-square cell of each bin: neighbours are joined until their expected count is large enough.

    This is Cochran's rule. A cell that holds twice that many rows stays apart whatever was expected.
    """
    smaller = min(baseline, batch, key=sum)
    share = sum(smaller) / (sum(baseline) + sum(batch))
    cells, cell, expected, observed = [], 0, 0.0, 0
    for before, after, seen in zip(baseline, batch, smaller, strict=True):
        cells.append(cell)
        expected, observed = expected + (before + after) * share, observed + seen
        if max(expected, observed / 2) >= POLICY.min_cell_rows:
            cell, expected, observed = cell + 1, 0.0, 0
    return [min(index, max(cell - 1, 0)) for index in cells]


def chi_square(baseline: Sequence[int], batch: Sequence[int], cells: Sequence[int]) -> tuple[float, float]:
    """Pearson's contingency test of two samples over pooled cells, with no continuity correction."""
    n, m = sum(baseline), sum(batch)
    if not m:
        return math.nan, math.nan
    if not cells[-1]:
        return 0.0, 1.0
    pooled = zip(np.bincount(cells, baseline).tolist(), np.bincount(cells, batch).tolist(), strict=True)
    statistic = sum((before * m - after * n) ** 2 / (before + after) for before, after in pooled) / (n * m)
    return statistic, float(special.chdtrc(cells[-1], statistic))


def psi(baseline: Sequence[int], batch: Sequence[int], exact: bool = False) -> tuple[float, float]:
    """The population stability index, and how much of it sampling alone would give.

    If `exact`, it is the textbook's sum, with no floor under the shares of a bin that both samples fill.
    """
    n, m = sum(baseline), sum(batch)
    if not m:
        return math.nan, math.nan
    used = [(before / n, after / m) for before, after in zip(baseline, batch, strict=True) if before or after]
    index, floor = 0.0, POLICY.negligible_share
    for before, after in used:
        # An empty bin counts as half a row, and none as less than the floor: the logarithm stays finite,
        # and does not grow with the size of the batch.
        filled_before, filled_after = before or min(0.5 / n, after), after or min(0.5 / m, before)
        least = 0 if exact and before and after else floor
        index += (after - before) * math.log(max(filled_after, least) / max(filled_before, least))
    return index, (len(used) - 1) * (1 / n + 1 / m)


def excess_p(count: int, rows: int, other_count: int, other_rows: int) -> float:
    """The chance of at least `count` in `rows` if two samples share a rate: the exact Poisson rate test."""
    return float(special.betainc(count, other_count + 1, rows / (rows + other_rows))) if count else 1.0


def dominance_p(counts: Ints) -> float:
    """The chance that one of so many values takes as large a share as the commonest: Fisher's (1929) g-test.

    It counts distinct values and not rows, so it holds where rows share them, as with one hour's weather.
    """
    return min(float(len(counts) * (1 - counts.max() / counts.sum()) ** (len(counts) - 1)), 1)


def ranks(values: Floats) -> Floats:
    """Mid-ranks, between 0 and 1."""
    _, inverse, counts = np.unique(values, return_inverse=True, return_counts=True)
    return np.asarray((counts.cumsum() - counts / 2)[inverse] / len(values))


def holm(p_values: Floats) -> Floats:
    """P-values after Holm's (1979) step-down correction. A NaN is a test that was not made."""
    flat = p_values.ravel()
    made = np.count_nonzero(~np.isnan(flat))
    order = np.argsort(flat)[:made]
    adjusted = np.full(flat.shape, np.nan)
    adjusted[order] = np.minimum(np.maximum.accumulate(flat[order] * np.arange(made, 0, -1)), 1)
    return adjusted.reshape(p_values.shape)
