"""From a timeline of judged batches to incidents.

Incidents are derived from the whole timeline each time, so a backfill, a late file and a correction all
end with the alerts that an orderly day-by-day delivery would have given.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TypeAlias

from ssa.decision.rules import worst
from ssa.drift.testing import Status
from ssa.wording import verdicts

Cause: TypeAlias = tuple[str, str | None, str | None]
"""An alert's kind, variable and slice."""

REFRESH: Cause = ("refresh", None, None)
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

    @property
    def broken(self) -> bool:
        return any(signal.kind == "feed" and signal.severity == "critical" for signal in self.signals)


@dataclass(frozen=True)
class Incident:
    cause: Cause
    severity: Status
    message: str
    moments: tuple[Moment, ...]
    ended_by: str | None = None


def with_refresh(timeline: Sequence[Moment]) -> Iterator[Moment]:
    """Add the refresh signal: a measured fall, or critical drift in two batches running or in a month."""
    was_critical, month_fell = False, False
    calm, sound = 0, CALM_BATCHES  # batches since the last drift, and sound ones since the last fall
    for moment in _without_echoes(timeline):
        drift = [s for s in moment.signals if s.kind == "drift" and s.slice is None and s.severity != "ok"]
        critical = next((signal for signal in drift if signal.severity == "critical"), None)
        # A fall that a broken feed alone explains is no reason to retrain.
        broken = not critical and moment.broken
        reason = None
        if moment.fall and not broken:
            reason, sound, month_fell = f"{moment.batch}: {moment.fall} ", 0, month_fell or moment.monthly
        elif moment.fall == "":
            sound += CALM_BATCHES if moment.monthly else 1
            month_fell = month_fell and not moment.monthly
        if not reason and critical and (moment.monthly or was_critical):
            when = f"in the rows of {moment.batch}" if moment.monthly else "in two or more batches running"
            what = critical.message.removesuffix(verdicts.REFRESH).removesuffix(verdicts.CHECK)
            reason = f"Critical drift {when}. {what}"
        if not moment.monthly:
            was_critical, calm = critical is not None, 0 if drift else calm + 1

        # Outcomes come late, so quiet inputs since then do not show that a measured fall is over.
        lasts = drift or sound < CALM_BATCHES or month_fell or (not moment.monthly and calm < CALM_BATCHES)
        refresh = (
            Signal(*REFRESH, "critical", reason + verdicts.RETRAIN) if reason else Signal(*REFRESH, "ok")
        )
        yield replace(moment, signals=(*moment.signals, refresh)) if reason or lasts else moment


def _without_echoes(timeline: Sequence[Moment]) -> Iterator[Moment]:
    """Diluted in its month, a day's feed fault looks like drift and decay. So only the days count."""
    spoiled = {moment.month for moment in timeline if moment.broken and not moment.monthly}
    for moment in timeline:
        if moment.monthly and moment.month in spoiled:
            muted = (
                replace(s, severity="ok") if s.kind in {"drift", "pattern"} else s for s in moment.signals
            )
            moment = replace(moment, signals=tuple(muted), fall=None if moment.fall else moment.fall)
        yield moment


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
