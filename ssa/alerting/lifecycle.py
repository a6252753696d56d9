"""The alert state machine: open, acknowledged, resolved.

An incident opens an alert, and resolves it by ending. One that resolved by itself opens again if late data
extends its incident. A person acknowledges, mutes or resolves all the alerts of a cause at once. A muted
alert is an acknowledged one with wider cover; `causes.held` says when either opens again.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime

from ssa.alerting import causes
from ssa.alerting.alert import Cause, Kind, StoredAlert, by_cause, leading
from ssa.alerting.details import Detail, Eased, Ending, Message
from ssa.alerting.incidents import Incident
from ssa.decision.status import Status, worst

OPERATIONAL = {"missing", "failure"}
"""The kinds that tell of the running of a monitor, and not of its batches."""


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
        current = (a for a in self._dealt_with() if a.baseline == self.baseline or a.kind == "schema")
        return {(alert.cause, evidence) for alert in current for evidence in alert.evidence}

    def reconcile(self, incidents: Sequence[Incident]) -> Iterator[StoredAlert]:
        """Make the alerts tell these incidents. An alert keeps its id and its acknowledgement."""
        dealt_with = {alert.id for alert in self._dealt_with()}
        following = (a for a in self.alerts if self._follows_incidents(a) and a.id not in dealt_with)
        unclaimed = sorted(following, key=lambda alert: alert.state == "resolved")
        matches = {}
        # An incident that is still open has the first claim on an alert that it shares with an ended one.
        for i, incident in sorted(enumerate(incidents), key=lambda item: item[1].ended_by is not None):
            if match := next((alert for alert in unclaimed if _tells(alert, incident)), None):
                unclaimed.remove(match)
                matches[i] = match
        next_id, updated = self.next_id, dict[tuple[Cause, str], StoredAlert]()
        for i, incident in enumerate(incidents):
            before = matches.get(i) or StoredAlert(next_id, next_id, *incident.cause, opened_at=self.now)
            next_id += i not in matches
            first = updated[incident.origin] if incident.origin else before
            updated[incident.name] = replace(self._updated(before, incident), cause_id=first.id)
        for cause in by_cause(updated.values()):
            yield from self._as_one(cause)
        for alert in unclaimed:
            if alert.unresolved:
                yield self._ended(alert, Ending("file_mended" if alert.kind == "schema" else "withdrawn"))
            elif alert.settling:
                yield replace(alert, settling=False)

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
        yield from self._as_one([after])

    def let_go(self, kind: Kind, ending: Ending) -> Iterator[StoredAlert]:
        """Resolve the alert of an operational kind."""
        return (self._ended(alert, ending) for alert in self.unresolved if alert.kind == kind)

    def supersede(self, why: str) -> Iterator[StoredAlert]:
        """A new baseline resolves what was judged against the old one."""
        return self._close([a for a in self.alerts if a.kind not in {"schema", *OPERATIONAL}], why)

    def acknowledge(self, cause_id: int) -> Iterator[StoredAlert]:
        """A person has seen a cause as it is now. This replaces a mute."""
        return (alert.accepted(self._severity(cause_id)) for alert in self.of_cause(cause_id))

    def mute(self, cause_id: int, until: date | None) -> Iterator[StoredAlert]:
        """A person wants to hear no more of a cause as it is now, nor of what follows from it."""
        return (alert.accepted(self._severity(cause_id), True, until) for alert in self.of_cause(cause_id))

    def resolve(self, cause_id: int, why: str, by: str) -> Iterator[StoredAlert]:
        """A person has dealt with a cause."""
        return self._close(self.of_cause(cause_id), why, by)

    def of_cause(self, cause_id: int) -> list[StoredAlert]:
        """All of a cause's alerts, resolved or not."""
        return [alert for alert in self.alerts if alert.cause_id == cause_id]

    def _severity(self, cause_id: int) -> Status:
        """As of now, or between spells, the worst that it has been."""
        alerts = self.of_cause(cause_id)
        unresolved = [alert for alert in alerts if alert.unresolved]
        return leading(unresolved).severity if unresolved else worst(a.worst_severity for a in alerts)

    def _close(self, alerts: Sequence[StoredAlert], why: str, by: str | None = None) -> Iterator[StoredAlert]:
        for alert in alerts:
            after = replace(alert.accepted(None), settling=False)
            if alert.unresolved:
                yield after.resolved(self.now, why, by)
            elif after != alert:
                yield after

    def _dealt_with(self) -> Iterator[StoredAlert]:
        """The alerts that a person resolved, and the spells of their causes that had ended by then."""
        closed = {a.cause_id: a.resolved_at for a in self.alerts if a.resolved_by and a.resolved_at}
        for alert in self.alerts:
            at = closed.get(alert.cause_id)
            if alert.resolved_by or (at and alert.resolved_at and alert.resolved_at <= at):
                yield alert

    def _as_one(self, cause: Sequence[StoredAlert]) -> Iterator[StoredAlert]:
        """Make a cause's alerts agree, and yield those that then differ from what is stored."""
        stored = {alert.id: alert for alert in self.alerts}
        after = causes.held(causes.agreed(cause), self.alerts, self.now.date())
        changed = [alert for alert in after if alert != stored.get(alert.id)]
        # Version 0.1.0 gave each alert its own next step. Those stand until there is news of their cause.
        differed = len({stored[a.id].next_step for a in after if a.id in stored and a.unresolved}) > 1
        news = any(a.id not in stored or a.advising("") != stored[a.id].advising("") for a in changed)
        if news or not differed:
            yield from changed

    def _follows_incidents(self, alert: StoredAlert) -> bool:
        may_reopen = alert.baseline == self.baseline and alert.kind != "schema"
        return alert.kind not in OPERATIONAL and (alert.state != "resolved" or may_reopen)

    def _updated(self, alert: StoredAlert, incident: Incident) -> StoredAlert:
        batches = list(incident.evidence)
        message = self.describe(Eased(batches[-1], incident.detail) if incident.eased else incident.detail)
        severity: Status = "warning" if incident.eased else incident.severity
        alert = replace(
            alert,
            baseline=self.baseline,
            severity=severity,
            own_severity=severity,
            worst_severity=incident.worst,
            settling=incident.settling,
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
        alert = replace(alert, state="open", resolved_at=None, resolution=None)
        return replace(alert, state="acknowledged") if alert.accepted_severity else alert

    def _ended(self, alert: StoredAlert, ending: Ending) -> StoredAlert:
        return alert.resolved(self.now, self.describe(ending).text)


def _tells(alert: StoredAlert, incident: Incident) -> bool:
    overlaps = alert.kind == "schema" or not incident.evidence.keys().isdisjoint(alert.batches)
    return alert.cause == incident.cause and overlaps
