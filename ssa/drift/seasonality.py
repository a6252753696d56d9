"""Seasonal variation: how far training's own periods are from days of the same season and kind.

A batch is unusual only if it is further than that from its comparable days. Distances are Wasserstein's for
numbers, on the scale of ranks, and total variation for labels. Unlike KS, the Wasserstein distance keeps
growing after two distributions have ceased to overlap, as one day's and a season's often have.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from functools import cached_property
from typing import Literal, TypeAlias

import numpy as np

from ssa.arrays import Array, Columns, Floats
from ssa.drift.statistics import MEAN_ABSOLUTE_NORMAL
from ssa.policy import POLICY
from ssa.profiling.binning import Binning
from ssa.profiling.bins import FORECAST_BINS, Variable
from ssa.profiling.grid import Histogram

PERIOD_DAYS = [1, 7, 30]
YEAR_DAYS = 365.25

Reach: TypeAlias = Literal["all", "season", "neighbours"]
"""Which days of the same kind a day is compared with: a season's are its neighbours in any year."""


@dataclass(frozen=True)
class Departure:
    """A batch beside training's comparable days."""

    ratios: Mapping[str, float] = field(default_factory=dict)
    """Each varying variable's distance from them, where 1 is the most that is usual."""
    lasting: Collection[str] = ()
    """Those that a few odd days cannot explain: the batch covers weeks, or is further out than training's
    days are from their neighbours. Unlike a season's allowance, that one holds none of training's trend."""
    season_known: bool = True


