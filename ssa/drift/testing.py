"""Decide which variables really shifted, and by a material size. What that costs comes later."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal, TypeAlias

import numpy as np
from scipy import special

from ssa.config.thresholds import Limits, Thresholds
from ssa.drift import data_issues, statistics
from ssa.drift.data_issues import Blatant, Finding
from ssa.drift.univariate import Drift
from ssa.impact.replay import Harm
from ssa.profiling.profile import Profile
from ssa.profiling.reference import Reference

Status: TypeAlias = Literal["ok", "warning", "critical", "insufficient"]
Cause: TypeAlias = Literal["population", "values", "feed"]
MEAN_SHIFT = 0.2  # standard deviations
LINGERING = 0.5  # of the warning size: an open incident lasts while this much of its change remains


@dataclass(frozen=True, eq=False)
class Call:
    """The decision on one variable."""

    drift: Drift
    judged: Drift
    """Against training's comparable days if the variable varies by period; otherwise `drift` itself."""
    limits: Limits
    watched: bool
    is_forecast: bool
    ks_p_adjusted: float
    chi2_p_adjusted: float
    unusual: float | None = None
    """Its distance from comparable days, where 1 is the most that is usual."""
    findings: tuple[Finding, ...] = ()
    outside: bool = False
    """It is empty, or a material share of it is unlike anything in training."""
    believed: bool = True
    fault: Finding | None = None
    """The feed fault that explains the change, if one does."""
    broken: bool = False
    """That fault is its own, and is beyond doubt."""
    cause: Cause | None = None
    harm: Harm | None = None
    status: Status = "insufficient"

    @property
    def name(self) -> str:
        return self.drift.name

    @property
    def matters(self) -> bool:
        return self.watched or self.is_forecast

    @property
    def alerting(self) -> bool:
        return self.status in {"warning", "critical"}

    @property
    def shifted(self) -> bool:
        """The change is real, however small."""
        return self.reaches(-math.inf, 0) or self.outside or self.fault is not None

    @property
    def drifted(self) -> bool:
        """The change is real and material, whether or not the variable is watched."""
        return self.reaches(self.limits.psi_warning, self.limits.ks_warning) or self.large

    @property
    def large(self) -> bool:
        return self.reaches(self.limits.psi_critical, self.limits.ks_critical)

    @property
    def astray(self) -> bool:
        """It has drifted, or would have but for normal variation."""
        plain = replace(
            self, unusual=None, ks_p_adjusted=self.judged.ks_p, chi2_p_adjusted=self.judged.chi2_p
        )
        return self.drifted if self.unusual is None else plain.drifted

    @property
    def lingering(self) -> bool:
        return self.matters and self.reaches(
            LINGERING * self.limits.psi_warning, LINGERING * self.limits.ks_warning
        )

    def reaches(self, psi: float, ks: float) -> bool:
        by_bins, by_values = self.judged.psi - self.judged.psi_noise >= psi, self.judged.ks >= ks
        if self.unusual is not None:
            return self.believed and self.unusual > 1 and (by_bins or by_values)
        alpha = self.limits.alpha
        return self.believed and (
            (by_bins and self.chi2_p_adjusted < alpha) or (by_values and self.ks_p_adjusted < alpha)
        )


def measure(reference: Reference, profile: Profile, thresholds: Thresholds) -> list[Call]:
    """Watched inputs by how much they changed, then the other inputs likewise, then the forecast."""
    drifts = list(map(Drift.measure, reference.variables, profile.histograms))
    adjusted = statistics.holm(np.array([[drift.ks_p, drift.chi2_p] for drift in drifts])).tolist()
    calls = [
        Call(
            drift,
            drift,
            thresholds.of(drift.name),
            drift.name in reference.watched,
            i >= len(reference.inputs),
            *p,
        )
        for i, (drift, p) in enumerate(zip(drifts, adjusted, strict=True))
    ]
    if profile.rows and profile.days and reference.periods:
        calls = _against_comparable_days(reference, profile, calls)
    inputs, forecasts = calls[: len(reference.inputs)], calls[len(reference.inputs) :]
    return sorted(inputs, key=lambda call: (not call.watched, -call.judged.shift)) + forecasts


