"""What one batch's verdict says about each cause."""

from collections.abc import Iterator

from ssa.alerting.incidents import Cause, Signal
from ssa.decision.rules import worst
from ssa.decision.verdict import ALERTING_FINDINGS, Verdict
from ssa.drift.testing import Call
from ssa.formatting import listing
from ssa.profiling.reference import FORECAST, Slice
from ssa.wording import verdicts


def of(verdict: Verdict) -> list[Signal]:
    """The gravest for each cause."""
    gravest: dict[Cause, Signal] = {}
    for signal in [*_of_variables(verdict), *_of_findings(verdict)]:
        rival = gravest.setdefault(signal.cause, signal)
        if worst([rival.severity, signal.severity]) != rival.severity:
            gravest[signal.cause] = signal
    return list(gravest.values())


def _of_variables(verdict: Verdict) -> Iterator[Signal]:
    local, told = list(verdicts.slice_calls(verdict)), set()
    for call in verdict.calls:
        if call.lingering:
            yield Signal("drift", _variable(call), None, "ok")
        if call.alerting:
            places = [verdicts.where(key) for key, own in local if own.name == call.name]
            signal = _signal(call, None, f" It is only {listing(places)}." if places else "")
            told |= {_variable(call), signal.variable}
            yield signal
    for key, call in local:
        signal = _signal(call, key, "")
        if told.isdisjoint([_variable(call), signal.variable]):
            yield signal


def _of_findings(verdict: Verdict) -> Iterator[Signal]:
    for finding in verdict.findings:
        if finding.kind in ALERTING_FINDINGS:
            kind, step = "rule" if finding.kind == "rule" else "pattern", verdicts.finding_step(finding)
            yield Signal(kind, finding.variable, None, "warning", f"{finding.message}. {step}")


def _variable(call: Call) -> str:
    return FORECAST if call.is_forecast else call.name


def _signal(call: Call, key: Slice | None, confined: str) -> Signal:
    # A fault is one incident, however many variables it moves.
    kind, variable = ("feed", call.fault.variable) if call.fault else ("drift", _variable(call))
    what = call.fault.message if call.fault else verdicts.problem(call)
    opening = f"Only {verdicts.where(key)}, " if key else ""
    message = f"{opening}{what}.{confined} {verdicts.cost(call.harm)}. {verdicts.next_step(call)}"
    return Signal(kind, variable, key and f"{key[0]} = {key[1]}", call.status, message)
