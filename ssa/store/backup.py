"""Guard what outlives the private database, and keep beside it what is needed to rebuild it.

The published copy has all the public tables. The backup has the private ones, less those that hold records.
"""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import duckdb
import pyarrow as pa

from ssa.errors import LostStoreError
from ssa.store import bulk

NAME = "backup.arrow"
_TABLES = """SELECT table_name FROM duckdb_tables() WHERE database_name = 'store' AND schema_name = 'private'
    AND table_name NOT IN ('outcomes', 'reasons', 'reviewed', 'originals')"""
_BLANK_BYTES = 12_288
"""The size of a DuckDB file that has only its headers."""
_CORRUPT = re.compile(
    r"not a valid DuckDB|Corrupt database|Serialization Error|enough bytes from file .*\.duckdb\""
)


def save(connection: duckdb.DuckDBPyConnection, folder: Path) -> None:
    """Write the backup that goes with the copy that has just been published."""
    names = [name for (name,) in connection.execute(_TABLES).fetchall()]
    tables = {name: [bulk.packed(connection.sql(f"FROM private.{name}").to_arrow_table())] for name in names}
    draft = folder / f".{NAME}"
    draft.touch(0o600)
    with draft.open("wb") as file:
        file.write(bulk.packed(pa.table(tables), "zstd"))
        file.flush()
        os.fsync(file.fileno())
    draft.replace(folder / NAME)


def load(folder: Path) -> dict[str, pa.Table]:
    """The private tables by name, or none if the backup is lost too."""
    [tables] = bulk.get(folder, NAME).to_pylist() if bulk.is_readable(folder / NAME) else [{}]
    return {name: bulk.unpacked(packed) for name, packed in tables.items()}


def is_corruption(error: BaseException) -> bool:
    """Whether DuckDB found a database file's contents at fault. It has no class for that."""
    return bool(_CORRUPT.search(str(error)))


@contextmanager
def guarded(database: Path, published: Path) -> Iterator[None]:
    """Refuse a lost database. A new one would publish over the history, and sweep away the records."""
    remedy = "Restore the store's folder from a backup, or run `ssa check CONFIG --repair`."
    folder = database.parent
    if _is_blank(database) and (published.exists() or any(_row_files(folder))):
        raise LostStoreError(f"{database} is missing or empty, but the rest of the store is there. {remedy}")
    try:
        yield
    except duckdb.Error as error:
        if is_corruption(error):
            raise LostStoreError(f"{database} cannot be read. {remedy}") from error
        raise


def _is_blank(database: Path) -> bool:
    size = database.stat().st_size if database.exists() else 0
    return not size or (size == _BLANK_BYTES and not Path(f"{database}.wal").exists())


def _row_files(folder: Path) -> Iterator[Path]:
    yield from folder.glob("bulk/*.arrow")
    yield from folder.glob("records/*/*/*.parquet")
