"""From a timeline of judged batches to incidents.

Incidents are derived from the whole timeline each time, so a backfill, a late file and a correction all
end with the alerts that an orderly day-by-day delivery would have given.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, replace

from ssa.alerting.details import Detail
from ssa.alerting.refresh import REFRESH
from ssa.alerting.signals import BatchSignals, Cause
from ssa.decision.status import Status, worst
from ssa.profiling.windows import Grain, Window


@dataclass(frozen=True)
class Incident:
    """One unbroken spell of a cause."""

    cause: Cause
    severity: Status
    """The worst so far."""
    detail: Detail
    """The latest."""
    evidence: Mapping[str, str]
    """The batches that showed it, in order, each with a digest of its data."""
    ended_by: str | None = None
    """The first batch that was free of it."""


def track(timeline: Iterable[BatchSignals], closed: Collection[tuple[Cause, str]] = ()) -> list[Incident]:
    """The incidents on a timeline in which each month follows its days.

    One that both days and months showed ends when both are free of it. `closed` pairs a cause with the
    evidence that a person has already dealt with.
    """
    incidents: list[Incident] = []
    current: dict[Cause, int] = {}
    held_by: dict[Cause, set[Grain]] = defaultdict(set)
    shown_by_days: set[tuple[Cause, Window]] = set()
    for batch in timeline:
        window = batch.window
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
            if cause not in current:
                current[cause] = len(incidents)
                incidents.append(Incident(cause, signal.severity, signal.detail, {}))
            so_far = incidents[current[cause]]
            severity = worst([so_far.severity, signal.severity])
            evidence = {**so_far.evidence, batch.batch: batch.evidence}
            incidents[current[cause]] = Incident(cause, severity, signal.detail, evidence)
            held_by[cause].add(window.grain)
        for cause in current.keys() - {signal.cause for signal in batch.signals}:
            held_by[cause].discard(window.grain)
            if not held_by[cause]:
                index = current.pop(cause)
                incidents[index] = replace(incidents[index], ended_by=batch.batch)
    return incidents
