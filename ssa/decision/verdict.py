"""A batch's verdict: the decision on each variable, and what follows for the batch as a whole."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, NamedTuple

from ssa.decision.rules import Decision
from ssa.decision.status import Status, worst
from ssa.drift.findings import BadJoin, FailedRule, Finding, Mismatch, ThinPockets, WithinSegment
from ssa.drift.onset import Place, Trace
from ssa.impact.replay import Harm
from ssa.performance.estimates import Estimate
from ssa.profiling.distribution import Slice


class Doubt(NamedTuple):
    """Why the estimates cannot be relied on."""

    reason: Literal["broken", "outside_training", "no_overlap", "unexplained", "pattern", "no_holdout"]
    variable: str | None = None


@dataclass(frozen=True, eq=False)
class Verdict:
    """A batch's decisions and findings, and those of its slices."""

    rows: int
    min_rows: int
    decisions: Sequence[Decision]
    """Watched inputs by how much they changed, then the other inputs likewise, then the forecast."""
    batch_findings: Sequence[Finding] = ()
    """Those that belong to no one input's decision."""
    thin_share: float | None = None
    slices: Mapping[Slice, "Verdict"] = field(default_factory=dict)
    measured: bool = False
    """Whether the baseline has a hold-out with outcomes."""
    estimate: Callable[[], Sequence[Estimate]] = tuple

    @cached_property
    def status(self) -> Status:
        """The worst of its variables and judged slices. A pattern or a failed rule is a warning."""
        slices = (part.status for part in self.slices.values() if part.status != "insufficient")
        return worst([*(d.status for d in self.decisions), *slices, "warning" if self.warnings else "ok"])

    @property
    def small(self) -> bool:
        """Whether it has too few rows to test."""
        return self.rows < self.min_rows

    @property
    def warnings(self) -> list[Finding]:
        """The findings that alert by themselves."""
        return [f for f in self.batch_findings if isinstance(f, FailedRule | ThinPockets | WithinSegment)]

    @cached_property
    def findings(self) -> dict[Finding, bool]:
        """Each finding, and whether it still points to a feed fault now that the root causes are known."""
        findings: dict[Finding, bool] = {}
        for decision in (d for d in self.decisions if not d.test.is_forecast):
            join = [decision.cause.fault] if isinstance(decision.cause.fault, BadJoin) else []
            for finding in [*join, *decision.issues.findings]:
                findings.setdefault(finding, finding.feed_fault and decision.cause.kind != "population")
        if isinstance(fault := self.decisions[-1].cause.fault, Mismatch):
            findings[fault] = True
        return findings | dict.fromkeys(self.batch_findings, False)

    @property
    def harm(self) -> Harm | None:
        """That of all the changes together."""
        return self.decisions[-1].impact.harm

    @cached_property
    def estimates(self) -> Sequence[Estimate]:
        """They decide nothing, so they wait until they are asked for."""
        return self.estimate()

    @cached_property
    def doubt(self) -> Doubt | None:
        for d in self.decisions:
            if d.alerting and d.cause.kind in {"feed", "values"}:
                return Doubt("broken", d.cause.fault.variable if d.cause.fault else d.name)
            if d.test.outside and (d.test.watched or d.impact.uncovered) and not d.test.is_forecast:
                return Doubt("outside_training", d.name)
            if d.alerting and d.cause.kind == "population" and not d.impact.harm:
                return Doubt("no_overlap")
            if d.alerting and d.test.is_forecast and not d.impact.harm:
                return Doubt("unexplained")
        if any(isinstance(finding, ThinPockets | WithinSegment) for finding in self.batch_findings):
            return Doubt("pattern")
        return None if self.measured else Doubt("no_holdout")

    @property
    def places(self) -> dict[Place, Decision]:
        """Every decision, of the whole batch and of its slices."""
        parts = [(None, self), *self.slices.items()]
        return {(key, decision.name): decision for key, part in parts for decision in part.decisions}

    @property
    def traces(self) -> dict[Place, Trace]:
        """What later batches are compared with."""
        return {at: Trace(d.issues.symptoms, d.suspect) for at, d in self.places.items() if d.issues.symptoms}

    def confined(self) -> Iterator[tuple[Slice, Decision]]:
        """What alerts in some slices, where that adds to what the whole batch shows."""
        for column in dict.fromkeys(column for column, _ in self.slices):
            judged = {
                key: {decision.name: decision for decision in part.decisions}
                for key, part in self.slices.items()
                if key[0] == column and part.status != "insufficient"
            }
            for whole in self.decisions:
                name = whole.name
                alerting = [(key, part[name]) for key, part in judged.items() if part[name].alerting]
                if not whole.alerting or 2 * len(alerting) <= len(judged):
                    yield from alerting
