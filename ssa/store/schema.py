"""Bring a database up to this version's schema, and give the published copy its views."""

import re
from collections.abc import Iterator
from importlib.resources import files

import duckdb

from ssa.errors import StoreError

_COMMENTED = {
    "TABLE": r"^(?:\w+ TABLE ([\w.]+))?(?: \(|(?: ADD COLUMN)? +(?!AS )(\w+) .*?) -- (.+)$",
    "VIEW": r"^(?:CREATE VIEW (\w+) AS| +.*?(\w+),?) -- (.+)$",
}


def migrations() -> list[str]:
    """Migration n brings a store to version n. A released one is never edited."""
    scripts = sorted(files("ssa.store").joinpath("migrations").iterdir(), key=lambda script: script.name)
    return [script.read_text(encoding="utf-8") for script in scripts]


def migrate(connection: duckdb.DuckDBPyConnection, until: int | None = None) -> None:
    """Apply the migrations that a store lacks. One that is newer than the code is refused."""
    connection.execute(
        """CREATE SCHEMA IF NOT EXISTS private;
        CREATE TABLE IF NOT EXISTS private.state AS SELECT 0 AS version, true AS unpublished"""
    )
    [(version,)] = connection.execute("SELECT version FROM private.state").fetchall()
    scripts = migrations()
    if version > len(scripts):
        versions = f"schema version {version}, and this ssa-monitor knows {len(scripts)}"
        raise StoreError(f"The store has {versions}. Upgrade it.")
    for number, script in enumerate(scripts[version:until], version + 1):
        recorded = f"UPDATE private.state SET version = {number}, unpublished = true"
        connection.execute("\n;".join(["BEGIN", script, *_comments(script, "TABLE"), recorded, "COMMIT"]))


def views() -> str:
    """The script that makes the views in the database in use. They hold no rows, so need no migration."""
    script = files("ssa.store").joinpath("views.sql").read_text(encoding="utf-8")
    return "\n;".join([script, *_comments(script, "VIEW")])


def _comments(script: str, kind: str) -> Iterator[str]:
    """The trailing comments of a script, as statements that attach them to their tables and columns."""
    table = ""
    for line in re.finditer(_COMMENTED[kind], script, re.MULTILINE):
        table, column, comment = line[1] or table, line[2], line[3]
        subject = f'COLUMN {table}."{column}"' if column else f"{kind} {table}"
        yield "COMMENT ON {} IS '{}'".format(subject, comment.replace("'", "''"))
