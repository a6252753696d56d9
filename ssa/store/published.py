"""Read the published database, as a dashboard would."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import duckdb
import pyarrow as pa

from ssa.errors import ConfigError, StoreError
from ssa.store.database import OFFLINE, PUBLISHED, Row, literal

Select = Callable[..., list[Row]]


def query(folder: Path, sql: str, values: dict[str, Any] | None = None) -> pa.Table:
    """Run a query that can change nothing, and can reach no other file."""
    with _opened(folder) as connection:
        try:
            result = connection.sql(sql, params=values)
            return pa.table({}) if result is None else result.to_arrow_table()
        except duckdb.Error as error:
            raise ConfigError(f"The query failed. {error}") from None


@contextmanager
def reading(folder: Path) -> Iterator[Select]:
    """Gives a function for many queries of one copy, even if a newer one is published meanwhile."""
    with _opened(folder) as connection:

        def select(sql: str, **values: Any) -> list[Row]:
            names = [column[0] for column in connection.execute(sql, values).description]
            return [dict(zip(names, row, strict=True)) for row in connection.fetchall()]

        yield select


def stamp(folder: Path) -> str:
    """Differs for each copy that is published, and costs no query."""
    facts = _path(folder).stat()
    return f"{facts.st_ino} {facts.st_size} {facts.st_mtime_ns}"


def _path(folder: Path) -> Path:
    if not (folder / PUBLISHED).exists():
        raise ConfigError(f"Nothing is published in {folder} yet. Run `ssa baseline` first.")
    return folder / PUBLISHED


@contextmanager
def _opened(folder: Path) -> Iterator[duckdb.DuckDBPyConnection]:
    path = _path(folder)
    with duckdb.connect(config=OFFLINE) as connection:
        try:
            connection.execute(
                f"""ATTACH {literal(path)} AS monitoring (READ_ONLY); USE monitoring;
                SET enable_progress_bar = false; SET TimeZone = 'UTC';
                SET enable_external_access = false; SET lock_configuration = true"""
            )
        except duckdb.IOException as error:
            raise StoreError(
                f"Cannot open {path}. Close any program that has it open for writing, "
                f"or delete it and `ssa run` will publish it again. {error}"
            ) from None
        yield connection
