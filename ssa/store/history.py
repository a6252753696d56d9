"""Who decided what, when and why."""

import getpass
import json
import os
from collections.abc import Mapping
from contextlib import suppress
from datetime import datetime
from typing import Any

from ssa.store.database import Store


def who() -> str:
    """`SSA_USER` if it is set, or else the login name."""
    with suppress(OSError, KeyError):  # a container's user may have no name
        return os.environ.get("SSA_USER") or getpass.getuser()
    return "unknown"


def record(store: Store, action: str, detail: str, why: str | None, alert: int | None = None) -> None:
    """Add a row to the history, with the time and the user."""
    row = {"action": action, "detail": detail, "why": why, "alert": alert}
    store.insert("history", [row], happened_at=store.now, who=who())


def threshold_changes(store: Store, thresholds: Mapping[str, Any]) -> list[str]:
    """How these differ from the thresholds that were last in force."""
    [monitor] = store.select("SELECT thresholds FROM monitors WHERE monitor = $monitor")
    before = json.loads(monitor["thresholds"])
    changed = [key for key in {**before, **thresholds} if before.get(key) != thresholds.get(key)]
    return [f"{key}: {_shown(before.get(key))} -> {_shown(thresholds.get(key))}" for key in changed]


def note_thresholds(store: Store, thresholds: Mapping[str, Any], why: str | None) -> None:
    """Record the thresholds in force, if they have changed."""
    if changes := threshold_changes(store, thresholds):
        new = json.dumps(thresholds)
        store.change("UPDATE monitors SET thresholds = $new WHERE monitor = $monitor", new=new)
        record(store, "thresholds", "; ".join(changes), why or "The config was edited.")


def expire_originals(store: Store, before: datetime) -> None:
    """Erase the unredacted rows of an earlier version, if they were set aside before a time."""
    old = "FROM private.originals WHERE monitor = $monitor AND redacted_at < $before"
    if store.select(f"{old} LIMIT 1", before=before):
        store.change(f"DELETE {old}", before=before)
        store.note_erasure()


def _shown(value: Any) -> str:
    return "unset" if value is None else str(value)
