"""The `alerts` table: one row for each incident."""

from collections.abc import Iterable
from dataclasses import replace

from ssa.alerting.lifecycle import Lifecycle, StoredAlert
from ssa.errors import ConfigError
from ssa.store import baselines, history
from ssa.store.database import Row, Store
from ssa.wording.alerts import describe

LISTING = """SELECT COLUMNS(lambda name: name NOT IN ('batches', 'evidence', 'points', 'fingerprint'))
    FROM alerts WHERE monitor = $monitor AND (state <> 'resolved' OR $everything) ORDER BY id"""


def load(store: Store) -> list[StoredAlert]:
    """All of the monitor's alerts, oldest first."""
    return [StoredAlert(**row) for row in store.select("FROM alerts WHERE monitor = $monitor ORDER BY id")]


def lifecycle(store: Store) -> Lifecycle:
    """The monitor's alerts as they stand. Ids are unique across the store's monitors."""
    [row] = store.select("SELECT coalesce(max(id), 0) + 1 AS id FROM alerts")
    return Lifecycle(load(store), row["id"], baselines.latest(store), store.now, describe)


def save(store: Store, alerts: Iterable[StoredAlert]) -> list[int]:
    """Returns their ids."""
    rows = list(map(vars, alerts))
    if ids := [row["id"] for row in rows]:
        store.change("DELETE FROM alerts WHERE id IN $ids", ids=ids)
        store.insert("alerts", rows)
    return ids


def unannounced(store: Store) -> list[StoredAlert]:
    """The unresolved refresh alerts that Prefect has not been told of."""
    return [a for a in load(store) if a.kind == "refresh" and a.state != "resolved" and not a.announced_at]


def mark_announced(store: Store, alert: int) -> None:
    """Note that Prefect has been told of an alert."""
    store.change("UPDATE alerts SET announced_at = $now WHERE id = $id", id=alert, now=store.now)


def act(store: Store, alert_id: int, state: str, why: str | None) -> Row:
    """A person acknowledges or resolves an alert."""
    alert = next((alert for alert in load(store) if alert.id == alert_id), None)
    if not alert:
        raise ConfigError(f"Monitor {store.monitor!r} has no alert {alert_id}. `ssa alerts` lists them.")
    if alert.state == "resolved":
        raise ConfigError(f"Alert {alert_id} is already resolved.")
    if state == "resolved":
        alert = alert.resolved(store.now, why or "Resolved by hand.", history.who())
    else:
        alert = replace(alert, state="acknowledged")
    save(store, [alert])
    history.record(store, state, f"Alert {alert_id}: {alert.message}", why, alert_id)
    return vars(alert)
