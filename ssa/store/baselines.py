"""Baseline versions: their rows, and where their snapshots are kept."""

import json
from collections.abc import Mapping
from datetime import datetime
from pathlib import Path
from typing import Any

import pandas as pd

from ssa.errors import ConfigError
from ssa.store.database import Row, Store
from ssa.wording import audit


def location(folder: Path, monitor: str, version: int) -> Path:
    """The folder of a version's snapshot."""
    return folder / "baselines" / monitor / str(version)


def latest(store: Store) -> int:
    """The current version, or 0 before the first."""
    rows = store.select("SELECT baseline FROM monitors WHERE monitor = $monitor")
    return int(rows[0]["baseline"]) if rows else 0


def current(store: Store) -> int:
    """The current version. It is an error to have none."""
    if version := latest(store):
        return version
    raise ConfigError(f"Monitor {store.monitor!r} has no baseline yet. Run `ssa baseline` first.")


def due(store: Store) -> datetime | None:
    """When the next data is due, if it is expected."""
    moment: datetime | None = store.select("FROM monitors WHERE monitor = $monitor")[0]["data_due"]
    return moment


def set_due(store: Store, moment: datetime | None) -> None:
    """Note when the next data is due."""
    if moment != due(store):
        store.change("UPDATE monitors SET data_due = $moment WHERE monitor = $monitor", moment=moment)


def min_rows(store: Store) -> dict[int, int]:
    """The fewest rows that each version judges."""
    rows = store.select("SELECT baseline, min_rows FROM baselines WHERE monitor = $monitor")
    return {row["baseline"]: row["min_rows"] for row in rows}


def note_unavailable_inputs(store: Store, version: int) -> None:
    """A watched input that production has never had was probably known only afterwards in training."""
    rows = store.select(
        """WITH judged AS (
            FROM batches WHERE monitor = $monitor AND baseline = $version
            AND (monitor, baseline, batch) IN (
                SELECT monitor, baseline, batch FROM drift WHERE status <> 'insufficient'
            )
        )
        SELECT variable, min(kind) AS kind FROM data_findings JOIN judged USING (monitor, baseline, batch)
        JOIN importance USING (monitor, baseline, variable) WHERE watched AND kind IN ('empty', 'constant')
        GROUP BY variable HAVING count(DISTINCT batch) = (SELECT count(*) FROM judged) ORDER BY variable""",
        version=version,
    )
    findings = [{"variable": row["variable"], "message": audit.unavailable(**row)} for row in rows]
    stored = "findings WHERE monitor = $monitor AND baseline = $version AND kind = 'unavailable'"
    if findings != store.select(f"SELECT variable, message FROM {stored} ORDER BY variable", version=version):
        store.change(f"DELETE FROM {stored}", version=version)
        store.insert("findings", findings, baseline=version, grade="leak", kind="unavailable")


def add(
    store: Store, version: int, facts: Row, tables: Mapping[str, pd.DataFrame], thresholds: Mapping[str, Any]
) -> None:
    """Store a version's rows, and make it current."""
    if not latest(store):
        store.insert("monitors", [{"thresholds": json.dumps(thresholds)}])
    store.change("UPDATE monitors SET baseline = $version WHERE monitor = $monitor", version=version)
    store.insert("baselines", [facts], baseline=version, created_at=store.now)
    for name, table in tables.items():
        store.insert(name, table.to_dict("records"), baseline=version)
