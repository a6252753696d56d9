"""Whom to tell of what: each cause is told once, and again if it worsens or asks for a refresh."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from ssa.alerting.lifecycle import StoredAlert
from ssa.decision.status import Status, worst

RANK: dict[str | None, int] = {None: 0, "warning": 1, "critical": 2}


@dataclass(frozen=True)
class Notification:
    """One message to one channel."""

    current: Sequence[StoredAlert]
    over: int
    """The incidents that came and went since the last message. They are only counted."""

    @property
    def severity(self) -> Status:
        return worst(["warning", *(alert.severity for alert in self.current)])


def unreported(alerts: Sequence[StoredAlert]) -> list[StoredAlert]:
    """The gravest alert of each cause that is new, has worsened, or now asks for a refresh."""
    reported: Counter[int] = Counter()
    for alert in alerts:
        reported[alert.cause_id] = max(reported[alert.cause_id], RANK[alert.notified])
    speakers: dict[int, StoredAlert] = {}
    for alert in sorted(alerts, key=lambda alert: (alert.kind != "refresh", -RANK[alert.severity])):
        asks_for_refresh = alert.kind == "refresh" and not alert.notified
        if asks_for_refresh or RANK[alert.severity] > reported[alert.cause_id]:
            speakers.setdefault(alert.cause_id, alert)
    return list(speakers.values())


def for_channel(alerts: Sequence[StoredAlert], least: str) -> Notification | None:
    """For a channel that wants this severity or worse. Nobody is paged for what is already over."""
    wanted = [alert for alert in alerts if RANK[alert.severity] >= RANK[least]]
    current = [alert for alert in wanted if alert.state != "resolved"]
    worth_telling = current or (wanted and least != "critical")
    return Notification(current, len(wanted) - len(current)) if worth_telling else None
