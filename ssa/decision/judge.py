"""The five steps from a batch's profile to its verdict: test, data issues, root cause, impact, decision."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from ssa.arrays import Score
from ssa.config.thresholds import Thresholds
from ssa.decision.fixed import decide_by_limits
from ssa.decision.rules import Evidence, decide
from ssa.decision.verdict import Verdict
from ssa.drift import data_issues, holdout
from ssa.drift.fitted import Fitted
from ssa.drift.onset import Recent
from ssa.drift.testing import DriftTest, run_tests
from ssa.impact.assessment import assess
from ssa.impact.patterns import Patterns
from ssa.impact.replay import ReplaySet
from ssa.impact.root_cause import RootCause, diagnose
from ssa.performance.estimation import Estimator
from ssa.performance.tracking import Past
from ssa.policy import POLICY
from ssa.profiling.distribution import Slice
from ssa.profiling.profile import Profile

Rules = Mapping[tuple[str, str], float]
"""The share of rows that may fail each of the user's own data checks."""


@dataclass(frozen=True, eq=False)
class Judge:
    """Gives verdicts against one baseline, keeping what no batch can change."""

    fitted: Fitted
    score: Score
    """The model, or a surrogate. It is called only when a column looks broken."""

    def min_rows(self, thresholds: Thresholds) -> int:
        """Unless it is set, a day like training's own is enough, where those are the yardstick."""
        if thresholds.min_rows or not self.fitted.seasonality:
            return thresholds.min_rows or POLICY.min_rows
        sampled = len(self.fitted.labelled.training) / self.fitted.distribution.inputs[0].rows
        usual = np.median(self.fitted.seasonality.rows_by_day) / sampled
        return int(np.clip(POLICY.full_day * usual, POLICY.min_daily_rows, POLICY.min_rows))

    def judge(
        self,
        profile: Profile,
        thresholds: Thresholds,
        threshold: float | None = None,
        rules: Rules | None = None,
        past: Past | None = None,
        recent: Recent | None = None,
    ) -> Verdict:
        """The verdict on a batch and on each of its slices. `threshold` is the model's decision threshold."""
        verdict_on = partial(self._verdict, thresholds, recent or {})
        verdict = verdict_on(None, profile, rules or {})
        if verdict.small:
            return verdict
        parts = sorted(profile.slices.items())
        moved = {d.name for d in verdict.decisions if d.test.drifted_before_allowance}
        slices = {key: verdict_on(key, part, {}, len(parts), moved) for key, part in parts}
        estimate = partial(self._estimator.estimate, profile, threshold, past)
        return replace(verdict, slices=slices, measured=self.fitted.labelled.measured, estimate=estimate)

    def _verdict(
        self,
        thresholds: Thresholds,
        recent: Recent,
        key: Slice | None,
        profile: Profile,
        rules: Rules,
        slices: int = 1,
        moved: Collection[str] = (),
    ) -> Verdict:
        """The five steps for the whole batch, or for one of so many `slices`. `moved` is of the whole."""
        replay, min_rows = self._replays[key], self.min_rows(thresholds)
        by_policy = decide_by_limits if thresholds.policy == "fixed" else decide
        tests = run_tests(replay.fitted, profile, thresholds, min_rows, slices)
        if profile.rows < min_rows:
            checked = key is None and thresholds.policy == "harm" and profile.rows >= POLICY.min_sample
            return Verdict(
                profile.rows, min_rows, by_policy(list(map(_if_empty if checked else Evidence, tests)))
            )

        earlier = {test.name: recent.get((key, test.name), ()) for test in tests}
        issues = data_issues.inspect(replay.fitted, profile, tests, earlier)
        odd = (test for test in tests if test.significant or test.outside or issues[test.name].fault)
        by_harm = thresholds.policy == "harm"
        usual = {
            test.name for test in odd if by_harm and holdout.resembles(replay.fitted, profile.sample, test)
        }
        tests = [replace(test, suppressed="like_holdout") if test.name in usual else test for test in tests]
        issues |= {name: replace(issues[name], findings=(), fault=None, blatant=False) for name in usual}
        findings = list(data_issues.of_batch(profile, tests[-1].drift, rules))
        if len(replay.fitted.labelled.validation) < POLICY.min_sample:  # too few rows to replay anything on
            evidence = [Evidence(t, issues[t.name], RootCause.apparent(issues[t.name])) for t in tests]
            return Verdict(profile.rows, min_rows, by_policy(evidence), findings)

        replay, alpha = replay.on(profile.days), thresholds.alpha / slices
        diagnosis = diagnose(replay, profile, tests, issues, alpha, moved)
        impacts = assess(replay, profile.sample, tests, diagnosis)
        evidence = [Evidence(t, issues[t.name], diagnosis.causes[t.name], impacts[t.name]) for t in tests]
        decisions = by_policy(evidence)

        patterns = Patterns(replay, profile)
        # A broken column would show in every pair that it is part of, and uncovered rows have no known pairs.
        explained = (
            d.cause.kind in {"feed", "values"} or d.impact.uncovered for d in decisions if d.alerting
        )
        if by_harm and not any(explained):
            findings = [*patterns.find(tests, diagnosis, thresholds, alpha), *findings]
        return Verdict(profile.rows, min_rows, decisions, findings, patterns.thin.after)

    @cached_property
    def _replays(self) -> dict[Slice | None, ReplaySet]:
        keys = [None, *self.fitted.distribution.slices]
        return {key: ReplaySet(self.fitted.within(key) if key else self.fitted, self.score) for key in keys}

    @cached_property
    def _estimator(self) -> Estimator:
        return Estimator(self.fitted.distribution, self.fitted.labelled)


def _if_empty(test: DriftTest) -> Evidence:
    """A batch that is too small to test can still show that a watched input is wholly blank."""
    if not (test.watched and (fault := data_issues.emptiness(test))):
        return Evidence(test)
    issues = data_issues.DataIssues((fault,), fault, blatant=True)
    return Evidence(replace(test, suppressed=None), issues, RootCause.apparent(issues))
