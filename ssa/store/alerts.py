"""The `alerts` table: one row for each spell of a problem."""

from collections.abc import Iterable
from datetime import date
from typing import Literal

from ssa.alerting.alert import StoredAlert, leading
from ssa.alerting.lifecycle import Lifecycle
from ssa.errors import ConfigError
from ssa.store import baselines, history
from ssa.store.database import Store
from ssa.wording.alerts import describe

Action = Literal["acknowledged", "muted", "resolved"]
LISTING = """SELECT COLUMNS(lambda name: name NOT IN (
        'batches', 'evidence', 'points', 'fingerprint', 'accepted_severity', 'settling'
    ))
    FROM alerts WHERE monitor = $monitor AND (state <> 'resolved' OR $everything) ORDER BY id"""


def load(store: Store) -> list[StoredAlert]:
    """All of the monitor's alerts, oldest first."""
    return [StoredAlert(**row) for row in store.select("FROM alerts WHERE monitor = $monitor ORDER BY id")]


def lifecycle(store: Store) -> Lifecycle:
    """The monitor's alerts as they stand. Ids are unique across the store's monitors."""
    [row] = store.select("SELECT coalesce(max(id), 0) + 1 AS id FROM alerts")
    return Lifecycle(load(store), row["id"], baselines.latest(store), store.now, describe)


def save(store: Store, alerts: Iterable[StoredAlert]) -> list[int]:
    """Returns their ids, but for those that an earlier transaction had resolved already."""
    rows = list(map(vars, alerts))
    if ids := [row["id"] for row in rows]:
        store.change("DELETE FROM alerts WHERE id IN $ids", ids=ids)
        store.insert("alerts", rows)
    return [row["id"] for row in rows if row["resolved_at"] in {None, store.now}]


def unannounced(store: Store) -> list[StoredAlert]:
    """The unresolved refresh alerts that Prefect has not been told of. A muted one waits."""
    refreshes = (alert for alert in load(store) if alert.kind == "refresh" and alert.state != "resolved")
    return [alert for alert in refreshes if not alert.announced_at and not alert.muted]


def mark_announced(store: Store, alert: int) -> None:
    """Note that Prefect has been told of an alert."""
    store.change("UPDATE alerts SET announced_at = $now WHERE id = $id", id=alert, now=store.now)


def act(store: Store, alert_id: int, action: Action, why: str | None, until: date | None = None) -> None:
    """A person acknowledges, mutes or resolves the whole cause of an alert."""
    standing = lifecycle(store)
    alert = next((alert for alert in standing.alerts if alert.id == alert_id), None)
    if not alert:
        raise ConfigError(f"Monitor {store.monitor!r} has no alert {alert_id}. `ssa alerts` lists them.")
    if until and until < store.now.date():
        raise ConfigError(f"A mute cannot end on {until}, which is past.")
    cause = standing.of_cause(alert.cause_id)
    unresolved = [each for each in cause if each.unresolved]
    if not unresolved:
        if action == "resolved" and alert.resolved_by and len(cause) > 1:
            return  # a script may resolve a cause's alerts one by one
        mutes_a_return = action == "muted" and (until or any(each.settling for each in cause))
        lifts_a_mute = action == "resolved" and alert.muted_until
        if not (mutes_a_return or lifts_a_mute):
            raise ConfigError(f"Alert {alert_id} is already resolved.")
    if action == "resolved":
        save(store, standing.resolve(alert.cause_id, why or "Resolved by hand.", history.who()))
    elif action == "muted":
        save(store, standing.mute(alert.cause_id, until))
    else:
        save(store, standing.acknowledge(alert.cause_id))
    subject = f"Alert {alert_id}, until {until}" if until else f"Alert {alert_id}"
    message = (alert if alert.unresolved or not unresolved else leading(unresolved)).message
    history.record(store, action, f"{subject}: {message}", why, alert_id)
