"""Baseline versions: their rows, and where their snapshots are kept."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from ssa.errors import ConfigError
from ssa.store.database import Row, Store


def location(folder: Path, monitor: str, version: int) -> Path:
    return folder / "baselines" / monitor / str(version)


def latest(store: Store) -> int:
    """The current version, or 0 before the first."""
    rows = store.select("SELECT baseline FROM monitors WHERE monitor = $monitor")
    return int(rows[0]["baseline"]) if rows else 0


def current(store: Store) -> int:
    if version := latest(store):
        return version
    raise ConfigError(f"Monitor {store.monitor!r} has no baseline yet. Run `ssa baseline` first.")


def min_rows(store: Store) -> dict[int, int]:
    rows = store.select("SELECT baseline, min_rows FROM baselines WHERE monitor = $monitor")
    return {row["baseline"]: row["min_rows"] for row in rows}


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
