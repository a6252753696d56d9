"""From a timeline of judged batches to incidents.

Incidents are derived from the whole timeline each time, so a backfill, a late file and a correction all
end with the alerts that an orderly day-by-day delivery would have given.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from datetime import date, timedelta

from ssa.alerting.details import Detail
from ssa.alerting.refresh import REFRESH
from ssa.alerting.signals import BatchSignals, Cause
from ssa.decision.status import Status, worst
from ssa.policy import POLICY
from ssa.profiling.windows import Grain, Window

DRIFTING = {"drift", "pattern"}
"""The kinds that come and go with nobody mending anything."""


@dataclass(frozen=True)
class Incident:
    """One unbroken spell of a cause. Spells with the same `origin` are reported as one."""

    cause: Cause
    severity: Status
    """That of `detail`."""
    detail: Detail
    """The latest."""
    evidence: Mapping[str, str]
    """The batches that showed it, in order, each with a digest of its data."""
    ended_by: str | None = None
    """The first batch that was free of it."""
    _: KW_ONLY
    was_critical: bool = False
    eased: bool = False
    """It goes on, but the batches since `detail` are below the alert level."""
    settling: bool = False
    """It has ended, but so lately that it is likely to return."""
    origin: tuple[Cause, str] | None = None
    """The `name` of the first spell that has the same cause, if that is another."""

    @property
    def name(self) -> tuple[Cause, str]:
        return self.cause, next(iter(self.evidence))

    @property
    def worst(self) -> Status:
        return worst([self.severity, "critical" if self.was_critical else "ok"])


@dataclass
class _Spell:
    """An incident, and its place on the timeline."""

    incident: Incident
    grain: Grain
    """That of the latest batch to show it."""
    first_day: date
    opened: int
    ended: float = float("inf")
    quiet_from: date = date.max
    """From this day on, its return would be another incident."""


def track(timeline: Iterable[BatchSignals], closed: Collection[tuple[Cause, str]] = ()) -> list[Incident]:
    """The incidents on a timeline in which each month follows its days.

    One that both days and months showed ends when both are free of it. `closed` pairs a cause with the
    evidence that a person has already dealt with.
    """
    spells: list[_Spell] = []
    current: dict[Cause, _Spell] = {}
    held_by: dict[Cause, set[Grain]] = defaultdict(set)
    shown_by_days: set[tuple[Cause, Window]] = set()
    reached = date.min
    for place, batch in enumerate(timeline):
        window, reached = batch.window, max(reached, batch.window.end)
        for signal in batch.signals:
            cause = signal.cause
            # A month speaks only of what its days were too small to show, or of a measured fall.
            repeats_days = (cause, window) in shown_by_days and not (batch.fall and cause == REFRESH)
            if not signal.detail or repeats_days:
                continue
            if window.grain != "monthly":
                shown_by_days.add((cause, window.month))
            if (cause, batch.evidence) in closed:
                continue
            latest = Incident(cause, signal.severity, signal.detail, {batch.batch: batch.evidence})
            if spell := current.get(cause):
                spell.incident, spell.grain = _extended(spell.incident, latest), window.grain
            else:
                current[cause] = _Spell(latest, window.grain, window.start, place)
                spells.append(current[cause])
            held_by[cause].add(window.grain)
        shown = {signal.cause for signal in batch.signals}
        for cause, spell in list(current.items()):
            if cause not in shown:
                held_by[cause].discard(window.grain)
            if not held_by[cause]:
                del current[cause]
                spell.incident = replace(spell.incident, ended_by=batch.batch, eased=False)
                spell.ended, spell.quiet_from = place, window.start + timedelta(POLICY.quiet_days)
            elif window.grain == spell.grain and _eases(batch, spell.incident):
                spell.incident = replace(spell.incident, eased=True)
    return list(_linked(spells, reached))


def _extended(so_far: Incident, latest: Incident) -> Incident:
    evidence = {**so_far.evidence, **latest.evidence}
    return replace(latest, evidence=evidence, was_critical=so_far.worst == "critical")


def _eases(batch: BatchSignals, incident: Incident) -> bool:
    """A broken feed hides drift and does not ease it. A refresh is due for as long as it is open."""
    alerts = any(signal.cause == incident.cause and signal.detail for signal in batch.signals)
    hidden = batch.broken or not batch.tested
    return incident.severity == "critical" and not (alerts or hidden or incident.cause == REFRESH)


def _linked(spells: Sequence[_Spell], reached: date) -> Iterator[Incident]:
    """Give each spell the first of those that it is tied to, directly or through others."""
    origins, returned = list(range(len(spells))), set()
    nearby: list[int] = []
    for i, spell in enumerate(spells):
        # A month starts before the days that it follows on the timeline.
        nearby = [j for j in nearby if spells[j].quiet_from > spell.first_day.replace(day=1)]
        if any(_returns(spells[j], spell) for j in nearby):
            returned.add(i)
        tied = {origins[j] for j in nearby if _returns(spells[j], spell) or _coincide(spells[j], spell)}
        origins[i] = first = min(tied, default=i)
        if len(tied) > 1:
            origins = [first if origin in tied else origin for origin in origins]
        nearby.append(i)
    for i, spell in enumerate(spells):
        incident, origin = spell.incident, spells[origins[i]].incident.name if origins[i] != i else None
        recent = incident.ended_by is not None and reached < spell.quiet_from
        fickle = incident.cause.kind in DRIFTING or i in returned
        yield replace(incident, origin=origin, settling=recent and fickle)


def _returns(earlier: _Spell, later: _Spell) -> bool:
    """A detector's later hits are other events, so they are never a return."""
    cause = later.incident.cause
    return (
        earlier.incident.cause == cause and cause.kind != "detector" and later.first_day < earlier.quiet_from
    )


def _coincide(earlier: _Spell, later: _Spell) -> bool:
    """Drift at one time and its refresh; feeds that break together; a fault and the rule that it fails."""
    one, other = earlier.incident.cause, later.incident.cause
    kinds = {one.kind, other.kind}
    if earlier.ended <= later.opened:
        return False
    if kinds == {"feed"}:
        return earlier.opened == later.opened
    return kinds <= {*DRIFTING, "refresh"} or (kinds == {"feed", "rule"} and one.variable == other.variable)
