"""What is stored about each judged batch."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

from ssa.alerting.incidents import Signal
from ssa.profiling.batches import Batch
from ssa.store.database import Row, Store

_TABLES = [
    "batches",
    "reports",
    "drift",
    "bins",
    "checks",
    "data_findings",
    "reasons",
    "reason_mix",
    "estimates",
    "slice_drift",
    "private.signals",
]

Key = tuple[int, str]
"""A baseline version and a batch's name."""


@dataclass(frozen=True)
class Result:
    key: Key
    batch: Row
    summary: str
    details: dict[str, list[Row]] = field(default_factory=dict)
    """The batch's rows in the other tables."""


def batches(store: Store) -> dict[Key, Row]:
    return {
        (row["baseline"], row["batch"]): row for row in store.select("FROM batches WHERE monitor = $monitor")
    }


def remove(store: Store, keys: Collection[Key], tables: Sequence[str] = _TABLES) -> None:
    for version in {version for version, _ in keys}:
        names = [name for own, name in keys if own == version]
        for table in tables:
            sql = f"DELETE FROM {table} WHERE monitor = $monitor AND baseline = $version AND batch IN $names"
            store.change(sql, version=version, names=names)


def add(store: Store, results: Sequence[Result]) -> None:
    rows: dict[str, list[Row]] = defaultdict(list)
    for result in results:
        key = {"baseline": result.key[0], "batch": result.key[1]}
        own: dict[str, list[Row]] = {
            "batches": [result.batch | {"judged_at": store.now}],
            "reports": [{"summary": result.summary}],
        }
        for table, added in (own | result.details).items():
            rows[table] += [row | key for row in added]
    for table, added in rows.items():
        store.insert(table, added)


def pick_reasons(store: Store, version: int, batches: Sequence[Batch], records: int) -> None:
    """Give each batch the reasons of its own highest forecasts, whichever files they came in."""
    own = [
        (batch.name, piece.file, piece.day)
        for batch in batches
        for piece in batch.pieces
        if batch.cadence == "monthly" or piece.day == batch.day
    ]
    names, files, days = map(list, zip(*own, strict=True))
    store.change(
        """INSERT INTO reasons BY NAME
        SELECT * EXCLUDE (day, priority) FROM private.reasons
        JOIN (SELECT unnest($names) AS batch, unnest($files) AS file, unnest($days) AS day) USING (file, day)
        WHERE monitor = $monitor AND baseline = $version
        QUALIFY dense_rank() OVER (PARTITION BY batch ORDER BY priority DESC, file, row) <= $records""",
        version=version,
        records=records,
        names=names,
        files=files,
        days=days,
    )


def signals(store: Store, version: int) -> dict[str, list[Signal]]:
    found = defaultdict(list)
    for row in store.select(
        """SELECT batch, kind, variable, slice, severity, message FROM private.signals
        WHERE monitor = $monitor AND baseline = $version ORDER BY rowid""",
        version=version,
    ):
        found[row.pop("batch")].append(Signal(**row))
    return found
