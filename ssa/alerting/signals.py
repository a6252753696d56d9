"""What one batch says about each cause of an alert."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from ssa.alerting.alert import Cause as Cause
from ssa.alerting.details import Detail, VariableAlert
from ssa.decision.advice import Action
from ssa.decision.rules import Decision
from ssa.decision.status import Status, worst
from ssa.decision.verdict import Verdict
from ssa.drift.feed_health import DATES, ROWS
from ssa.drift.findings import FailedRule
from ssa.profiling.distribution import FORECAST
from ssa.profiling.windows import Window


@dataclass(frozen=True)
class Signal:
    """Severity `ok`, with no detail, keeps an incident open but cannot open one."""

    cause: Cause
    severity: Status = "ok"
    detail: Detail | None = None


@dataclass(frozen=True)
class BatchSignals:
    """A judged batch on the timeline."""

    batch: str
    evidence: str
    """A digest of the data behind it."""
    window: Window
    signals: Sequence[Signal] = ()
    fall: Detail | None = None
    """The fall in performance that its outcomes show, if they show one."""
    sound: bool = False
    """Its outcomes are in, and show no fall."""
    advice: Action | None = None
    """What the refresh advice that covers it says. If that is to refresh, `fall` says why."""
    shifts: Mapping[Cause, float] = field(default_factory=dict)
    """The size of each critical drift that outcomes may clear."""
    tested: bool = True
    """False if it was too small to test for drift, and is here for its advice."""
    measured_with_faults: bool = False
    """Version 0.1.0 measured it, and left no broken day out."""
    worse_than_its_fault: bool = False
    """Its outcomes are far worse than its feed fault accounts for."""

    @property
    def broken(self) -> bool:
        """Whether a fault spoils its values. Rows that are too few, too many or misdated are still true."""
        faults = (s for s in self.signals if s.cause.kind == "feed" and s.cause.variable not in {ROWS, DATES})
        return any(signal.severity == "critical" for signal in faults)


def of(verdict: Verdict) -> list[Signal]:
    """The gravest signal for each cause."""
    of_findings = (
        Signal(Cause("rule" if isinstance(f, FailedRule) else "pattern", f.variable), "warning", f)
        for f in verdict.warnings
    )
    gravest: dict[Cause, Signal] = {}
    for signal in [*_of_variables(verdict), *of_findings]:
        rival = gravest.setdefault(signal.cause, signal)
        if worst([rival.severity, signal.severity]) != rival.severity:
            gravest[signal.cause] = signal
    return list(gravest.values())


def _of_variables(verdict: Verdict) -> Iterator[Signal]:
    confined, reported = list(verdict.confined()), set()
    for decision in verdict.decisions:
        if decision.test.lingering:
            yield Signal(Cause("drift", _variable(decision)))
        if decision.alerting:
            slices = [key for key, part in confined if part.name == decision.name]
            signal = _signal(VariableAlert(decision, confined_to=slices))
            reported |= {_variable(decision), signal.cause.variable}
            yield signal
    for key, decision in confined:
        signal = _signal(VariableAlert(decision, key))
        if reported.isdisjoint([_variable(decision), signal.cause.variable]):
            yield signal


def _variable(decision: Decision) -> str:
    return FORECAST if decision.test.is_forecast else decision.name


def _signal(alert: VariableAlert) -> Signal:
    """A fault is one incident, however many variables it moves."""
    decision, fault, group = alert.decision, alert.decision.cause.fault, " = ".join(alert.slice or ()) or None
    cause = Cause("feed", fault.variable, group) if fault else Cause("drift", _variable(decision), group)
    return Signal(cause, decision.status, alert)
