"""Step 1 of a verdict: which variables shifted, significantly and by a material size?

`alpha` is a family-wise error rate. A family is one kind of test over all of a batch's variables, and a
batch's slices share one `alpha` between them. KS and chi-square form one family under Holm's correction.
Every other family uses Bonferroni's.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np
from scipy import special

from ssa.config.thresholds import Limits, Thresholds
from ssa.drift import statistics
from ssa.drift.fitted import Fitted
from ssa.drift.univariate import Drift
from ssa.policy import POLICY
from ssa.profiling.profile import Profile


@dataclass(frozen=True, eq=False)
class DriftTest:
    """One variable's two-sample tests, with the limits that they are held to."""

    drift: Drift
    """Against the whole baseline."""
    adjusted: Drift
    """Against training's comparable days if the variable is seasonal; otherwise `drift` itself."""
    seasonal_ratio: float | None
    """A seasonal variable's distance from comparable days, where 1 is the most that is usual."""
    ks_p_adjusted: float
    chi2_p_adjusted: float
    limits: Limits
    alpha: float
    level: float
    """The significance level of a single test: `alpha` over the number of variables."""
    watched: bool
    is_forecast: bool
    suppressed: Literal["too_few_rows", "overconfident_baseline", "like_holdout"] | None = None
    """Why the tests are not to be believed, if they are not."""
    trend: bool = False
    """Training's own periods moved as far, but the shift is large and lasting, and no season explains it."""
    season_known: bool = True
    """Whether training has days of the batch's season."""

    @property
    def name(self) -> str:
        return self.drift.name

    @property
    def matters(self) -> bool:
        """Whether it can alert on drift alone."""
        return self.watched or self.is_forecast

    @property
    def within_season(self) -> bool:
        """Whether training's own days moved as far, and this is no trend."""
        return self.seasonal_ratio is not None and self.seasonal_ratio <= 1 and not self.trend

    @property
    def natural(self) -> bool:
        """Whether time alone moves it so far. A season that training lacks may well take it further."""
        usual = 1 if self.season_known else POLICY.unknown_season
        return self.seasonal_ratio is not None and self.seasonal_ratio <= usual

    @cached_property
    def outside(self) -> bool:
        """It is empty, or a material share of it is unlike anything in training."""
        blanks, unlike = self.drift.blanks, self.drift.outside
        emptied = blanks.after == 1 and blanks.rose(0, self.level)
        return not self.suppressed and (emptied or unlike.rose(self.limits.outside, self.level))

    @property
    def significant(self) -> bool:
        """The change is real, however small."""
        return self._reaches(-math.inf, 0)

    @property
    def drifted(self) -> bool:
        """The change is real and material, whether or not the variable is watched."""
        return self._reaches(self.limits.psi_warning, self.limits.ks_warning) or self.large

    @property
    def large(self) -> bool:
        """The change is real, and reaches the critical size."""
        return self._reaches(self.limits.psi_critical, self.limits.ks_critical)

    @property
    def lingering(self) -> bool:
        """Enough of a change remains to keep its alert open."""
        sizes = (POLICY.hysteresis * size for size in (self.limits.psi_warning, self.limits.ks_warning))
        return self.matters and self._reaches(*sizes)

    @property
    def drifted_before_allowance(self) -> bool:
        """It has drifted, or would have but for the allowance for seasonal variation."""
        if self.seasonal_ratio is None:
            return self.drifted
        raw = self.adjusted
        return replace(self, seasonal_ratio=None, ks_p_adjusted=raw.ks_p, chi2_p_adjusted=raw.chi2_p).drifted

    def _reaches(self, psi: float, ks: float) -> bool:
        by_bins, by_values = self.adjusted.psi - self.adjusted.psi_noise >= psi, self.adjusted.ks >= ks
        if self.suppressed:
            return False
        if self.seasonal_ratio is not None:
            return not self.within_season and (by_bins or by_values)
        chi2_rejects, ks_rejects = self.chi2_p_adjusted < self.alpha, self.ks_p_adjusted < self.alpha
        return (by_bins and chi2_rejects) or (by_values and ks_rejects)


