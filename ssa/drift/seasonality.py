"""Normal variation: how far training's own periods are from those of the same season and kind of day."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from datetime import date
from functools import cached_property

import numpy as np

from ssa.arrays import Array, Columns, Floats
from ssa.drift.relationships import Binning
from ssa.profiling.bins import Variable

LEAST_DAYS = 14
SEASON = 21  # days either side
BINS = 20
MOST_WINDOWS = 400
ODD_PERIODS, MARGIN = 1.5, 1.2  # how many of training's own periods are beyond the usual, and the room left


@dataclass(frozen=True, eq=False)
class Seasonality:
    binning: Binning
    days: Array
    counts: Floats
    """As (days, bins)."""
    _tolerances: dict[tuple[int, bool], Floats] = field(default_factory=dict)

    @classmethod
    def fit(cls, variables: Sequence[Variable], columns: Columns, days: Array) -> "Seasonality | None":
        dated = ~np.isnat(days)
        distinct, day_of_row = np.unique(days[dated], return_inverse=True)
        if len(distinct) < LEAST_DAYS:
            return None
        binning = Binning([variable.recut(BINS) for variable in variables])
        cells = binning.codes(columns)[:, dated] + binning.size * day_of_row
        counts = np.bincount(cells.ravel(), minlength=len(distinct) * binning.size)
        return cls(binning, distinct, counts.reshape(len(distinct), -1).astype(float))

    @cached_property
    def varying(self) -> set[str]:
        """The variables whose days, weeks or months differ by more than sampling explains."""
        found, whole = np.zeros(len(self.binning.variables), bool), self.counts.sum(0, keepdims=True)
        for length in 1, 7, 30:
            windows = self._windows(length) @ self.counts
            if len(windows):
                ratios = self._distances(windows, whole) / (self._noise(self._rows(windows)) + 1e-9)
                found |= (np.quantile(ratios, 0.85, axis=0) > 2.5).any(0)
        return {
            variable.name for variable, varies in zip(self.binning.variables, found, strict=True) if varies
        }

    @property
    def rows_by_day(self) -> Floats:
        return self._rows(self.counts)

    def comparable(self, days: Array, batch_days: Collection[date]) -> Array:
        """Which of some days are like the batch's: of its season if training has it, and of its kinds."""
        own = np.array(sorted(batch_days), "datetime64[D]")
        return np.asarray(_alike(own, days, self._covers(own)).any(0))

    def unusual(self, bin_counts: Array, batch_days: Collection[date]) -> dict[str, float]:
        """Each varying variable's distance from comparable days, where 1 is the most that is usual."""
        own = np.array(sorted(batch_days), "datetime64[D]")
        usual = self.comparable(self.days, batch_days)[None] @ self.counts
        size = 1 / (1 / self._rows(bin_counts[None]) + 1 / self._rows(usual))
        spread = self._tolerance(int((own[-1] - own[0]).astype(int)) + 1, self._covers(own))
        allowed = np.hypot(MARGIN * spread, 3 * self._noise(size)[0]) + 0.01
        ratios = (self._distances(bin_counts[None], usual)[0] / allowed).max(0)
        names = (variable.name for variable in self.binning.variables)
        return {name: float(ratio) for name, ratio in zip(names, ratios, strict=True) if name in self.varying}

    def _covers(self, own: Array) -> bool:
        return bool(_alike(own, self.days, True).sum(1).min() >= 3)

    def _tolerance(self, length: int, seasonal: bool) -> Floats:
        """How far training's periods of this length stray from their comparable days, net of sampling."""
        if (length, seasonal) not in self._tolerances:
            inside = self._windows(length)
            others = (inside @ _alike(self.days, self.days, seasonal).astype(np.float32) > 0) & (inside == 0)
            usable = others.sum(1) >= 3
            if usable.sum() < 5 and length > 1:  # training is too short to hold such periods
                return self._tolerance(length // 2, seasonal)
            if not usable.any():
                return self._tolerance(length, False)
            windows, usual = inside[usable] @ self.counts, others[usable] @ self.counts
            size = 1 / (1 / self._rows(windows) + 1 / self._rows(usual))
            noise = 2 * self._noise(size)
            excess = np.sqrt((self._distances(windows, usual) ** 2 - noise**2).clip(min=0))
            usual_share = max(1 - ODD_PERIODS * length / len(self.days), 0.75)
            self._tolerances[length, seasonal] = np.quantile(excess, usual_share, axis=0)
        return self._tolerances[length, seasonal]

    def _windows(self, length: int) -> Array:
        """Runs of days as (runs, days), each with a 1 for its own."""
        starts = self.days[self.days <= self.days[-1] - np.timedelta64(length - 1, "D")]
        ahead = (self.days - starts[:: len(starts) // MOST_WINDOWS + 1, None]).astype(int)
        return np.asarray((ahead >= 0) & (ahead < length), np.float32)

    def _rows(self, counts: Array) -> Floats:
        return np.asarray(counts[:, self.binning.span(0)].sum(1))

    def _distances(self, counts: Array, usual: Array) -> Floats:
        """As (periods, 2, variables): in the values present, and in the share of blanks.

        For numbers it is the mean gap between the two cumulative shares. Unlike the widest gap, that keeps
        growing after the distributions have ceased to overlap, as one day's and a season's often have.
        """
        found = np.zeros((len(counts), 2, len(self.binning.variables)))
        for j, variable in enumerate(self.binning.variables):
            one, other = (_split(table[:, self.binning.span(j)], variable) for table in (counts, usual))
            gaps = np.nan_to_num(np.abs(one[0] - other[0]))
            found[:, 0, j], found[:, 1, j] = _summed(gaps, variable), np.abs(one[1] - other[1])
        return found

    def _noise(self, rows: Floats) -> Floats:
        """The mean distance that sampling alone gives."""
        return np.asarray(self._noise_of_one_row / np.sqrt(rows)[:, None, None])

    @cached_property
    def _noise_of_one_row(self) -> Floats:
        found, whole = np.zeros((2, len(self.binning.variables))), self.counts.sum(0, keepdims=True)
        for j, variable in enumerate(self.binning.variables):
            shares, blank = (
                np.nan_to_num(part).clip(0, 1) for part in _split(whole[:, self.binning.span(j)], variable)
            )
            present = _summed(np.sqrt(shares * (1 - shares)), variable) / np.sqrt((1 - blank).clip(min=0.01))
            found[:, j] = present[0], np.sqrt(blank * (1 - blank))[0]
        return 0.8 * found


def _split(counts: Array, variable: Variable) -> tuple[Floats, Floats]:
    """The shares of the values present (cumulative for numbers), and the share of blanks."""
    with np.errstate(invalid="ignore"):
        shares = counts[:, :-1] / counts[:, :-1].sum(1, keepdims=True)
    return shares.cumsum(1) if variable.grid.numeric else shares, counts[:, -1] / counts.sum(1)


def _summed(gaps: Floats, variable: Variable) -> Floats:
    return np.asarray(gaps.sum(1) / (max(gaps.shape[1] - 1, 1) if variable.grid.numeric else 2))


def _alike(some: Array, others: Array, seasonal: bool) -> Array:
    """As (some, others). A weekend is like a weekend, unless there is no day of that kind to compare with."""
    same_kind = np.is_busday(some)[:, None] == np.is_busday(others)
    same_kind |= ~same_kind.any(1, keepdims=True)
    if not seasonal:
        return np.asarray(same_kind)
    apart = np.abs((some[:, None] - others).astype(np.int64)) % 365.25
    return np.asarray(same_kind & (np.minimum(apart, 365.25 - apart) <= SEASON))
