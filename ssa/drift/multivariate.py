"""Drift that no single variable shows: within another's segments, and into thinly covered pockets."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import special

from ssa.arrays import Array, Columns, Floats, Ints
from ssa.drift.findings import WithinSegment
from ssa.drift.statistics import MEAN_ABSOLUTE_NORMAL
from ssa.policy import POLICY
from ssa.profiling.binning import Binning, Segment
from ssa.profiling.bins import Variable


@dataclass(frozen=True, eq=False)
class Crosstab:
    """The share of a sample's rows in each pair of a watched input's segment and any other."""

    shares: Floats
    rows: float


def within_segments(
    binning: Binning,
    known: Crosstab,
    batch: Crosstab,
    watched: Collection[int],
    others: Collection[int],
    alpha: float,
    min_shift: float,
) -> Iterator[WithinSegment]:
    """For each watched input, the segment of another variable within which it moved most, if materially.

    The size is the total variation distance of the conditional distributions, less what sampling alone gives.
    The test is chi-square, with Bonferroni's correction over the inputs and segments.
    """
    givens = np.flatnonzero(np.isin(binning.owners, list(others)))
    owners = binning.owners[givens]
    paired: dict[int, int] = {}
    for j in watched:
        before, after = (table.shares[binning.span(j), givens].T * table.rows for table in (known, batch))
        n, m = before.sum(1), after.sum(1)
        large = (np.minimum(n, m) >= POLICY.min_sample) & (m >= POLICY.small_share * batch.rows)
        usable = large & (owners != j)
        for k in (k for k, other in paired.items() if other == j):
            usable &= owners != k
        if not usable.any():
            continue
        before, after, n, m = before[usable], after[usable], n[usable, None], m[usable, None]
        pooled, gaps = (before + after) / (n + m), after / m - before / n
        variances = pooled * (1 / n + 1 / m)
        noise = MEAN_ABSOLUTE_NORMAL * np.sqrt(variances * (1 - pooled).clip(0))
        shifts = (np.abs(gaps) - noise).sum(1) / 2
        if shifts.max() < min_shift:
            continue
        chi2 = (gaps**2 / np.maximum(variances, POLICY.min_cell_rows / np.minimum(n, m) ** 2)).sum(1)
        p_values = special.chdtrc(np.maximum((pooled > 0).sum(1) - 1, 1), chi2)
        shifts[p_values >= alpha / (len(watched) * usable.sum())] = 0
        if shifts[at := int(shifts.argmax())] >= min_shift:
            variable, i, rows = binning.variables[j], int(np.abs(gaps[at]).argmax()), float(m[at, 0])
            given = binning.segment(givens[usable][at])
            shares = before[at, i] / n[at, 0], after[at, i] / rows
            yield WithinSegment(variable.name, round(rows), rows / batch.rows, given, (variable, i), *shares)
            paired[j] = owners[usable][at]


@dataclass(frozen=True, eq=False)
class Pockets:
    """Pairs of the leading inputs' segments that training has apart, and hardly ever together."""

    binning: Binning
    thin: Array

    @classmethod
    def fit(cls, inputs: Sequence[Variable], columns: Columns) -> "Pockets":
        """Cross-tabulate the leading inputs' segments, pair by pair."""
        binning = Binning(inputs[: POLICY.leading_inputs])
        pairs = binning.pairs(binning.codes(columns))
        apart = np.outer(pairs.diagonal(), pairs.diagonal())
        return cls(binning, np.triu((pairs < POLICY.negligible_share) & (apart > 0), 1))

    def inside(self, codes: Ints) -> Array:
        """Which rows are in a pocket."""
        codes, inside = codes[: len(self.binning.variables)], np.zeros(codes.shape[1], bool)
        for j, first in enumerate(codes):
            if self.thin[self.binning.span(j)].any():
                inside |= self.thin.take(first * self.binning.size + codes[j + 1 :]).any(0)
        return inside

    def gainers(self, *samples: Ints, top: int = 3) -> Iterator[tuple[float, Segment, Segment]]:
        """The pockets that gained most from one sample to another, with their share of the latter."""
        known, batch = (self.binning.pairs(codes[: len(self.binning.variables)]) for codes in samples)
        gains = np.where(self.thin, batch - known, 0)
        for cell in np.argsort(-gains, axis=None)[:top]:
            if gains.flat[cell] > POLICY.large_share * gains.max():
                first, second = map(self.binning.segment, np.unravel_index(cell, gains.shape))
                yield batch.flat[cell], first, second
