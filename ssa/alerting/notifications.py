"""Whom to tell of what. A channel hears of a cause once, again if it gets worse, and of its end."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TypeAlias

from ssa.alerting.alert import StoredAlert, by_cause, leading
from ssa.decision.status import Status, worst

RANK = {"ok": 0, "warning": 1, "critical": 2}

Told: TypeAlias = Mapping[int, Status]
"""By an alert's id, the worst that one channel has heard of its cause."""


@dataclass(frozen=True)
class Notification:
    """One message to one channel."""

    current: Sequence[StoredAlert]
    """The leading alert of each cause that is new or worse."""
    over: int
    """The incidents that came and went since the last message. They are only counted."""
    ended: Sequence[StoredAlert] = ()
    """The last alert of each cause that the channel was told of, and that is now over."""

    @property
    def severity(self) -> Status:
        return worst(["warning" if self.over else "ok", *(alert.severity for alert in self.current)])


def for_channel(alerts: Sequence[StoredAlert], least: str, told: Told) -> tuple[Notification | None, Told]:
    """The news for a channel that wants this severity or worse, and what it has been told after that."""
    current, ended, over, after = [], [], 0, dict[int, Status]()
    for cause in by_cause(alerts):
        heard = worst(told.get(alert.id, "ok") for alert in cause)
        knows = RANK[heard] >= RANK[least]
        if unresolved := [alert for alert in cause if alert.unresolved]:
            lead = leading(unresolved)
            wanted = RANK[lead.severity] >= RANK[least] and any(a.state == "open" for a in unresolved)
            if wanted and (RANK[lead.severity] > RANK[heard] or _is_news(cause)):
                current.append(lead)
                heard = worst([heard, lead.severity])
        elif not knows:
            unseen = [alert for alert in cause if not alert.notified and not alert.muted]
            over += any(RANK[alert.worst_severity] >= RANK[least] for alert in unseen)
            continue
        elif not any(alert.settling for alert in cause):
            last = max(alert.resolved_at or alert.opened_at for alert in cause)
            ended.append(leading(alert for alert in cause if alert.resolved_at in {None, last}))
            continue
        if heard != "ok":
            after |= {alert.id: heard for alert in cause}
    if not current and least == "critical":  # nobody is paged for what is already over
        over = 0
    return Notification(current, over, ended) if current or over or ended else None, after


def _is_news(cause: Sequence[StoredAlert]) -> bool:
    """It has opened again since it was acknowledged or muted, or asks for a refresh anew."""
    refreshes = [alert for alert in cause if alert.kind == "refresh" and (alert.unresolved or alert.settling)]
    asks = any(alert.unresolved for alert in refreshes)
    return not any(alert.notified for alert in (refreshes if asks else cause))
