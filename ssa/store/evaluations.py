"""What is stored about each batch's outcomes."""

from collections.abc import Collection, Mapping, Sequence
from datetime import date

from ssa.store import results
from ssa.store.database import Row, Store
from ssa.store.results import Key

_TABLES = ["evaluations", "performance", "slice_performance", "calibration"]


def evidence(store: Store) -> dict[Key, str]:
    rows = store.select("SELECT baseline, batch, evidence FROM evaluations WHERE monitor = $monitor")
    return {(row["baseline"], row["batch"]): row["evidence"] for row in rows}


def replace(store: Store, stale: Collection[Key], new: Sequence[Mapping[str, list[Row]]]) -> None:
    results.remove(store, stale, _TABLES)
    for table in _TABLES:
        store.insert(table, [row for tables in new for row in tables.get(table, [])])


def forget(store: Store, keys: Collection[Key]) -> None:
    """A batch that is gone takes its evaluation with it."""
    results.remove(store, keys, _TABLES)


def reviewed(store: Store) -> set[str]:
    return set(store.table("SELECT mark FROM private.reviewed WHERE monitor = $monitor")[0].to_pylist())


def note_reviewed(store: Store, marks: set[str]) -> None:
    if marks != reviewed(store):
        store.change("DELETE FROM private.reviewed WHERE monitor = $monitor")
        store.insert("private.reviewed", [{"mark": mark} for mark in marks])


def first_waiting(store: Store) -> date | None:
    sql = """SELECT min(day) AS day FROM evaluations
        WHERE monitor = $monitor AND status IN ('pending', 'partial')"""
    day: date | None = store.select(sql)[0]["day"]
    return day


def complete(store: Store, version: int) -> set[str]:
    """The batches that have their outcomes."""
    sql = """SELECT batch FROM evaluations
        WHERE monitor = $monitor AND baseline = $version AND status NOT IN ('pending', 'partial')"""
    return {row["batch"] for row in store.select(sql, version=version)}


def verdicts(store: Store, version: int) -> dict[str, Row]:
    """Those of the batches that could be judged."""
    rows = store.select(
        """SELECT batch, status, summary, evidence FROM evaluations
        WHERE monitor = $monitor AND baseline = $version AND status IN ('ok', 'warning', 'critical')""",
        version=version,
    )
    return {row["batch"]: row for row in rows}
