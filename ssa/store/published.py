"""Read the published database, as a dashboard would."""

from pathlib import Path
from typing import Any

import duckdb
import pyarrow as pa

from ssa.errors import ConfigError
from ssa.store.database import OFFLINE, PUBLISHED


def query(folder: Path, sql: str, values: dict[str, Any] | None = None) -> pa.Table:
    """Run a query that can change nothing, and can reach no other file."""
    path = folder / PUBLISHED
    if not path.exists():
        raise ConfigError(f"Nothing is published in {folder} yet. Run `ssa baseline` first.")
    location = str(path).replace("'", "''")
    with duckdb.connect(config=OFFLINE) as connection:
        connection.execute(
            f"""ATTACH '{location}' AS monitoring (READ_ONLY); USE monitoring;
            SET enable_progress_bar = false; SET TimeZone = 'UTC';
            SET enable_external_access = false; SET lock_configuration = true"""
        )
        try:
            result = connection.sql(sql, params=values)
            return pa.table({}) if result is None else result.to_arrow_table()
        except duckdb.Error as error:
            raise ConfigError(f"The query failed. {error}") from None
