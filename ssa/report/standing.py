"""Whether a monitor needs someone to act."""

from ssa.markup.words import STATUSES, unsure
from ssa.report.rows import Monitor, grouped
from ssa.store.database import Row

HEADLINES = {
    "critical": "Act now",
    "warning": "Take a look",
    "insufficient": "Too few rows to judge",
    "pending": "No batch yet",
    "ok": "No action needed",
}


def of(monitor: Monitor) -> Row:
    """How a monitor stands now: its status, its headline, and what lies behind them."""
    current = [b for b in monitor.batches if b["baseline"] == monitor.baseline and b["status"] != "rejected"]
    latest = current[-1] if current else None
    measured = next((b for b in reversed(current) if b["outcomes"] in {"ok", "warning", "critical"}), None)
    since = current[current.index(measured) + 1 :] if measured else current
    doubted = next(filter(unsure, reversed(since)), None)
    alerts = unresolved(monitor.alerts)
    pressing = [alert["severity"] for alert in alerts if alert["state"] == "open"]
    seen = [latest["status"] if latest else "pending", measured["outcomes"] if measured else "ok"]
    # Only an open alert asks for action now. What a person has dealt with is still not healthy.
    softened = ["warning" if status == "critical" else status for status in seen]
    status = min([*pressing, *softened], key=gravity)
    handled = bool(alerts) and not pressing
    return {
        "name": monitor.name,
        "folder": monitor.folder,
        "baseline": monitor.baselines[-1],
        "status": "warning" if handled else status,
        "headline": "Being handled" if handled else HEADLINES[status],
        "latest": latest,
        "outcomes": [batch for batch in (measured, doubted) if batch],
        "causes": causes(alerts),
        "leaks": sum(f["grade"] == "leak" and f["baseline"] == monitor.baseline for f in monitor.findings),
        "recent": (monitor.series("daily") or monitor.series("monthly"))[-30:],
        "delivered": monitor.delivered,
        "due": monitor.due,
    }


def unresolved(alerts: list[Row]) -> list[Row]:
    """The most pressing first."""
    return sorted(
        (alert for alert in alerts if alert["state"] != "resolved"),
        key=lambda a: (a["state"] != "open", a["severity"] != "critical", a["kind"] != "refresh"),
    )


def causes(alerts: list[Row]) -> list[list[Row]]:
    """The unresolved alerts of each cause. The one that speaks for it is first, and is open if any is."""
    ordered = []
    for cause in grouped(unresolved(alerts), "cause_id").values():
        lead, *others = sorted(cause, key=lambda a: (a["own_severity"] != "critical", a["kind"] != "refresh"))
        ordered.append([lead | {"state": cause[0]["state"]}, *others])
    return ordered


def gravity(status: str) -> int:
    """A sort key that puts the gravest status first."""
    return list(STATUSES).index(status)
