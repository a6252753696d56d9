"""Judge a batch: what shifted, why, at what cost, and what performance to expect."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial

import numpy as np

from ssa.arrays import Score
from ssa.config.thresholds import Thresholds
from ssa.decision.rules import with_statuses, worst
from ssa.drift import testing
from ssa.drift.data_issues import Finding
from ssa.drift.testing import Call, Status
from ssa.formatting import counted, percent
from ssa.impact.assessment import Investigation
from ssa.impact.replay import Harm
from ssa.impact.replay_set import LEAST_TRIAL_ROWS, Trial
from ssa.performance.estimates import Estimate
from ssa.performance.estimation import Estimator
from ssa.profiling.profile import Profile
from ssa.profiling.reference import FORECAST, Reference, Slice

MIN_ROWS, FEWEST_ROWS = 100, 20
ALERTING_FINDINGS = {"rule", "within_segment", "thin_pockets"}


@dataclass(frozen=True, eq=False)
class Verdict:
    status: Status
    rows: int
    needed: int
    calls: tuple[Call, ...]
    """Watched inputs by how much they changed, then the other inputs likewise, then the forecast."""
    findings: tuple[Finding, ...] = ()
    thin_share: float | None = None
    estimate: Callable[[], Sequence[Estimate]] = tuple
    doubt: str | None = None
    """Why the estimates cannot be relied on, if they cannot."""
    slices: Mapping[Slice, "Verdict"] = field(default_factory=dict)

    @cached_property
    def estimates(self) -> Sequence[Estimate]:
        """They decide nothing, so they wait until they are asked for."""
        return self.estimate()

    @property
    def harm(self) -> Harm | None:
        """That of all the changes together."""
        return self.calls[-1].harm


@dataclass(frozen=True, eq=False)
class Judge:
    reference: Reference
    score: Score
    """The model, or a surrogate. It is called only when a column looks broken."""

    def min_rows(self, thresholds: Thresholds) -> int:
        """Unless it is set, a day like training's own is enough, where those are the yardstick."""
        if thresholds.min_rows:
            return thresholds.min_rows
        if not (periods := self.reference.periods):
            return MIN_ROWS
        sampled = len(self.reference.training) / self.reference.inputs[0].rows
        return int(np.clip(0.8 * np.median(periods.rows_by_day) / sampled, FEWEST_ROWS, MIN_ROWS))

    def judge(
        self,
        profile: Profile,
        thresholds: Thresholds,
        threshold: float | None = None,
        rules: Mapping[tuple[str, str], float] | None = None,
    ) -> Verdict:
        """`rules` gives the share of rows that may fail each of the user's own data checks."""
        needed = self.min_rows(thresholds)
        verdict = self._judge(self._trials[None], profile, thresholds, needed)
        if verdict.status == "insufficient":
            return verdict
        strict = thresholds.shared_by(len(profile.slices) or 1)
        slices = {
            key: self._judge(self._trials[key], own, strict, needed)
            for key, own in sorted(profile.slices.items())
        }
        broken = _broken_rules(profile, rules or {})
        statuses = [own.status for own in slices.values() if own.status != "insufficient"]
        return replace(
            verdict,
            status=worst([verdict.status, *statuses, "warning" if broken else "ok"]),
            findings=(*verdict.findings, *broken),
            estimate=partial(self._estimator.estimate, profile, threshold),
            doubt=self._doubt(verdict),
            slices=slices,
        )

    def _judge(self, trial: Trial, profile: Profile, thresholds: Thresholds, needed: int) -> Verdict:
        reference = trial.reference
        calls = testing.measure(reference, profile, thresholds)
        if profile.rows < needed:
            return Verdict(
                "insufficient", profile.rows, needed, tuple(replace(c, believed=False) for c in calls)
            )
        calls = testing.inspect(reference, profile, calls, thresholds.alpha)
        found: list[Finding] = []
        investigation = Investigation(trial.on(profile.days), profile, calls, thresholds)
        replayable = len(reference.trial) >= LEAST_TRIAL_ROWS
        calls = with_statuses(investigation.with_harm() if replayable else calls)
        # A broken column would show in every pair that it is part of.
        if replayable and not any(call.alerting and call.cause in {"feed", "values"} for call in calls):
            found = investigation.patterns()
        own: list[Finding] = []
        for finding in (finding for call in calls if not call.is_forecast for finding in call.findings):
            if all(finding.message != other.message for other in own):  # some are shared
                own.append(finding)
        if unscored := calls[-1].drift.blanks.count:
            message = f"{counted(unscored, 'row')} could not be scored, or came with no forecast"
            own.append(Finding("unscored", FORECAST, unscored, unscored / profile.rows, message))
        thin_share = investigation.thin.after if replayable else None
        status = worst([*(call.status for call in calls), "warning" if found else "ok"])
        return Verdict(status, profile.rows, needed, tuple(calls), (*own, *found), thin_share)

    def _doubt(self, verdict: Verdict) -> str | None:
        for call in verdict.calls:
            if call.alerting and (call.fault or call.cause == "values"):
                broken = call.fault.variable if call.fault else call.name
                return f"{broken or 'the feed'} looks broken"
            if call.watched and call.outside:
                return f"{call.name} has left training's range"
            if call.alerting and call.cause == "population" and call.harm is None:
                return "the hold-out has too few rows like these"
        if any(finding.kind in ALERTING_FINDINGS for finding in verdict.findings):
            return "the inputs or the forecast no longer go together as they did"
        return None if self.reference.measured else "there is no hold-out with outcomes"

    @cached_property
    def _trials(self) -> dict[Slice | None, Trial]:
        sliced = {key: Trial(own, self.score) for key, own in self.reference.by_slice.items()}
        return {None: Trial(self.reference, self.score)} | sliced

    @cached_property
    def _estimator(self) -> Estimator:
        return Estimator(self.reference)


def _broken_rules(profile: Profile, rules: Mapping[tuple[str, str], float]) -> list[Finding]:
    broken = []
    for (column, check), allowed in rules.items():
        count = profile.failed.get((column, check), 0)
        if (share := count / profile.rows) > allowed:
            message = f"{column}: {percent(share)} of rows fail {check}"
            broken.append(Finding("rule", column, count, share, message))
    return broken
