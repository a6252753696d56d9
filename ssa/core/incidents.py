"""From a timeline of judged batches to incidents.

Incidents are derived from the whole timeline each time, so a backfill, a late file and a correction all
end with the alerts that an orderly day-by-day delivery would have given.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TypeAlias

from ssa.core import wording
from ssa.core.reference import FORECAST, Slice
from ssa.core.shifts import Call, Status
from ssa.core.text import listing
from ssa.core.verdict import ALERTING_FINDINGS, Verdict, worst

Cause: TypeAlias = tuple[str, str | None, str | None]
"""An alert's kind, variable and slice."""

REFRESH: Cause = ("refresh", None, None)
RETRAIN = "Retrain the model on recent data, then take a new baseline."
CALM_BATCHES = 7  # in a row, before a refresh alert resolves by itself


@dataclass(frozen=True)
class Signal:
    """What one batch says about one cause. Severity `ok` keeps an incident open but cannot open one."""

    kind: str
    variable: str | None
    slice: str | None
    severity: Status
    message: str = ""

    @property
    def cause(self) -> Cause:
        return self.kind, self.variable, self.slice


@dataclass(frozen=True)
class Moment:
    """A judged batch on the timeline."""

    batch: str
    evidence: str
    month: str
    monthly: bool
    signals: tuple[Signal, ...]
    fall: str | None = None
    """What its outcomes show: a fall in performance, "" for none, or None if they cannot be judged yet."""


@dataclass(frozen=True)
class Incident:
    cause: Cause
    severity: Status
    message: str
    moments: tuple[Moment, ...]
    ended_by: str | None = None


def signals(verdict: Verdict) -> tuple[Signal, ...]:
    found: list[Signal] = []
    local = list(wording.slice_calls(verdict))
    for call in verdict.calls:
        places = [key for key, own in local if own.name == call.name]
        if call.lingering:
            found.append(Signal("drift", _variable(call), None, "ok"))
        if call.alerting:
            confined = f" It is only {listing(list(map(wording.where, places)))}." if places else ""
            found.append(_signal(call, None, confined))
    for key, call in local:
        whole = next(whole for whole in verdict.calls if whole.name == call.name)
        if not whole.alerting and (own := _signal(call, key, "")).cause[:2] not in {
            s.cause[:2] for s in found if s.slice is None and s.severity != "ok"
        }:
            found.append(own)
    for finding in verdict.findings:
        if finding.kind in ALERTING_FINDINGS:
            message = f"{finding.message}. {wording.finding_step(finding)}"
            found.append(
                Signal(
                    "rule" if finding.kind == "rule" else "pattern",
                    finding.variable,
                    None,
                    "warning",
                    message,
                )
            )
    gravest: dict[Cause, Signal] = {}
    for signal in found:
        rival = gravest.setdefault(signal.cause, signal)
        if worst([rival.severity, signal.severity]) != rival.severity:
            gravest[signal.cause] = signal
    return tuple(gravest.values())


def _variable(call: Call) -> str:
    return FORECAST if call.is_forecast else call.name


def _signal(call: Call, key: Slice | None, confined: str) -> Signal:
    # A fault is one incident, however many variables it moves.
    kind, variable = ("feed", call.fault.variable) if call.fault else ("drift", _variable(call))
    what = call.fault.message if call.fault else wording.problem(call)
    opening = f"Only {wording.where(key)}, " if key else ""
    message = f"{opening}{what}.{confined} {wording.cost(call.harm)}. {wording.next_step(call)}"
    return Signal(kind, variable, key and f"{key[0]} = {key[1]}", call.status, message)


def with_refresh(timeline: Sequence[Moment]) -> Iterator[Moment]:
    """Add the refresh signal: a measured fall, or critical drift in two batches running or in a month."""
    was_critical, calm, sound, month_fell = False, 0, CALM_BATCHES, False
    for moment in timeline:
        drift = [signal for signal in moment.signals if signal.kind == "drift" and signal.slice is None]
        critical = next((signal for signal in drift if signal.severity == "critical"), None)
        drifting = any(signal.severity != "ok" for signal in drift)
        refresh = None
        if critical and (moment.monthly or was_critical):
            when = f"in the rows of {moment.batch}" if moment.monthly else "in two or more batches running"
            evidence = critical.message.removesuffix(wording.REFRESH).removesuffix(wording.CHECK)
            refresh = Signal(*REFRESH, "critical", f"Critical drift {when}. {evidence}{RETRAIN}")
        # A fall that a broken feed alone explains is no reason to retrain.
        broken = not drifting and any(s.kind == "feed" and s.severity == "critical" for s in moment.signals)
        if moment.fall and not broken:
            refresh, sound = Signal(*REFRESH, "critical", f"{moment.batch}: {moment.fall} {RETRAIN}"), 0
            month_fell |= moment.monthly
        elif moment.fall == "":
            sound += CALM_BATCHES if moment.monthly else 1
            month_fell &= not moment.monthly
        # Outcomes come late, so quiet inputs since then do not show that a measured fall is over.
        drifting = drifting or sound < CALM_BATCHES or month_fell
        if not moment.monthly:
            was_critical, calm = (
                critical is not None,
                0 if any(s.severity != "ok" for s in drift) else calm + 1,
            )
        if not refresh and (drifting or (not moment.monthly and calm < CALM_BATCHES)):
            refresh = Signal(*REFRESH, "ok")
        yield replace(moment, signals=(*moment.signals, refresh)) if refresh else moment


def track(timeline: Sequence[Moment], closed: Collection[tuple[Cause, str]] = ()) -> list[Incident]:
    """The incidents on a timeline in which each month follows its days.

    `closed` pairs a cause with the evidence that a person has already dealt with.
    """
    incidents: list[Incident] = []
    current: dict[Cause, int] = {}
    held_by: dict[Cause, set[bool]] = defaultdict(set)  # days (False), months (True) or both
    seen_by_days: set[tuple[Cause, str]] = set()
    for moment in timeline:
        for signal in moment.signals:
            cause = signal.cause
            if signal.severity == "ok":
                continue
            # A month speaks only of what its days were too small to show.
            if (
                moment.monthly
                and (cause, moment.month) in seen_by_days
                and not (moment.fall and cause == REFRESH)
            ):
                continue
            if not moment.monthly:
                seen_by_days.add((cause, moment.month))
            if (cause, moment.evidence) in closed:
                continue
            if cause not in current:
                current[cause] = len(incidents)
                incidents.append(Incident(cause, signal.severity, "", ()))
            so_far = incidents[current[cause]]
            severity = worst([so_far.severity, signal.severity])
            incidents[current[cause]] = Incident(cause, severity, signal.message, (*so_far.moments, moment))
            held_by[cause].add(moment.monthly)
        for cause in current.keys() - {signal.cause for signal in moment.signals}:
            held_by[cause].discard(moment.monthly)
            if not held_by[cause]:
                index = current.pop(cause)
                incidents[index] = replace(incidents[index], ended_by=moment.batch)
    return incidents
