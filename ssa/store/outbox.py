"""Notifications, stored with the alerts that they tell of and kept until they are delivered."""

from collections.abc import Mapping

from ssa.alerting import notifications
from ssa.store import alerts
from ssa.store.database import Row, Store
from ssa.wording.alerts import notification


def fill(store: Store, channels: Mapping[str, str]) -> None:
    """`channels` gives the least severity that each wants."""
    stored = alerts.load(store)
    for channel, least in channels.items():
        mine = "private.told WHERE monitor = $monitor AND channel = $channel"
        told = {row["alert"]: row["severity"] for row in store.select(f"FROM {mine}", channel=channel)}
        news, after = notifications.for_channel(stored, least, told)
        if news:
            [row] = store.select("SELECT coalesce(max(id), 0) + 1 AS id FROM notifications")
            title, body = notification(store.monitor, news)
            row |= {"channel": channel, "severity": news.severity, "title": title, "body": body}
            store.insert("notifications", [row], created_at=store.now, attempts=0)
        if after != told:
            store.change(f"DELETE FROM {mine}", channel=channel)
            rows = [{"alert": alert, "severity": severity} for alert, severity in after.items()]
            store.insert("private.told", rows, channel=channel)
    if any(alert.notified != alert.severity for alert in stored):
        store.change("UPDATE alerts SET notified = severity WHERE monitor = $monitor")


def waiting(store: Store) -> list[Row]:
    """The notifications that are still undelivered, oldest first."""
    return store.select("FROM notifications WHERE monitor = $monitor AND delivered_at IS NULL ORDER BY id")


def note_attempt(store: Store, notification: int, failure: str | None) -> None:
    """Count an attempt to send. With no `failure`, it was delivered."""
    sql = """UPDATE notifications SET attempts = attempts + 1, failure = $failure, delivered_at = $at
        WHERE id = $id"""
    store.change(sql, id=notification, failure=failure, at=None if failure else store.now)
