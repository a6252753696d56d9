"""Notifications, stored with the alerts that they tell of and kept until they are delivered."""

from collections.abc import Mapping

from ssa.alerting import notifications
from ssa.store.database import Row, Store


def fill(store: Store, channels: Mapping[str, str]) -> None:
    """`channels` gives the least severity that each wants."""
    alerts = store.select(
        "SELECT * EXCLUDE (batches, evidence) FROM alerts WHERE monitor = $monitor ORDER BY id"
    )
    untold = notifications.untold(alerts)
    # A channel that was added later has yet to hear of what is open.
    still_open = notifications.untold(
        [alert | {"notified": None} for alert in alerts if alert["state"] == "open"]
    )
    used = set(
        store.table("SELECT DISTINCT channel FROM notifications WHERE monitor = $monitor")[0].to_pylist()
    )
    missed = [alert for alert in still_open if alert["cause_id"] not in {own["cause_id"] for own in untold}]
    [last] = store.select("SELECT coalesce(max(id), 0) AS id FROM notifications")
    messages = [
        (channel, notifications.message(store.monitor, untold if channel in used else untold + missed, least))
        for channel, least in channels.items()
    ]
    rows = [{"channel": channel, **message} for channel, message in messages if message]
    numbered = [row | {"id": last["id"] + n} for n, row in enumerate(rows, 1)]
    store.insert("notifications", numbered, created_at=store.now, attempts=0)
    if any(alert["notified"] != alert["severity"] for alert in alerts):
        store.change("UPDATE alerts SET notified = severity WHERE monitor = $monitor")


def waiting(store: Store) -> list[Row]:
    return store.select("FROM notifications WHERE monitor = $monitor AND delivered_at IS NULL ORDER BY id")


def note_attempt(store: Store, notification: int, failure: str | None) -> None:
    store.change(
        "UPDATE notifications SET attempts = attempts + 1, failure = $failure, delivered_at = $at "
        "WHERE id = $id",
        id=notification,
        failure=failure,
        at=None if failure else store.now,
    )
