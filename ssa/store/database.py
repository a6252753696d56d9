"""Open the private database, write to it in transactions, and publish it."""

import logging
import os
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, closing, contextmanager, suppress
from datetime import UTC, date, datetime
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

import duckdb
import pyarrow as pa
from filelock import FileLock, Timeout

from ssa import permissions
from ssa.errors import StoreError
from ssa.profiling.batches import DayPartition
from ssa.store import backup, bulk, schema

Row = dict[str, Any]
PRIVATE, PUBLISHED = "store.duckdb", "monitoring.duckdb"
ROW_LEVEL = ["baselines", "bulk", "records", "scratch"]
"""The folders that hold records' own values."""
OFFLINE: dict[str, Any] = {"autoinstall_known_extensions": False, "autoload_known_extensions": False}
log = logging.getLogger(__name__)


class Store:
    """One monitor's rows. In a query, `$monitor` is its name."""

    def __init__(self, connection: duckdb.DuckDBPyConnection, folder: Path, monitor: str) -> None:
        self._connection, self.folder, self.monitor = connection, folder, monitor
        self.now = datetime.now(UTC)

    @classmethod
    @contextmanager
    def open(cls, folder: Path, monitor: str, *, publish: bool = True) -> Iterator["Store"]:
        """Hold the store alone. Everything written inside is one transaction.

        Without `publish`, the copy for dashboards waits for the next opening.
        """
        folder.mkdir(parents=True, exist_ok=True)
        with locked(folder), as_io_errors(), _connected(folder) as connection:
            connection.begin()
            store = cls(connection, folder, monitor)
            if store.select("FROM private.state WHERE unredacted"):
                from ssa.store.redaction import redact  # it needs pandas, and only once

                redact(store)
            yield store
            connection.commit()
            if publish:
                store._publish()

    def today(self, zone: str) -> date:
        """The transaction's date in a time zone."""
        return self.now.astimezone(ZoneInfo(zone)).date()

    def select(self, sql: str, **values: Any) -> list[Row]:
        """A query's rows. `$monitor` is bound already."""
        rows: list[Row] = self.table(sql, **values).to_pylist()
        return rows

    def table(self, sql: str, **values: Any) -> pa.Table:
        """The same as `select`, as an Arrow table."""
        return self._connection.sql(sql, params=self._bound(sql, values)).to_arrow_table()

    def change(self, sql: str, **values: Any) -> None:
        """Run a statement that the published copy must follow."""
        self.prepare(sql, **values)
        self._connection.execute("UPDATE private.state SET unpublished = true WHERE NOT unpublished")

    def insert(self, table: str, rows: Sequence[Mapping[Any, Any]], **shared: Any) -> None:
        """Add rows. `shared` values go into every one, and NaN becomes NULL."""
        if not rows:
            return
        types = self.table(f"FROM {table} LIMIT 0").schema
        columns = {name: [row[name] for row in rows] for name in rows[0]}
        arrays = {name: pa.array(v, types.field(name).type, from_pandas=True) for name, v in columns.items()}
        self.append(table, pa.table(arrays), **shared)

    def append(self, table: str, rows: pa.Table, **shared: Any) -> None:
        """The same as `insert`, from an Arrow table."""
        shared["monitor"] = self.monitor
        rows = rows.drop_columns([name for name in shared if name in rows.column_names])
        self._connection.register("arriving", rows)
        constants = ", ".join(f'${name} AS "{name}"' for name in shared)
        self.change(f"INSERT INTO {table} BY NAME SELECT *, {constants} FROM arriving", **shared)
        self._connection.unregister("arriving")

    def refill(self, table: str, rows: pa.Table) -> None:
        """Replace all of a table's rows, of every monitor."""
        self._connection.register("arriving", rows)
        self.change(f"DELETE FROM {table}; INSERT INTO {table} FROM arriving")
        self._connection.unregister("arriving")

    def note_erasure(self) -> None:
        """Say that deleted rows must not stay in the file's free space. `vacuum` then removes them."""
        self.change("UPDATE private.state SET unvacuumed = true")

    def prepare(self, sql: str, **values: Any) -> None:
        """Make a temporary table, which leaves nothing to publish."""
        self._connection.execute(sql, self._bound(sql, values))

    def put(self, table: pa.Table) -> str:
        """Keep a bulky table for as long as a row's `bulk` column holds the name that this returns."""
        return bulk.put(self.folder / "bulk", table)

    def get(self, name: str) -> pa.Table:
        """A table that `put` kept."""
        return bulk.get(self.folder / "bulk", name)

    def get_each(self, table: str, partitions: Collection[DayPartition]) -> dict[DayPartition, pa.Table]:
        """The bulky table that each of these day partitions has in `table`, oldest first, unless lost."""
        wanted = {(partition.file, partition.day): partition for partition in partitions}
        rows = self.select(f"SELECT file, day, bulk FROM {table} WHERE monitor = $monitor ORDER BY day, file")
        names = {(row["file"], row["day"]): row["bulk"] for row in rows}
        return bulk.get_each(self.folder / "bulk", {wanted[k]: n for k, n in names.items() if k in wanted})

    def _bound(self, sql: str, values: Row) -> Row:
        return values | {"monitor": self.monitor} if "$monitor" in sql else values

    def _publish(self) -> None:
        """Move a fresh copy into place. Whoever holds the old one open keeps it, and blocks nothing."""
        published = self.folder / PUBLISHED
        if published.exists() and not self.select("FROM private.state WHERE unpublished"):
            return
        bulk.sweep(self.folder / "bulk", set(self.table(bulk.NAMED)[0].to_pylist()))
        public = "SELECT table_name FROM duckdb_tables() WHERE schema_name = 'main' AND NOT temporary"
        tables = [row["table_name"] for row in self.select(public)]
        copies = [f"INSERT INTO copy.{name} FROM store.{name};" for name in tables]
        draft = _new_draft(self.folder)
        # The older format is for BI drivers, which lag behind.
        self._connection.execute(
            f"""ATTACH {literal(draft)} AS copy (STORAGE_VERSION 'v1.0.0');
            COPY FROM DATABASE store TO copy (SCHEMA);
            BEGIN;
            DROP SCHEMA copy.private CASCADE;
            {" ".join(copies)}
            UPDATE copy.monitors SET published_at = now();
            USE copy;
            {schema.views()};
            COMMIT;
            USE store;
            DETACH copy"""
        )
        _log_of(published).unlink(missing_ok=True)
        permissions.inherit(draft, published)
        try:
            draft.replace(published)
        except PermissionError:  # on Windows, while a dashboard holds it
            log.warning("%s is in use, and will be brought up to date by the next run", published)
            return
        backup.save(self._connection, self.folder)
        self._connection.execute("UPDATE private.state SET unpublished = false")