def run_tests(
    fitted: Fitted, profile: Profile, thresholds: Thresholds, min_rows: int, slices: int = 1
) -> list[DriftTest]:
    """Watched inputs by how much they changed, then the other inputs likewise, then the forecast.

    `slices` is the number of groups that are tested side by side.
    """
    distribution, tests = fitted.distribution, []
    drifts = list(map(Drift.measure, distribution.variables, profile.histograms))
    p_values = statistics.holm(np.array([[drift.ks_p, drift.chi2_p] for drift in drifts])).tolist()
    seasonal, departure = fitted.against_comparable_days(profile)
    for i, (drift, (ks_p, chi2_p)) in enumerate(zip(drifts, p_values, strict=True)):
        limits = thresholds.of(drift.name)
        adjusted, ratio = seasonal.get(drift.name, drift), departure.ratios.get(drift.name)
        alpha = limits.alpha / slices
        level = alpha / len(drifts)
        watched, is_forecast = drift.name in distribution.watched, i >= len(distribution.inputs)
        test = DriftTest(drift, adjusted, ratio, ks_p, chi2_p, limits, alpha, level, watched, is_forecast)
        trend = test.within_season and drift.name in departure.lasting and _is_unseasonal(test)
        if trend or not departure.season_known:
            test = replace(test, trend=trend, season_known=departure.season_known)
        tests.append(replace(test, suppressed="too_few_rows") if profile.rows < min_rows else test)
    inputs, forecasts = tests[: len(distribution.inputs)], tests[len(distribution.inputs) :]
    if profile.rows >= min_rows and not _corroborated(inputs, forecasts):
        for i, test in enumerate(forecasts):
            if not distribution.held_out or test.seasonal_ratio is not None:
                forecasts[i] = replace(test, suppressed="overconfident_baseline")
    return sorted(inputs, key=lambda test: (not test.watched, -test.adjusted.shift)) + forecasts


def _is_unseasonal(test: DriftTest) -> bool:
    """Whether a variable is far from the whole baseline, and comparable days leave much of that distance."""
    whole, left = (drift.psi - drift.psi_noise for drift in (test.drift, test.adjusted))
    large = whole >= test.limits.psi_critical and test.chi2_p_adjusted < test.alpha
    return large and left >= POLICY.unseasonal_share * whole


def _corroborated(inputs: Sequence[DriftTest], forecasts: Sequence[DriftTest]) -> bool:
    """Whether there is more to a change in the forecasts than overconfidence explains.

    A model is too sure of its training rows, which changes its forecasts' spread and not their mean. So
    forecasts that are judged against those rows count only if an input moved, their mean moved, or they
    went missing or piled up on one value.
    """
    moved = any(test.outside or (test.watched and test.drifted) for test in inputs)
    return moved or any(_mean_moved(test) or _collapsed(test) for test in forecasts)


def _mean_moved(test: DriftTest) -> bool:
    """A z-test of the standardised mean difference (Cohen's d)."""
    if not test.adjusted.variable.grid.numeric or test.within_season:
        return False
    shift = abs(test.adjusted.mean_shift())
    error = math.sqrt(1 / test.adjusted.rows + 1 / test.adjusted.variable.rows)
    return shift >= POLICY.mean_shift and bool(2 * special.ndtr(-shift / error) < test.level)


def _collapsed(test: DriftTest) -> bool:
    drift = test.drift
    fullest = drift.in_cell(int(drift.cell_counts.argmax()))
    piled_up = drift.variable.grid.numeric and fullest.rose(POLICY.large_share, test.level)
    return piled_up or drift.blanks.rose(test.limits.outside, test.level)
