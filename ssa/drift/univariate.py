"""Measure how far one variable has moved from its baseline. Nothing here decides whether it matters."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ssa.arrays import Ints
from ssa.drift import statistics
from ssa.policy import POLICY
from ssa.profiling.bins import Variable
from ssa.profiling.grid import Histogram


@dataclass(frozen=True)
class Rate:
    """How often something happens in the baseline and in the batch."""

    baseline_count: int
    baseline_rows: int
    count: int
    rows: int

    @property
    def before(self) -> float:
        return self.baseline_count / self.baseline_rows if self.baseline_rows else math.nan

    @property
    def after(self) -> float:
        return self.count / self.rows if self.rows else math.nan

    @property
    def complement(self) -> "Rate":
        baseline_rest, rest = self.baseline_rows - self.baseline_count, self.rows - self.count
        return Rate(baseline_rest, self.baseline_rows, rest, self.rows)

    def rose(self, by: float, alpha: float) -> bool:
        """Whether it rose by at least this share of rows, and significantly."""
        counts = self.count, self.rows, self.baseline_count, self.baseline_rows
        return self.after - self.before >= by - 1e-12 and statistics.excess_p(*counts) < alpha

    def fell(self, by: float, alpha: float) -> bool:
        """Whether it fell by at least this share of rows, and significantly."""
        return Rate(self.count, self.rows, self.baseline_count, self.baseline_rows).rose(by, alpha)


@dataclass(frozen=True, eq=False)
class Drift:
    """A variable's counts in a batch, with its KS, chi-square and PSI against the baseline."""

    variable: Variable
    cell_counts: Ints
    bin_counts: Ints
    rows: int
    chi2_cells: list[int]
    novel: Mapping[Any, int]
    ks: float
    ks_p: float
    ks_cell: int
    chi2: float
    chi2_p: float
    psi: float
    psi_noise: float

    @classmethod
    def measure(cls, variable: Variable, histogram: Histogram) -> "Drift":
        """The Kolmogorov-Smirnov and chi-square tests, and the population stability index (PSI)."""
        grid = variable.grid
        cells = histogram.dense(grid.size)
        bins = variable.bin_counts(cells)
        before, after = variable.counts.tolist(), bins.tolist()
        pooled = statistics.pool(before, after)
        present = variable.rows - before[-1] if grid.numeric else 0
        ks = statistics.ks(grid.cumulative, present, cells[:-1])
        chi_square = statistics.chi_square(before, after, pooled)
        psi = statistics.psi(before, after, exact=variable.custom)
        return cls(variable, cells, bins, sum(after), pooled, histogram.novel, *ks, *chi_square, *psi)

    @property
    def name(self) -> str:
        return self.variable.name

    @cached_property
    def shift(self) -> float:
        """Total variation distance: the least share of rows that would have to move to undo the change."""
        if not self.rows:
            return math.nan
        between_bins = np.abs(self.bin_counts / self.rows - self.variable.shares).sum() / 2
        return float(np.fmax(between_bins, self.ks * (1 - self.blanks.after)))

    @cached_property
    def blanks(self) -> Rate:
        return self.rate(self.variable.counts[-1], self.bin_counts[-1])

    @cached_property
    def beyond(self) -> Rate:
        """Values outside training's range or levels, against how many a healthy batch would have."""
        grid = self.variable.grid
        return self.rate(grid.singletons, self.cell_counts[grid.beyond].sum())

    @property
    def outside(self) -> Rate:
        """Rows unlike anything in training: those beyond it, and blanks where it had none."""
        beyond, blanks = self.beyond, self.blanks
        return self.rate(beyond.baseline_count, beyond.count + (0 if blanks.baseline_count else blanks.count))

    @cached_property
    def barely_covered(self) -> Rate:
        """Rows in the tails or the levels that hold hardly any of training, or none."""
        counts, most = self.variable.grid.counts, POLICY.thin_share * self.variable.rows
        if self.variable.grid.numeric:
            tails = np.minimum(counts[:-1].cumsum(), counts[-2::-1].cumsum()[::-1])
            thin = np.append(tails, counts[-1]) <= most
        else:
            thin = (self.variable.counts[self.variable.bin_of_cell] <= most) | (counts == 0)
        usual = counts[thin].sum() + (0 if self.variable.grid.numeric else self.variable.grid.singletons)
        return self.rate(usual, self.cell_counts[thin].sum())

    def in_cell(self, cell: int) -> Rate:
        """The share of rows in one cell of the variable's grid."""
        return self.rate(self.variable.grid.counts[cell], self.cell_counts[cell])

    def above(self, knot: int) -> Rate:
        """Values over a knot, among those present."""
        before, after = self.variable.grid.counts[:-1], self.cell_counts[:-1]
        start = 2 * knot + 2
        return Rate(int(before[start:].sum()), int(before.sum()), int(after[start:].sum()), int(after.sum()))

    def mean_shift(self) -> float:
        """How far a numeric variable's mean moved, in baseline standard deviations, read from the grid."""
        before, after = self.variable.grid.counts[:-1], self.cell_counts[:-1]
        if np.count_nonzero(before) < 2 or not after.any():
            return 0.0
        middles = self.variable.grid.middles
        mean = np.average(middles, weights=before)
        spread = math.sqrt(np.average((middles - mean) ** 2, weights=before))
        return float((np.average(middles, weights=after) - mean) / spread)

    def rate(self, baseline_count: Any, count: Any) -> Rate:
        """Two counts, as shares of the baseline's and the batch's rows."""
        return Rate(int(baseline_count), self.variable.rows, int(count), self.rows)
