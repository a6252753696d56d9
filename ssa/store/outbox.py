"""Notifications, stored with the alerts that they tell of and kept until they are delivered."""

from collections.abc import Mapping

from ssa.alerting import notifications
from ssa.store import alerts
from ssa.store.database import Row, Store
from ssa.wording.alerts import notification, pages


def fill(store: Store, channels: Mapping[str, str]) -> None:
    """`channels` gives the least severity that each wants."""
    stored = alerts.load(store)
    for channel, least in channels.items():
        mine = "private.told WHERE monitor = $monitor AND channel = $channel"
        rows = store.select(f"SELECT * EXCLUDE (monitor, channel) FROM {mine}", channel=channel)
        told = {row.pop("alert"): notifications.Heard(**row) for row in rows}
        news, after = notifications.for_channel(stored, least, told)
        if news:
            [row] = store.select("SELECT coalesce(max(id), 0) + 1 AS id FROM notifications")
            title, body = notification(store.monitor, news)
            row |= {"channel": channel, "severity": news.severity, "title": title, "body": body}
            store.insert("notifications", [row], created_at=store.now, attempts=0)
            each = [
                {"key": key, "severity": severity, "body": line}
                for key, severity, line in pages(store.monitor, news)
            ]
            store.insert("private.pages", each, notification=row["id"])
        if after != told:
            store.change(f"DELETE FROM {mine}", channel=channel)
            rows = [{"alert": alert, **heard._asdict()} for alert, heard in after.items()]
            store.insert("private.told", rows, channel=channel)
    if any(alert.notified != alert.severity for alert in stored):
        store.change("UPDATE alerts SET notified = severity WHERE monitor = $monitor")


def waiting(store: Store) -> list[Row]:
    """The undelivered notifications, oldest first, less what later, delivered ones have outdated."""
    sql = """WITH page AS (
            SELECT p.*, channel, delivered_at FROM private.pages p JOIN notifications ON id = notification
        ), current AS (
            FROM page p WHERE NOT EXISTS (
                FROM page later WHERE later.channel = p.channel AND later.key = p.key
                AND later.notification > p.notification AND later.delivered_at IS NOT NULL
            )
        )
        SELECT n.*, ARRAY(SELECT [key, severity, body] FROM current WHERE notification = n.id) AS pages
        FROM notifications n WHERE monitor = $monitor AND delivered_at IS NULL
        AND (id IN (SELECT notification FROM current) OR id NOT IN (SELECT notification FROM page))
        ORDER BY id"""
    return store.select(sql)


def note_attempt(store: Store, notification: int, failure: str | None) -> None:
    """Count an attempt to send. With no `failure`, it was delivered."""
    sql = """UPDATE notifications SET attempts = attempts + 1, failure = $failure, delivered_at = $at
        WHERE id = $id"""
    store.change(sql, id=notification, failure=failure, at=None if failure else store.now)
