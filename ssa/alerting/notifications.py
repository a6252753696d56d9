"""What a run has to tell: one message, in which each cause speaks once."""

from collections.abc import Mapping, Sequence
from typing import Any

from ssa.formatting import counted

Alert = Mapping[str, Any]
MOST_TOLD = 5
RANK = {None: 0, "warning": 1, "critical": 2}


def untold(alerts: Sequence[Alert]) -> list[Alert]:
    """The gravest alert of each cause that is new, has worsened, or now asks for a refresh."""
    told: dict[int, int] = {}
    for alert in alerts:
        told[alert["cause_id"]] = max(told.get(alert["cause_id"], 0), RANK[alert["notified"]])
    speakers: dict[int, Alert] = {}
    for alert in sorted(alerts, key=lambda alert: (alert["kind"] != "refresh", -RANK[alert["severity"]])):
        asks_refresh = alert["kind"] == "refresh" and not alert["notified"]
        if asks_refresh or RANK[alert["severity"]] > told[alert["cause_id"]]:
            speakers.setdefault(alert["cause_id"], alert)
    return list(speakers.values())


def message(monitor: str, news: Sequence[Alert], least: str) -> dict[str, str] | None:
    """For a channel that wants this severity or worse. What is already over is only summed up."""
    wanted = [alert for alert in news if RANK[alert["severity"]] >= RANK[least]]
    current = [alert for alert in wanted if alert["state"] != "resolved"]
    over = [alert for alert in wanted if alert["state"] == "resolved"]
    if not current and (not over or least == "critical"):  # nobody is paged for what is over
        return None
    lines = [_line(alert) for alert in current[:MOST_TOLD]]
    if current[MOST_TOLD:]:
        lines.append(f"And {len(current) - MOST_TOLD} more; `ssa alerts` lists them.")
    if over:
        lines.append(f"{counted(len(over), 'incident')} came and went; `ssa alerts --all` lists every one.")
    severity = max((alert["severity"] for alert in current), key=RANK.__getitem__, default="warning")
    title = (
        counted(len(current), f"{severity} alert")
        if len(current) == 1
        else counted(len(current), "new alert")
    )
    return {
        "severity": severity,
        "title": f"{monitor}: {title if current else 'resolved alerts'}",
        "body": "\n\n".join(lines),
    }


def _line(alert: Alert) -> str:
    since = "" if alert["first_batch"] in alert["message"] else f", since {alert['first_batch']}"
    return f"Alert {alert['id']}{since}: {alert['message']}"
