"""Keep one row for each incident."""

from collections.abc import Sequence

from ssa.alerting.incidents import Cause, Incident
from ssa.errors import ConfigError
from ssa.store import history
from ssa.store.database import Row, Store

LISTING = """SELECT * EXCLUDE (batches, evidence) FROM alerts
    WHERE monitor = $monitor AND (state <> 'resolved' OR $everything) ORDER BY id"""
OPERATIONAL = ["missing", "failure"]
"""Kinds that tell of the running of a monitor, and not of its batches."""


def closed_by_hand(store: Store, version: int) -> set[tuple[Cause, str]]:
    rows = store.select(
        """SELECT kind, variable, slice, unnest(evidence) AS evidence FROM alerts
        WHERE monitor = $monitor AND resolved_by IS NOT NULL AND (baseline = $version OR kind = 'schema')""",
        version=version,
    )
    return {(_cause(row), row["evidence"]) for row in rows}


def reconcile(store: Store, version: int, incidents: Sequence[Incident]) -> list[int]:
    """Make the rows tell these incidents. An alert keeps its id and its acknowledgement.

    Returns the ids of those that changed.
    """
    stored = store.select(
        """FROM alerts WHERE monitor = $monitor AND resolved_by IS NULL AND kind NOT IN $operational
        AND (state <> 'resolved' OR (baseline = $version AND kind <> 'schema'))
        ORDER BY state = 'resolved', id""",
        operational=OPERATIONAL,
        version=version,
    )
    last_id = _last_id(store)
    changed: list[Row] = []
    told: list[Row] = []
    # An incident that is still open has the first claim on a row that it shares with an ended one.
    matches = {}
    for i, incident in sorted(enumerate(incidents), key=lambda item: item[1].ended_by is not None):
        if match := next((row for row in stored if _same(row, incident)), None):
            stored.remove(match)
            matches[i] = match
    for i, incident in enumerate(incidents):
        last_id += i not in matches
        before = matches.get(i) or _opened(store, last_id)
        after = _updated(store, before, incident) | {"baseline": version}
        after["cause_id"] = _leader(after, told)
        told.append(after)
        if after != before:
            changed.append(after)
    for row in stored:
        if row["state"] != "resolved":
            why = (
                "The file was mended or removed."
                if row["kind"] == "schema"
                else "The data no longer shows it."
            )
            changed.append(row | _resolved(store, why))
    _write(store, changed)
    return [row["id"] for row in changed]


def unresolved(store: Store) -> list[Row]:
    return store.select("FROM alerts WHERE monitor = $monitor AND state <> 'resolved'")


def hold_open(store: Store, version: int, incident: Incident) -> None:
    """Open or bring up to date the one alert of an operational kind, unless a person has dealt with it."""
    kind, [moment] = incident.cause[0], incident.moments
    if (incident.cause, moment.evidence) in closed_by_hand(store, version):
        return
    before = next((row for row in unresolved(store) if row["kind"] == kind), None) or _opened(
        store, _last_id(store) + 1
    )
    after = _updated(store, before, incident) | {"baseline": version, "cause_id": before["id"]}
    after["first_batch"] = before.get("first_batch", moment.batch)
    _write(store, [after] if after != before else [])


def let_go(store: Store, kind: str, why: str) -> None:
    _write(store, [row | _resolved(store, why) for row in unresolved(store) if row["kind"] == kind])


def resolve_all(store: Store, why: str) -> None:
    """Resolve what was judged against the old baseline. A rejected file is not such a thing."""
    rows = [row for row in unresolved(store) if row["kind"] not in ["schema", *OPERATIONAL]]
    _write(store, [row | _resolved(store, why) for row in rows])


def unannounced(store: Store) -> list[Row]:
    return store.select(
        "FROM alerts WHERE monitor = $monitor AND kind = 'refresh' "
        "AND state <> 'resolved' AND announced_at IS NULL"
    )


def mark_announced(store: Store, alert: int) -> None:
    store.change("UPDATE alerts SET announced_at = $now WHERE id = $id", id=alert, now=store.now)


def act(store: Store, alert: int, state: str, why: str | None) -> Row:
    """A person acknowledges or resolves an alert."""
    rows = store.select("FROM alerts WHERE monitor = $monitor AND id = $id", id=alert)
    if not rows:
        raise ConfigError(f"Monitor {store.monitor!r} has no alert {alert}. `ssa alerts` lists them.")
    if rows[0]["state"] == "resolved":
        raise ConfigError(f"Alert {alert} is already resolved.")
    row = rows[0] | {"state": state}
    if state == "resolved":
        row |= _resolved(store, why or "Resolved by hand.") | {"resolved_by": history.who()}
    _write(store, [row])
    history.record(store, state, f"Alert {alert}: {row['message']}", why, alert)
    return row


def _last_id(store: Store) -> int:
    return int(store.select("SELECT coalesce(max(id), 0) AS id FROM alerts")[0]["id"])


def _cause(row: Row) -> Cause:
    return row["kind"], row["variable"], row["slice"]


def _leader(row: Row, earlier: Sequence[Row]) -> int:
    """Drift in several variables at once, and the refresh that it leads to, have one cause."""
    together = {"drift", "pattern", "refresh"}
    for other in earlier if row["kind"] in together else ():
        if other["kind"] in together and not set(other["batches"]).isdisjoint(row["batches"]):
            return int(other["cause_id"])
    return int(row["id"])


def _same(row: Row, incident: Incident) -> bool:
    if _cause(row) != incident.cause:
        return False
    return row["kind"] == "schema" or not set(row["batches"]).isdisjoint(m.batch for m in incident.moments)


def _opened(store: Store, alert: int) -> Row:
    return {
        "monitor": store.monitor,
        "id": alert,
        "state": "open",
        "opened_at": store.now,
        "resolved_by": None,
        "announced_at": None,
        "notified": None,
    }


def _updated(store: Store, row: Row, incident: Incident) -> Row:
    names = [moment.batch for moment in incident.moments]
    told = row | {
        "kind": incident.cause[0],
        "variable": incident.cause[1],
        "slice": incident.cause[2],
        "severity": incident.severity,
        "message": incident.message,
        "first_batch": names[0],
        "last_batch": names[-1],
        "batches": names,
        "evidence": [moment.evidence for moment in incident.moments],
    }
    if incident.ended_by:
        ended = _resolved(store, f"Gone by {incident.ended_by}.")
        return told | ended | {"resolved_at": row.get("resolved_at") or store.now}
    worsened = (row.get("severity"), incident.severity) == ("warning", "critical")
    state = "acknowledged" if row["state"] == "acknowledged" and not worsened else "open"
    return told | {"state": state, "resolved_at": None, "resolution": None}


def _resolved(store: Store, why: str) -> Row:
    return {"state": "resolved", "resolved_at": store.now, "resolution": why}


def _write(store: Store, rows: Sequence[Row]) -> None:
    if rows:
        store.change("DELETE FROM alerts WHERE id IN $ids", ids=[row["id"] for row in rows])
        store.insert("alerts", rows)