def inspect(reference: Reference, profile: Profile, calls: Sequence[Call], alpha: float) -> list[Call]:
    """Add each variable's findings, and the feed fault that they point to."""
    tests = len(calls)
    inputs = [call.judged for call in calls if not call.is_forecast]
    vanished = data_issues.vanished_blanks(
        [call.judged for call in calls if not call.is_forecast and _may_be_odd(call)], inputs, alpha / tests
    )
    shared = data_issues.describe_vanished(vanished) if vanished else None
    inspected, sample = [], reference.columns(profile.sample)
    for call in calls:
        level = call.limits.alpha / tests
        own = list(data_issues.inspect(call.drift, sample[call.name], call.limits, level))
        outside = call.drift.outside.rose(call.limits.outside, level) or any(f.kind == "empty" for f in own)
        blatant = next((f for f in own if isinstance(f, Blatant) and _is_fed(reference, call, f)), None)
        if not (_may_be_odd(call) or outside or blatant):
            own = [finding for finding in own if not finding.feed_fault and finding.kind != "constant"]
        fault = blatant or next((finding for finding in own if finding.feed_fault), None)
        if shared and call.judged in vanished:
            own.append(shared)
            # Vanished blanks explain a change only if the values themselves have stayed put.
            fault = fault or (None if call.judged.ks >= call.limits.ks_warning else shared)
        inspected.append(
            replace(call, findings=tuple(own), outside=outside, fault=fault, broken=bool(blatant))
        )
    return _with_belief(reference, inspected)


def _is_fed(reference: Reference, call: Call, finding: Finding) -> bool:
    """A model's own forecasts only follow its inputs, and a daily rate is rightly the same all day."""
    if call.is_forecast:
        return reference.logged
    return finding.kind == "range" or not reference.is_daily(call.name)


def _may_be_odd(call: Call) -> bool:
    return call.unusual is None or call.unusual > 1


def _with_belief(reference: Reference, calls: Sequence[Call]) -> list[Call]:
    """A model is too sure of its training rows, which changes its forecasts' spread and not their mean.

    So forecasts judged against those count only if the mean moved, an input did, or they went missing.
    """
    inputs, forecasts = [c for c in calls if not c.is_forecast], [c for c in calls if c.is_forecast]
    backed = any(call.outside or (call.watched and call.drifted) for call in inputs)
    backed = backed or any(_mean_moved(call, len(calls)) for call in forecasts)
    for call in forecasts:
        believed = backed or call.fault is not None or (reference.held_out and call.unusual is None)
        inputs.append(replace(call, believed=believed, outside=call.outside and believed))
    return inputs


def _mean_moved(call: Call, tests: int) -> bool:
    if not call.judged.variable.grid.numeric or not _may_be_odd(call):
        return False
    shift, sizes = abs(call.judged.mean_shift()), call.judged.blanks
    error = math.sqrt(1 / sizes.rows + 1 / sizes.baseline_rows)
    return shift >= MEAN_SHIFT and bool(2 * special.ndtr(-shift / error) < call.limits.alpha / tests)


def _against_comparable_days(reference: Reference, profile: Profile, calls: Sequence[Call]) -> list[Call]:
    periods, training = reference.periods, reference.training
    assert periods
    assert training.days is not None
    counts = [
        v.bin_counts(call.drift.cell_counts) for v, call in zip(periods.binning.variables, calls, strict=True)
    ]
    unusual = periods.unusual(np.concatenate(counts), profile.days)
    rows = np.flatnonzero(periods.comparable(training.days, profile.days))
    columns = reference.columns(training)
    compared = []
    for call, histogram in zip(calls, profile.histograms, strict=True):
        if call.name in unusual:
            variable = call.drift.variable
            usual = variable.recounted(variable.grid.count(columns[call.name][rows]))
            call = replace(call, judged=Drift.measure(usual, histogram), unusual=round(unusual[call.name], 6))
        compared.append(call)
    return compared
