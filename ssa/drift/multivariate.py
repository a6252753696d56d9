"""Drift that no single variable shows: within another's segments, and into thinly covered pockets."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import special

from ssa.arrays import Array, Columns, Floats, Ints
from ssa.drift.data_issues import Finding
from ssa.drift.relationships import Binning
from ssa.drift.univariate import Rate
from ssa.formatting import listing, moved, percent
from ssa.profiling.bins import Variable

LEAST_ROWS = 30  # in a segment, on each side
LEAST_SHARE = 0.05  # of the batch, for a segment to matter
THIN = 0.001  # of training's rows
MOST_POCKETED = 10  # inputs


@dataclass(frozen=True, eq=False)
class Side:
    """The share of a sample's rows in each pair of a watched input's segment and any other."""

    pairs: Floats
    rows: float


def within_segments(
    binning: Binning,
    known: Side,
    batch: Side,
    watched: Collection[int],
    others: Collection[int],
    alpha: float,
    size: float,
) -> list[Finding]:
    """For each watched input, the segment of another variable within which it moved most, if materially."""
    givens = np.flatnonzero(np.isin(binning.owners, list(others)))
    owners = binning.owners[givens]
    findings = []
    paired: set[tuple[int, int]] = set()
    for j in watched:
        own = binning.span(j)
        before, after = (side.pairs[own, givens].T * side.rows for side in (known, batch))
        n, m = before.sum(1), after.sum(1)
        usable = (owners != j) & (np.minimum(n, m) >= LEAST_ROWS) & (m >= LEAST_SHARE * batch.rows)
        for k in (k for k, other in paired if other == j):
            usable &= owners != k
        if not usable.any():
            continue
        before, after, n, m = before[usable], after[usable], n[usable, None], m[usable, None]
        pooled, gaps = (before + after) / (n + m), after / m - before / n
        variances = pooled * (1 / n + 1 / m)
        sizes = (np.abs(gaps).sum(1) - 0.8 * np.sqrt(variances * (1 - pooled).clip(0)).sum(1)) / 2
        if sizes.max() < size:
            continue
        chi2 = (gaps**2 / np.maximum(variances, 5 / np.minimum(n, m) ** 2)).sum(1)
        p_values = special.chdtrc(np.maximum((pooled > 0).sum(1) - 1, 1), chi2)
        sizes[p_values >= alpha / (len(watched) * usable.sum())] = 0
        if sizes[at := int(sizes.argmax())] >= size:
            k, variable, i = owners[usable][at], binning.variables[j], int(np.abs(gaps[at]).argmax())
            where = binning.statement(givens[usable][at])
            change = moved(before[at, i] / n[at, 0], after[at, i] / m[at, 0])
            message = f"{variable.name}: where {where}, {variable.bins[i].label} {change}"
            share = float(m[at, 0]) / batch.rows
            findings.append(Finding("within_segment", variable.name, round(m[at, 0]), share, message))
            paired.add((j, k))
    return findings


@dataclass(frozen=True, eq=False)
class Pockets:
    """Pairs of the leading inputs' segments that training has apart, and hardly ever together."""

    binning: Binning
    thin: Array

    @classmethod
    def fit(cls, inputs: Sequence[Variable], columns: Columns) -> "Pockets":
        binning = Binning(inputs[:MOST_POCKETED])
        pairs = binning.pairs(binning.codes(columns))
        apart = np.outer(pairs.diagonal(), pairs.diagonal())
        return cls(binning, np.triu((pairs < THIN) & (apart > 0), 1))

    def inside(self, codes: Ints) -> Array:
        """Which rows are in a pocket."""
        codes, found = codes[: len(self.binning.variables)], np.zeros(codes.shape[1], bool)
        for j, own in enumerate(codes):
            if self.thin[self.binning.span(j)].any():
                found |= self.thin.take(own * self.binning.size + codes[j + 1 :]).any(0)
        return found

    def describe(self, rate: Rate, known_codes: Ints, batch_codes: Ints) -> Finding:
        known, batch = (
            self.binning.pairs(codes[: len(self.binning.variables)]) for codes in (known_codes, batch_codes)
        )
        gains = np.where(self.thin, batch - known, 0)
        names = []
        for cell in np.argsort(-gains, axis=None)[:3]:
            if gains.flat[cell] > gains.max() / 4:
                both = np.unravel_index(cell, gains.shape)
                said = map(self.binning.statement, both)
                names.append(f"{percent(batch.flat[cell])} where {' and '.join(said)}")
        message = (
            f"Rows in pockets that training barely covered {moved(rate.before, rate.after)}: {listing(names)}"
        )
        return Finding("thin_pockets", None, rate.count, rate.after, message)
