"""Decide what a batch's measurements mean."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal, TypeAlias

import numpy as np
from scipy import special

from ssa.core import findings, statistics
from ssa.core.drift import Drift
from ssa.core.findings import Finding
from ssa.core.profile import FORECAST, Profile, Reference
from ssa.core.text import counted, percent
from ssa.core.thresholds import Limits, Thresholds

Status: TypeAlias = Literal["ok", "warning", "critical", "insufficient"]
MEAN_SHIFT = 0.2  # standard deviations
LINGERING = 0.5  # of the warning size: an open incident lasts while this much of its change remains


@dataclass(frozen=True, eq=False)
class Call:
    """The decision on one variable."""

    drift: Drift
    limits: Limits
    watched: bool
    is_forecast: bool
    ks_p_adjusted: float
    chi2_p_adjusted: float
    drifted: bool = False
    """The change is significant and material, whether or not the variable is watched."""
    lingering: bool = False
    status: Status = "insufficient"
    fault: Finding | None = None
    """The feed fault that explains the change, if one does."""

    @property
    def name(self) -> str:
        return self.drift.name

    @property
    def alerting(self) -> bool:
        return self.status in {"warning", "critical"}


@dataclass(frozen=True, eq=False)
class Verdict:
    status: Status
    rows: int
    calls: tuple[Call, ...]
    """Watched inputs by how much they changed, then the other inputs likewise, then the forecast."""
    findings: tuple[Finding, ...] = ()

    @property
    def broken_rules(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.kind == "rule"]

    @property
    def model_drift(self) -> Status:
        """The status, were the faults in the feed set aside."""
        return worst(call.status for call in self.calls if not call.fault)


def worst(statuses: Iterable[Status]) -> Status:
    return max(statuses, key=["ok", "insufficient", "warning", "critical"].index, default="ok")


def judge(
    reference: Reference,
    profile: Profile,
    thresholds: Thresholds,
    rules: Mapping[tuple[str, str], float] | None = None,
) -> Verdict:
    """Judge a profile. `rules` gives the share of rows that may fail each of the user's own data checks."""
    drifts = list(map(Drift.measure, reference.variables, profile.tallies))
    adjusted = statistics.holm(np.array([[drift.ks_p, drift.chi2_p] for drift in drifts]))
    calls = [
        Call(
            drift, thresholds.of(drift.name), drift.name in reference.watched, i >= len(reference.inputs), *p
        )
        for i, (drift, p) in enumerate(zip(drifts, adjusted.tolist(), strict=True))
    ]
    calls.sort(
        key=lambda call: (True, 0, 0) if call.is_forecast else (False, not call.watched, -call.drift.shift)
    )
    if profile.rows < thresholds.min_rows:
        return Verdict("insufficient", profile.rows, tuple(calls))

    tests = len(calls)
    inputs, found = _judge_inputs([call for call in calls if not call.is_forecast], thresholds.alpha, tests)
    forecasts = _judge_forecasts(
        [call for call in calls if call.is_forecast], inputs, reference.held_out, tests
    )
    if unscored := forecasts[0].drift.blanks.count:
        message = f"{counted(unscored, 'row')} could not be scored, or came with no forecast"
        found.append(Finding("unscored", FORECAST, unscored, unscored / profile.rows, message))
    broken = _broken_rules(profile, rules or {})
    status = worst([*(call.status for call in inputs + forecasts), "warning" if broken else "ok"])
    return Verdict(status, profile.rows, (*inputs, *forecasts), (*found, *broken))


def _judge_inputs(calls: Sequence[Call], alpha: float, tests: int) -> tuple[list[Call], list[Finding]]:
    vanished = findings.vanished_blanks([call.drift for call in calls], alpha / tests)
    found = [findings.describe_vanished(vanished)] if vanished else []
    decided = []
    for call in calls:
        own = list(findings.inspect(call.drift, call.limits, call.limits.alpha / tests))
        call = _decide(call, own, tests)
        # Vanished blanks explain a change only if the values themselves have stayed put.
        if call.drift in vanished and not call.fault and not call.drift.ks >= call.limits.ks_warning:
            call = replace(call, fault=found[0])
        decided.append(call)
        found += own
    return decided, found


def _judge_forecasts(calls: Sequence[Call], inputs: Sequence[Call], held_out: bool, tests: int) -> list[Call]:
    alerting = [call for call in inputs if call.alerting]
    # A model is too sure of its training rows. That changes the forecasts' spread and not their mean,
    # so without a hold-out they count only if the mean moved, an input did, or they went missing.
    believed = held_out or bool(alerting) or any(_mean_moved(call, tests) for call in calls)
    explained = not any(call.status == "critical" and not call.fault for call in alerting)
    cause = next((call.fault for call in alerting if call.fault and call.watched and explained), None)
    decided = []
    for call in calls:
        own = list(findings.inspect(call.drift, call.limits, call.limits.alpha / tests))
        call = _decide(call, own, tests)
        if not believed and not call.fault:
            call = replace(call, status="ok", drifted=False, lingering=False)
        if call.fault:
            # Forecasts that go missing or stick at one value follow from a broken input, if there is one.
            call = replace(call, fault=next((c.fault for c in alerting if c.fault), call.fault))
        decided.append(replace(call, fault=cause or call.fault))
    return decided


def _decide(call: Call, own: Sequence[Finding], tests: int) -> Call:
    drift, limits = call.drift, call.limits

    def reaches(psi: float, ks: float) -> bool:
        by_bins = call.chi2_p_adjusted < limits.alpha and drift.psi - drift.psi_noise >= psi
        return by_bins or (call.ks_p_adjusted < limits.alpha and drift.ks >= ks)

    matters = call.watched or call.is_forecast
    critical = reaches(limits.psi_critical, limits.ks_critical)
    drifted = critical or reaches(limits.psi_warning, limits.ks_warning)
    fault = next((finding for finding in own if finding.feed_fault), None)
    unlike_training = drift.outside.rose(limits.outside, limits.alpha / tests) or any(
        finding.kind == "empty" for finding in own
    )
    status: Status = "ok"
    if matters and critical:
        status = "critical"
    elif (matters and (drifted or fault)) or unlike_training:
        status = "warning"
    lingering = matters and reaches(limits.psi_warning * LINGERING, limits.ks_warning * LINGERING)
    return replace(call, drifted=drifted, lingering=lingering, status=status, fault=fault)


def _mean_moved(call: Call, tests: int) -> bool:
    if not call.drift.variable.grid.numeric:
        return False
    shift, sizes = abs(call.drift.mean_shift()), call.drift.blanks
    error = math.sqrt(1 / sizes.rows + 1 / sizes.baseline_rows)
    return shift >= MEAN_SHIFT and bool(2 * special.ndtr(-shift / error) < call.limits.alpha / tests)


def _broken_rules(profile: Profile, rules: Mapping[tuple[str, str], float]) -> list[Finding]:
    broken = []
    for (column, check), allowed in rules.items():
        count = profile.failed.get((column, check), 0)
        if (share := count / profile.rows) > allowed:
            message = f"{column}: {percent(share)} of rows fail {check}"
            broken.append(Finding("rule", column, count, share, message))
    return broken