@dataclass(frozen=True, eq=False)
class Seasonality:
    """Training's bin counts by day: the yardstick for how far an ordinary day moves."""

    binning: Binning
    days: Array
    counts: Floats
    """As (days, bins)."""
    derived: Mapping[str, Collection[str]] = field(default_factory=dict)
    """Variables that vary whenever one of these others does, as a forecast does with its main inputs."""
    _tolerances: dict[tuple[int, Reach], Floats] = field(default_factory=dict)

    @classmethod
    def fit(
        cls,
        variables: Sequence[Variable],
        columns: Columns,
        days: Array,
        derived: Mapping[str, Collection[str]] | None = None,
    ) -> "Seasonality | None":
        """None if training has too few days, or if no variable varies between them."""
        dated = ~np.isnat(days)
        distinct, day_of_row = np.unique(days[dated], return_inverse=True)
        if len(distinct) < POLICY.min_days:
            return None
        binning = Binning([variable.recut(FORECAST_BINS) for variable in variables])
        cells = binning.codes(columns)[:, dated] + binning.size * day_of_row
        counts = np.bincount(cells.ravel(), minlength=len(distinct) * binning.size)
        seasonality = cls(binning, distinct, counts.reshape(len(distinct), -1).astype(float), derived or {})
        return seasonality if seasonality.varying else None

    @cached_property
    def varying(self) -> set[str]:
        """The variables whose days, weeks or months differ by more than sampling explains."""
        varies, whole = np.zeros(len(self.binning.variables), bool), self.counts.sum(0, keepdims=True)
        for length in PERIOD_DAYS:
            if len(periods := self._periods(length) @ self.counts):
                ratios = self._distances(periods, whole) / (self._noise(self._rows(periods)) + 1e-9)
                varies |= (np.quantile(ratios, 1 - POLICY.large_share, axis=0) > POLICY.noise_multiple).any(0)
        names = {self.binning.variables[j].name for j in np.flatnonzero(varies).tolist()}
        return names | {name for name, sources in self.derived.items() if names.intersection(sources)}

    @property
    def rows_by_day(self) -> Floats:
        return self._rows(self.counts)

    def comparable(self, days: Array, batch_days: Collection[date]) -> Array:
        """Which of some days are like the batch's: of its season if training has it, and of its kinds."""
        wanted = np.array(sorted(batch_days), "datetime64[D]")
        return np.asarray(_alike(wanted, days, self._reach(wanted)).any(0))

    def departure(self, histograms: Sequence[Histogram], batch_days: Collection[date]) -> "Departure":
        """How far a batch is from its comparable days."""
        variables, days = self.binning.variables, np.array(sorted(batch_days), "datetime64[D]")
        counts = [v.bin_counts(h.dense(v.grid.size)) for v, h in zip(variables, histograms, strict=True)]
        length, reach = int((days[-1] - days[0]).astype(int)) + 1, self._reach(days)
        comparable = np.asarray(_alike(days, self.days, reach).any(0))
        distances, noise = self._compare(np.concatenate(counts)[None], comparable[None])

        def ratios(within: Reach) -> dict[str, float]:
            spread = POLICY.seasonal_margin * self._tolerance(length, within)
            allowed = np.hypot(spread, POLICY.sure * noise[0]) + POLICY.negligible_share
            each = zip(variables, (distances[0] / allowed).max(0).round(6).tolist(), strict=True)
            return {v.name: ratio for v, ratio in each if v.name in self.varying}

        # Where training has one date a month, each date stands for a month.
        if length - 1 + self._spacing >= POLICY.min_days:
            return Departure(ratios(reach), self.varying, reach == "season")
        lasting = {name for name, ratio in ratios("neighbours").items() if ratio > 1}
        return Departure(ratios(reach), lasting, reach == "season")

    @cached_property
    def _spacing(self) -> float:
        return float(np.median(np.diff(self.days).astype(int)))

    def _reach(self, days: Array) -> Reach:
        has_season = _alike(days, self.days, "season").sum(1).min() >= POLICY.min_comparable_days
        return "season" if has_season else "all"

    def _tolerance(self, length: int, reach: Reach) -> Floats:
        """How far training's periods of this length stray from their comparable days, net of sampling."""
        if (length, reach) not in self._tolerances:
            inside = self._periods(length)
            others = (inside @ _alike(self.days, self.days, reach).astype(np.float32) > 0) & (inside == 0)
            usable = others.sum(1) >= POLICY.min_comparable_days
            # Training may be too short to hold such periods.
            if usable.sum() < POLICY.min_comparable_days and length > 1:
                return self._tolerance(length // 2, reach)
            if not usable.any():
                return self._tolerance(length, "all")
            distances, noise = self._compare(inside[usable] @ self.counts, others[usable])
            excess = np.sqrt((distances**2 - (POLICY.noise_multiple * noise) ** 2).clip(min=0))
            usual_share = max(1 - POLICY.odd_periods * length / len(self.days), 1 - POLICY.large_share)
            self._tolerances[length, reach] = np.quantile(excess, usual_share, axis=0)
        return self._tolerances[length, reach]

    def _periods(self, length: int) -> Array:
        """Sliding runs of days as (runs, days), each with a 1 for the days in it."""
        starts = self.days[self.days <= self.days[-1] - np.timedelta64(length - 1, "D")]
        ahead = (self.days - starts[:: len(starts) // POLICY.max_periods + 1, None]).astype(int)
        return np.asarray((ahead >= 0) & (ahead < length), np.float32)

    def _compare(self, periods: Array, comparable: Array) -> tuple[Floats, Floats]:
        """Each period's distances from its comparable days, and those that sampling alone would give."""
        usual = comparable @ self.counts
        effective_rows = 1 / (1 / self._rows(periods) + 1 / self._rows(usual))
        return self._distances(periods, usual), self._noise(effective_rows)

    def _rows(self, counts: Array) -> Floats:
        return np.asarray(counts[:, self.binning.span(0)].sum(1))

    def _distances(self, counts: Array, usual: Array) -> Floats:
        """As (periods, 2, variables): in the values present, and in the share of blanks."""
        distances = np.zeros((len(counts), 2, len(self.binning.variables)))
        for j, variable in enumerate(self.binning.variables):
            one, other = (_shares(table[:, self.binning.span(j)], variable) for table in (counts, usual))
            gaps = np.nan_to_num(np.abs(one[0] - other[0]))
            distances[:, 0, j], distances[:, 1, j] = _distance(gaps, variable), np.abs(one[1] - other[1])
        return distances

    def _noise(self, rows: Floats) -> Floats:
        """The mean distance that sampling alone gives."""
        return np.asarray(self._noise_of_one_row / np.sqrt(rows)[:, None, None])

    @cached_property
    def _noise_of_one_row(self) -> Floats:
        errors, whole = np.zeros((2, len(self.binning.variables))), self.counts.sum(0, keepdims=True)
        for j, variable in enumerate(self.binning.variables):
            parts = _shares(whole[:, self.binning.span(j)], variable)
            shares, blank = (np.nan_to_num(part).clip(0, 1) for part in parts)
            present = _distance(np.sqrt(shares * (1 - shares)), variable) / np.sqrt(1 - blank + 1e-9)
            errors[:, j] = present[0], np.sqrt(blank * (1 - blank))[0]
        return MEAN_ABSOLUTE_NORMAL * errors


def _shares(counts: Array, variable: Variable) -> tuple[Floats, Floats]:
    """The shares of the values present (cumulative for numbers), and the share of blanks."""
    with np.errstate(invalid="ignore"):
        shares = counts[:, :-1] / counts[:, :-1].sum(1, keepdims=True)
    return shares.cumsum(1) if variable.grid.numeric else shares, counts[:, -1] / counts.sum(1)


def _distance(gaps: Floats, variable: Variable) -> Floats:
    """Wasserstein, from the gaps in cumulative shares; or total variation, from those in levels' shares."""
    return np.asarray(gaps.sum(1) / (max(gaps.shape[1] - 1, 1) if variable.grid.numeric else 2))


def _alike(some: Array, others: Array, reach: Reach) -> Array:
    """As (some, others). A weekend is like a weekend, unless there is no day of that kind to compare with."""
    same_kind = np.is_busday(some)[:, None] == np.is_busday(others)
    same_kind |= ~same_kind.any(1, keepdims=True)
    if reach == "all":
        return np.asarray(same_kind)
    apart = np.abs((some[:, None] - others).astype(np.int64))
    if reach == "season":
        apart = np.minimum(apart % YEAR_DAYS, -apart % YEAR_DAYS)
    return np.asarray(same_kind & (apart <= POLICY.season_days))
