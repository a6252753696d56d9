"""Step 5 of a verdict: the rules that give each variable its status.

They are tried in order, and the first that applies decides. Its name is stored in `drift.rule`.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Generic, TypeVar

from ssa.decision.status import Status
from ssa.drift.data_issues import DataIssues
from ssa.drift.findings import BadJoin
from ssa.drift.testing import DriftTest
from ssa.impact.assessment import Impact
from ssa.impact.root_cause import RootCause
from ssa.policy import POLICY

E = TypeVar("E")
S = TypeVar("S")


@dataclass(frozen=True, eq=False)
class Evidence:
    """What the first four steps found about one variable."""

    test: DriftTest
    issues: DataIssues = field(default_factory=DataIssues)
    cause: RootCause = field(default_factory=RootCause)
    impact: Impact = field(default_factory=Impact)
    input_alerts: bool = False
    """For a forecast: whether some input alerts already."""


@dataclass(frozen=True)
class Rule(Generic[E, S]):
    """Evidence of some kind gets `status` if the rule `applies` to it, and no earlier one does."""

    name: str
    status: S
    applies: Callable[[E], object]


def _material_harm(e: Evidence) -> bool:
    """A population's harm is what all its changes cost together, so one input's alone does not decide."""
    return e.impact.ratio >= 1 and (e.cause.kind != "population" or e.impact.material_in_total)


def _large_drift_harm_unknown(e: Evidence) -> bool:
    """Time alone explains a move like that of training's own days, unless an input looks broken."""
    natural = e.test.natural and e.cause.kind not in {"values", "feed"}
    return e.test.matters and e.test.large and not (e.impact.harm or e.impact.uncovered or natural)


def _slight_join(e: Evidence) -> bool:
    return isinstance(e.cause.fault, BadJoin) and e.cause.fault.share < POLICY.large_share


RULES: tuple[Rule[Evidence, Status], ...] = (
    Rule("too_few_rows", "insufficient", lambda e: e.test.suppressed == "too_few_rows"),
    # The total harm is the alerting input's to report, where the forecast itself hardly shows it.
    Rule("reported_by_input", "ok", lambda e: e.input_alerts and not e.test.drifted and not e.cause.fault),
    Rule("material_harm", "critical", _material_harm),
    Rule("leads_material_total", "critical", lambda e: e.impact.leads_total),
    Rule("uncovered_population", "critical", lambda e: e.impact.exposed),
    Rule("blatant_fault_harm_unknown", "critical", lambda e: e.cause.blatant and not e.impact.harm),
    Rule("large_drift_harm_unknown", "critical", _large_drift_harm_unknown),
    Rule("outside_training", "warning", lambda e: e.test.outside),
    Rule("wild_values", "warning", lambda e: e.issues.wild),
    Rule("lasting_shift", "warning", lambda e: e.test.matters and e.test.trend and e.test.drifted),
    Rule("watched_drift", "warning", lambda e: e.test.matters and e.test.drifted),
    Rule("watched_feed_fault", "warning", lambda e: e.test.matters and e.cause.fault and not _slight_join(e)),
    Rule("unwatched_drift", "ok", lambda e: e.test.drifted),
    Rule("like_holdout", "ok", lambda e: e.test.suppressed == "like_holdout"),
    Rule("overconfident_baseline", "ok", lambda e: replace(e.test, suppressed=None).drifted),
    Rule("seasonal_variation", "ok", lambda e: e.test.drifted_before_allowance),
    Rule("no_material_change", "ok", lambda _: True),
)


@dataclass(frozen=True, eq=False, kw_only=True)
class Decision(Evidence):
    """The evidence on one variable, and the rule that it met."""

    rule: Rule[Evidence, Status]

    @property
    def name(self) -> str:
        return self.test.name

    @property
    def status(self) -> Status:
        return self.rule.status

    @property
    def alerting(self) -> bool:
        return self.status in {"warning", "critical"}

    @property
    def suspect(self) -> bool:
        """It has a fault or seemed to, or it moved alone and by enough to matter."""
        alone = self.cause.kind == "values" and (self.alerting or self.test.drifted)
        return bool(self.issues.fault or self.cause.fault or alone)


def decide(evidence: Sequence[Evidence], rules: Sequence[Rule[Evidence, Status]] = RULES) -> list[Decision]:
    """The inputs' decisions, then the forecasts', whose cause is that of the gravest alerting input."""
    inputs = [_decision(e, e.cause, rules) for e in evidence if not e.test.is_forecast]
    alerting = (decision for decision in inputs if decision.alerting)
    driver = max(alerting, key=_gravity, default=None)
    forecasts = [replace(e, input_alerts=driver is not None) for e in evidence if e.test.is_forecast]
    return inputs + [_decision(e, _attributed(e.cause, driver), rules) for e in forecasts]


def _gravity(decision: Decision) -> tuple[bool, float, bool]:
    return decision.status == "critical", decision.impact.ratio, decision.test.watched


def _decision(evidence: Evidence, cause: RootCause, rules: Sequence[Rule[Evidence, Status]]) -> Decision:
    rule = next(rule for rule in rules if rule.applies(evidence))
    return Decision(evidence.test, evidence.issues, cause, evidence.impact, evidence.input_alerts, rule=rule)


def _attributed(cause: RootCause, driver: Decision | None) -> RootCause:
    if driver and not cause.blatant and (cause.fault or driver.test.watched or driver.status == "critical"):
        return RootCause(driver.cause.kind, driver.cause.fault)
    return cause
