"""The alerts of one cause: one severity, one next step, and one acknowledgement or mute."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import date

from ssa.alerting.alert import StoredAlert, by_cause, leading
from ssa.profiling.distribution import FORECAST


def agreed(alerts: Sequence[StoredAlert]) -> list[StoredAlert]:
    """The unresolved alerts take the severity and the next step of the one that leads."""
    if not (unresolved := [alert for alert in alerts if alert.unresolved]):
        return list(alerts)
    lead = leading(unresolved)
    return [
        replace(alert.advising(lead.next_step), severity=lead.own_severity) if alert.unresolved else alert
        for alert in alerts
    ]


def held(alerts: Sequence[StoredAlert], stored: Sequence[StoredAlert], today: date) -> list[StoredAlert]:
    """Extend an acknowledgement or a mute to all of a cause's alerts, or lift it from all.

    `stored` is every alert as it was before. A lifted cause counts as never notified, so it is told again.
    """
    ids = {alert.id for alert in alerts}
    before = [alert for alert in stored if alert.id in ids] or _muted_earlier(alerts, stored, today)
    hold = next((alert for alert in reversed(before) if alert.accepted_severity), None)
    lasts = any(alert.unresolved for alert in alerts)
    expired = hold is not None and hold.muted_until is not None and hold.muted_until < today
    if not hold or (expired and not lasts):
        return list(alerts)
    if expired or _worse(alerts, before, hold):
        return [replace(alert.accepted(None), notified=None if lasts else alert.notified) for alert in alerts]
    if any(alert.state == "open" for alert in before):  # a person has seen only a part of it
        return list(alerts)
    return [alert.accepted(hold.accepted_severity, hold.muted, hold.muted_until) for alert in alerts]


def _muted_earlier(
    alerts: Sequence[StoredAlert], stored: Sequence[StoredAlert], today: date
) -> list[StoredAlert]:
    """A mute with a date outlasts its incident, and covers the next of the same problem."""
    problems = {(alert.cause, alert.fingerprint) for alert in alerts}
    for earlier in reversed(by_cause(stored)):
        if any((alert.cause, alert.fingerprint) in problems for alert in earlier):
            return earlier if any(a.muted_until and today <= a.muted_until for a in earlier) else []
    return []


def _worse(alerts: Sequence[StoredAlert], before: Sequence[StoredAlert], hold: StoredAlert) -> bool:
    """It turns critical, or another input does. A refresh follows from it, so only a mute covers that."""
    over = {
        alert.id for alert in before if alert.kind == "refresh" and not (alert.unresolved or alert.settling)
    }
    known = {alert.cause for alert in before if alert.worst_severity == "critical" and alert.id not in over}
    alerts = [alert for alert in alerts if alert.id not in over]
    new = [alert for alert in alerts if alert.worst_severity == "critical" and alert.cause not in known]
    if hold.accepted_severity == "warning":
        return bool(new) or any(alert.unresolved and alert.severity == "critical" for alert in alerts)
    return any(a.variable not in {None, FORECAST} or (a.kind == "refresh" and not hold.muted) for a in new)
