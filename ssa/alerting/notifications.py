"""Whom to tell of what. A channel hears of a cause once, again if it gets worse, and of its end."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

from ssa.alerting.alert import StoredAlert, by_cause, leading
from ssa.decision.status import Status, worst

RANK = {"ok": 0, "warning": 1, "critical": 2}


class Heard(NamedTuple):
    """What one channel knows of a cause."""

    severity: Status
    """The worst."""
    key: str | None
    """What a paging service knows it by. It stays when causes merge or part. Version 0.1.0 gave none."""
    refresh_steps: list[str]


Told: TypeAlias = Mapping[int, Heard]
"""By an alert's id."""


@dataclass(frozen=True)
class Notification:
    """One message to one channel."""

    current: Sequence[StoredAlert]
    """The leading alert of each cause that is new or worse."""
    over: int
    """The incidents that came and went since the last message. They are only counted."""
    ended: Sequence[StoredAlert] = ()
    """The last alert of each cause that the channel was told of, and that is now over."""
    current_keys: Sequence[str] = ()
    ended_keys: Sequence[str] = ()

    @property
    def severity(self) -> Status:
        return worst(["warning" if self.over else "ok", *(alert.severity for alert in self.current)])


def for_channel(alerts: Sequence[StoredAlert], least: str, told: Told) -> tuple[Notification | None, Told]:
    """The news for a channel that wants this severity or worse, and what it has been told after that."""
    current, keys, ended, over, after = [], [], [], 0, dict[int, Heard]()
    for cause in by_cause(alerts):
        before = [told[alert.id] for alert in cause if alert.id in told]
        heard = worst(["ok", *(each.severity for each in before)])
        key = next((each.key for each in before if each.key), None)
        steps = {step for each in before for step in each.refresh_steps}
        knows = RANK[heard] >= RANK[least]
        if unresolved := [alert for alert in cause if alert.unresolved]:
            lead = leading(unresolved)
            wanted = RANK[lead.severity] >= RANK[least] and any(a.state == "open" for a in unresolved)
            asked = {lead.next_step} if lead.kind == "refresh" else set()
            if wanted and (RANK[lead.severity] > RANK[heard] or _is_news(cause) or (steps and asked - steps)):
                key = key or f"{lead.monitor} {lead.cause_id} {lead.opened_at:%Y%m%dT%H%M%S}"
                current.append(lead)
                keys.append(key)
                heard, steps = worst([heard, lead.severity]), steps | asked
        elif not knows:
            unseen = [alert for alert in cause if not alert.notified and not alert.muted]
            over += any(RANK[alert.worst_severity] >= RANK[least] for alert in unseen)
            continue
        elif not any(alert.settling for alert in cause):
            last = max(alert.resolved_at or alert.opened_at for alert in cause)
            ended.append(leading(alert for alert in cause if alert.resolved_at in {None, last}))
            continue
        if heard != "ok":
            own = {alert.id: told[alert.id].key for alert in cause if alert.id in told}
            after |= {alert.id: Heard(heard, own.get(alert.id) or key, sorted(steps)) for alert in cause}
    if not current and least == "critical":  # nobody is paged for what is already over
        over = 0
    news = Notification(current, over, ended, keys, sorted(_keys(told) - _keys(after)))
    return news if current or over or ended else None, after


def _keys(told: Told) -> set[str]:
    return {heard.key for heard in told.values() if heard.key}


def _is_news(cause: Sequence[StoredAlert]) -> bool:
    """It has opened again since it was acknowledged or muted, or asks for a refresh anew."""
    refreshes = [alert for alert in cause if alert.kind == "refresh" and (alert.unresolved or alert.settling)]
    asks = any(alert.unresolved for alert in refreshes)
    return not any(alert.notified for alert in (refreshes if asks else cause))
