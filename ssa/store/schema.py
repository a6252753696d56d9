"""Bring a database up to this version's schema."""

import re
from collections.abc import Iterator
from importlib.resources import files

import duckdb

from ssa.errors import StoreError

_LINE = re.compile(r"^(?:CREATE TABLE ([\w.]+) \(| +(\w+) .*?) -- (.+)$", re.MULTILINE)


def migrations() -> list[str]:
    """Migration n brings a store to version n. A released one is never edited."""
    scripts = sorted(files("ssa.store").joinpath("migrations").iterdir(), key=lambda script: script.name)
    return [script.read_text(encoding="utf-8") for script in scripts]


def migrate(connection: duckdb.DuckDBPyConnection) -> None:
    connection.execute(
        """CREATE SCHEMA IF NOT EXISTS private;
        CREATE TABLE IF NOT EXISTS private.state AS SELECT 0 AS version, true AS unpublished"""
    )
    [(version,)] = connection.execute("SELECT version FROM private.state").fetchall()
    scripts = migrations()
    if version > len(scripts):
        raise StoreError(
            f"The store has schema version {version}, and this ssa-monitor knows {len(scripts)}. Upgrade it."
        )
    for number, script in enumerate(scripts[version:], version + 1):
        recorded = f"UPDATE private.state SET version = {number}, unpublished = true"
        connection.execute("\n;".join(["BEGIN", script, *_comments(script), recorded, "COMMIT"]))


def _comments(script: str) -> Iterator[str]:
    table = ""
    for created, column, comment in _LINE.findall(script):
        table = created or table
        subject = f"TABLE {table}" if created else f'COLUMN {table}."{column}"'
        yield "COMMENT ON {} IS '{}'".format(subject, comment.replace("'", "''"))
