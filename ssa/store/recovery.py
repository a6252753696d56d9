"""Test the store's two databases, and rebuild the private one from the published copy and the backup."""

from datetime import UTC, datetime
from pathlib import Path

import duckdb
import pyarrow as pa

from ssa import permissions
from ssa.errors import LostStoreError
from ssa.store import backup, history, schema
from ssa.store.database import OFFLINE, PRIVATE, PUBLISHED, Store, as_io_errors, literal, locked

RECOVERED = "recovered"
"""The action in `history`."""
_TABLES = "SELECT schema_name, table_name FROM duckdb_tables() WHERE database_name = $name"

# The published reasons are each batch's highest, which is all that a later verdict can pick.
# Outcomes are too many to back up, so their files are made due again.
_ROW_LEVEL = """
INSERT INTO private.reasons BY NAME
SELECT DISTINCT ON (r.monitor, r.baseline, r.file, r.row, r.rank)
    r.* EXCLUDE (batch), p.day, r.forecast AS priority
FROM reasons r JOIN batches b USING (monitor, baseline, batch)
JOIN private.profiles p ON (p.monitor, p.baseline, p.file) = (r.monitor, r.baseline, r.file)
    AND p.day <= b.day
ORDER BY b.cadence = 'monthly', p.day DESC;
UPDATE outcome_files SET settings = ''"""


def is_lost(folder: Path, monitor: str) -> bool:
    """Whether the private database is missing, or any of its tables cannot be read."""
    try:
        with Store.open(folder, monitor, publish=False) as store:
            for row in store.select(_TABLES, name="store"):
                store.select(_scan("store", *row.values()))
    except LostStoreError:
        return True
    return False


def is_published_whole(folder: Path) -> bool:
    """Whether every table of the published copy can be read."""
    if not (folder / PUBLISHED).exists():
        return False
    with duckdb.connect(config=OFFLINE) as connection:
        try:
            _attach_published(connection, folder)
            for table in connection.execute(_TABLES, {"name": "published"}).fetchall():
                connection.execute(_scan("published", *table)).fetchall()
        except duckdb.Error as error:
            if backup.is_corruption(error):
                return False
            raise OSError(str(error)) from error
    return True


def recover(folder: Path, monitor: str) -> tuple[bool, Path] | None:
    """Returns whether it was rebuilt, and the folder that keeps all that could not be used.

    If it cannot be rebuilt, the store is left empty. None if it is not lost, as when another run came first.
    """
    with locked(_made(folder / "scratch")):  # one repair at a time
        if not is_lost(folder, monitor):
            return None
        with locked(folder), as_io_errors():
            aside = folder / "salvaged" / f"{datetime.now(UTC):%Y%m%d-%H%M%S-%f}"
            draft, private = folder / "scratch" / "recovered.duckdb", backup.load(folder)
            if rebuilt := bool(private) and is_published_whole(folder):
                _rebuild(draft, folder, private)
            unused = [] if rebuilt else [backup.NAME, "bulk", "records", "dashboard", PUBLISHED]
            for name in (name for name in [*unused, f"{PRIVATE}.wal", PRIVATE] if (folder / name).exists()):
                _made(aside.parent)
                (folder / name).replace(_made(aside) / name)
            if rebuilt:
                draft.replace(folder / PRIVATE)
    return rebuilt, aside


def outcomes_lost_at(store: Store) -> datetime | None:
    """When the database was last rebuilt, if some outcomes that it held have not been read again."""
    sql = """SELECT max(happened_at) AS moment FROM history WHERE monitor = $monitor AND action = $action"""
    moment: datetime | None = store.select(sql, action=RECOVERED)[0]["moment"]
    missing = """FROM deliveries WHERE monitor = $monitor AND kind = 'outcomes' AND read_at < $moment
        AND coalesce(new + corrected, 1) > 0
        AND digest NOT IN (SELECT digest FROM private.outcomes WHERE monitor = $monitor) LIMIT 1"""
    return moment if moment and store.select(missing, moment=moment) else None


def _rebuild(draft: Path, folder: Path, private: dict[str, pa.Table]) -> None:
    """At the schema version of the backup. The next opening migrates it."""
    for leftover in draft, Path(f"{draft}.wal"):
        leftover.unlink(missing_ok=True)
    with duckdb.connect(draft, config=OFFLINE) as connection:
        draft.chmod(permissions.FILE)
        schema.migrate(connection, private["state"]["version"][0].as_py())
        _attach_published(connection, folder)
        for _, name in connection.execute(_TABLES, {"name": "published"}).fetchall():
            connection.execute(f"INSERT INTO {name} BY NAME FROM published.{name}")
        for name, rows in private.items():
            connection.register("arriving", rows)
            connection.execute(f"DELETE FROM private.{name}; INSERT INTO private.{name} FROM arriving")
        connection.execute(_ROW_LEVEL)
        for (monitor,) in connection.execute("SELECT monitor FROM monitors").fetchall():
            history.record(Store(connection, folder, monitor), RECOVERED, f"{PRIVATE} was rebuilt", None)
        connection.execute("CHECKPOINT")


def _attach_published(connection: duckdb.DuckDBPyConnection, folder: Path) -> None:
    connection.execute(f"ATTACH {literal(folder / PUBLISHED)} AS published (READ_ONLY)")


def _scan(database: str, schema_name: str, table: str) -> str:
    """A query that reads every value, and so tests every block's checksum."""
    return f"SELECT max(hash(t)) FROM {database}.{schema_name}.{table} t"


def _made(folder: Path) -> Path:
    folder.mkdir(permissions.FOLDER, exist_ok=True)
    return folder
