"""The alert state machine: open, acknowledged, resolved.

An incident opens an alert, and resolves it by ending. A person may acknowledge or resolve one.
An acknowledged alert opens again if it turns critical. One that resolved by itself opens again if late data
extends its incident.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime

from ssa.alerting.alert import Alert, Kind
from ssa.alerting.details import Detail, Ending, Message
from ssa.alerting.incidents import Incident
from ssa.alerting.signals import Cause

OPERATIONAL = {"missing", "failure"}
"""The kinds that tell of the running of a monitor, and not of its batches."""
SHARING_A_CAUSE = {"drift", "pattern", "refresh"}


@dataclass(frozen=True, kw_only=True)
class StoredAlert(Alert):
    """A whole row of the `alerts` table."""

    points: list[str] = field(default_factory=list)
    next_step: str = ""
    batches: list[str] = field(default_factory=list)
    evidence: list[str] = field(default_factory=list)
    fingerprint: str | None = None

    @property
    def cause(self) -> Cause:
        return Cause(self.kind, self.variable, self.slice)

    def resolved(self, at: datetime, why: str, by: str | None = None) -> "StoredAlert":
        """A resolved copy. One that was resolved before keeps its time."""
        at = self.resolved_at or at
        return replace(self, state="resolved", resolved_at=at, resolution=why, resolved_by=by)


@dataclass(frozen=True)
class Lifecycle:
    """A monitor's alerts as they stand. Each method yields the alerts that an event changes."""

    alerts: Sequence[StoredAlert]
    next_id: int
    baseline: int
    now: datetime
    describe: Callable[[Detail], Message]

    @property
    def unresolved(self) -> list[StoredAlert]:
        return [alert for alert in self.alerts if alert.state != "resolved"]

    @property
    def closed_by_hand(self) -> set[tuple[Cause, str]]:
        """Each cause with the evidence that a person has dealt with. Rejected files outlive a baseline."""
        current = (a for a in self.alerts if a.baseline == self.baseline or a.kind == "schema")
        return {(a.cause, evidence) for a in current if a.resolved_by for evidence in a.evidence}

    def reconcile(self, incidents: Sequence[Incident]) -> Iterator[StoredAlert]:
        """Make the alerts tell these incidents. An alert keeps its id and its acknowledgement."""
        unclaimed = sorted(filter(self._follows_incidents, self.alerts), key=lambda a: a.state == "resolved")
        matches = {}
        # An incident that is still open has the first claim on an alert that it shares with an ended one.
        for i, incident in sorted(enumerate(incidents), key=lambda item: item[1].ended_by is not None):
            if match := next((alert for alert in unclaimed if _tells(alert, incident)), None):
                unclaimed.remove(match)
                matches[i] = match
        next_id, earlier = self.next_id, list[StoredAlert]()
        for i, incident in enumerate(incidents):
            before = matches.get(i) or StoredAlert(next_id, next_id, *incident.cause, opened_at=self.now)
            next_id += i not in matches
            after = self._updated(before, incident)
            earlier.append(replace(after, cause_id=_cause_id(after, earlier)))
            if earlier[-1] != before:
                yield earlier[-1]
        for alert in unclaimed:
            if alert.state != "resolved":
                yield self._ended(alert, Ending("file_mended" if alert.kind == "schema" else "withdrawn"))

    def hold_open(self, incident: Incident, fingerprint: str | None = None) -> Iterator[StoredAlert]:
        """Open or update the one alert of an operational kind. Another `fingerprint` makes it a new alert."""
        if any((incident.cause, evidence) in self.closed_by_hand for evidence in incident.evidence.values()):
            return
        before = StoredAlert(self.next_id, self.next_id, *incident.cause, opened_at=self.now)
        for alert in (alert for alert in self.unresolved if alert.cause == incident.cause):
            if alert.fingerprint in {fingerprint, None}:
                before = alert
            else:
                yield self._ended(alert, Ending("other_failure"))
        after = self._updated(before, incident)
        after = replace(after, first_batch=before.first_batch or after.first_batch, fingerprint=fingerprint)
        if after != before:
            yield after

    def let_go(self, kind: Kind, ending: Ending) -> Iterator[StoredAlert]:
        """Resolve the alert of an operational kind."""
        return (self._ended(alert, ending) for alert in self.unresolved if alert.kind == kind)

    def supersede(self, why: str) -> Iterator[StoredAlert]:
        """A new baseline resolves what was judged against the old one."""
        return (a.resolved(self.now, why) for a in self.unresolved if a.kind not in {"schema", *OPERATIONAL})

    def _follows_incidents(self, alert: StoredAlert) -> bool:
        may_reopen = alert.baseline == self.baseline and alert.kind != "schema" and not alert.resolved_by
        return alert.kind not in OPERATIONAL and (alert.state != "resolved" or may_reopen)

    def _updated(self, alert: StoredAlert, incident: Incident) -> StoredAlert:
        message, batches = self.describe(incident.detail), list(incident.evidence)
        worsened = (alert.severity, incident.severity) == ("warning", "critical")
        alert = replace(
            alert,
            baseline=self.baseline,
            severity=incident.severity,
            message=message.text,
            points=list(message.points),
            next_step=message.next_step,
            first_batch=batches[0],
            last_batch=batches[-1],
            batches=batches,
            evidence=list(incident.evidence.values()),
        )
        if incident.ended_by:
            return self._ended(alert, Ending("gone", incident.ended_by))
        stays = alert.state == "acknowledged" and not worsened
        return replace(alert, state="acknowledged" if stays else "open", resolved_at=None, resolution=None)

    def _ended(self, alert: StoredAlert, ending: Ending) -> StoredAlert:
        return alert.resolved(self.now, self.describe(ending).text)


def _tells(alert: StoredAlert, incident: Incident) -> bool:
    overlaps = alert.kind == "schema" or not incident.evidence.keys().isdisjoint(alert.batches)
    return alert.cause == incident.cause and overlaps


def _cause_id(alert: StoredAlert, earlier: Sequence[StoredAlert]) -> int:
    """Drift in several variables at once, and the refresh that it leads to, have one cause."""
    related = (other for other in earlier if {alert.kind, other.kind} <= SHARING_A_CAUSE)
    return next((other.cause_id for other in related if set(other.batches) & set(alert.batches)), alert.id)