def vacuum(folder: Path) -> None:
    """After an erasure, write the private database afresh. DuckDB leaves deleted rows in its file."""
    with locked(folder), as_io_errors():
        with _connected(folder) as connection:
            if not connection.execute("FROM private.state WHERE unvacuumed").fetchall():
                return
            draft = _new_draft(folder)
            connection.execute(
                f"""CHECKPOINT;
                ATTACH {literal(draft)} AS copy;
                COPY FROM DATABASE store TO copy;
                UPDATE copy.private.state SET unvacuumed = false;
                CHECKPOINT copy"""
            )
        permissions.restrict(draft)
        draft.replace(folder / PRIVATE)


@contextmanager
def _connected(folder: Path) -> Iterator[duckdb.DuckDBPyConnection]:
    """The private database, at this version's schema."""
    wal = _log_of(folder / PRIVATE)
    guarded = backup.guarded(folder / PRIVATE, folder / PUBLISHED)
    with guarded, closing(duckdb.connect(folder / PRIVATE, config=OFFLINE)) as connection:
        _keep_private(folder)
        connection.execute(
            f"""SET TimeZone = 'UTC'; SET enable_progress_bar = false;
            SET temp_directory = {literal(folder / "scratch" / "spilled")}"""
        )
        schema.migrate(connection)
        wal.touch(permissions.FILE)  # DuckDB would make it for all to read
        permissions.restrict(wal)
        yield connection
    with suppress(FileNotFoundError):
        if not wal.stat().st_size:
            wal.unlink()


def _keep_private(folder: Path) -> None:
    """Close whatever holds records to other users, as a new, restored or older store is not."""
    for path in (folder / name for name in ROW_LEVEL):
        path.mkdir(permissions.FOLDER, exist_ok=True)
        if not permissions.is_private(path):
            permissions.restrict(path)
    if not permissions.is_private(folder / PRIVATE):
        # Only then, since the owner may share the published copy on purpose.
        for name in PUBLISHED, backup.NAME, "salvaged", PRIVATE:
            permissions.restrict(folder / name)


def _new_draft(folder: Path) -> Path:
    draft = folder / "scratch" / "draft.duckdb"
    for leftover in draft, _log_of(draft), folder / ".publishing.duckdb":  # the last is version 0.1.0's
        leftover.unlink(missing_ok=True)
    return draft


def _log_of(database: Path) -> Path:
    return database.with_name(f"{database.name}.wal")


def literal(path: Path) -> str:
    """A path as an SQL string."""
    return "'{}'".format(os.fspath(path).replace("'", "''"))


def locked(folder: Path) -> AbstractContextManager[None]:
    """Hold the store in this folder alone."""
    return holding(folder / "store.lock", "writing")


@contextmanager
def holding(path: Path, work: str) -> Iterator[None]:
    """Hold a lock file. A long wait for it is logged, with the `work` that another run is doing."""
    lock = FileLock(path)
    try:
        lock.acquire(timeout=2)
    except Timeout:
        log.info("Waiting for another run to finish %s", work)
        lock.acquire()
    try:
        yield
    finally:
        lock.release()


@contextmanager
def as_io_errors() -> Iterator[None]:
    """A full disk shows as any of these, depending on when it strikes."""
    try:
        yield
    except (duckdb.IOException, duckdb.TransactionException, duckdb.FatalException) as error:
        if "set lock" in str(error):
            remedy = f"Close it, and open {PUBLISHED} instead."
            raise StoreError(f"Another program has {PRIVATE} open. {remedy}") from None
        raise OSError(str(error)) from error
