"""Read and evaluate users' SQL expressions in a DuckDB that can reach no file, network or setting.

DuckDB is imported on use, so that a baseline with no detectors does not load it.
"""

import json
import re
from collections.abc import Collection, Iterator, Mapping
from typing import Any

import numpy as np
import pyarrow as pa

from ssa.arrays import Floats, Ints
from ssa.errors import ConfigError, DataError, suggestion
from ssa.formatting import listing

_LOCKED_DOWN: dict[str, Any] = {
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "python_enable_replacements": False,
    "temp_directory": "",
}
_CLOCK = re.compile(r"(get_)?current_(local)?(date|time(stamp)?)|localtimestamp")  # these need no brackets
_UNKNOWN_COLUMN = re.compile(r'(?:Referenced column|"event" does not have a column named) "(.+?)"')
_VOLATILE = re.compile(r"random|uuid(v\d)?|gen_random_uuid|now|today|ago|transaction_timestamp")


class Sandbox:
    """A locked in-memory database that holds the side tables."""

    def __init__(self, side_tables: Mapping[str, pa.Table]) -> None:
        import duckdb

        self._side_tables = {name.casefold(): table for name, table in side_tables.items()}
        self._connection = duckdb.connect(config=_LOCKED_DOWN)
        self._connection.execute(
            """SET TimeZone = 'UTC'; SET enable_progress_bar = false;
            SET enable_external_access = false; SET lock_configuration = true;
            CREATE MACRO ramp(x, start, stop) AS CASE WHEN x IS NOT NULL
                THEN least(greatest((x - start) / (stop - start), 0), 1) END"""
        )
        for name, table in side_tables.items():
            self._connection.register(name, table)

    def close(self) -> None:
        """Release the connection."""
        self._connection.close()

    def mentions(self, expression: str) -> set[str]:
        """The names, in lower case, that an expression may take from its event."""
        import duckdb

        try:
            # It is one whole expression, so it cannot close the brackets around it.
            duckdb.SQLExpression(expression)
        except duckdb.Error as error:
            raise ConfigError(f"`{expression}` is not an SQL expression. {_cause(error)}") from None
        query = self._connection.execute("SELECT json_serialize_sql(?)", [f"SELECT ({expression}\n)"])
        tree = json.loads(query.fetchall()[0][0])
        if tree["error"]:
            raise ConfigError(f"`{expression}` is not an SQL expression: {tree['error_message']}")
        if called := next(filter(None, map(_volatile, _nodes(tree))), None):
            raise ConfigError(f"`{expression}` uses {called}, which depends on more than its own event.")
        return set(self._free_names(tree, set()))

    def _free_names(self, node: Any, shadowed: set[str]) -> Iterator[str]:
        """In a subquery, a bare name is the side table's column if it has one."""
        if isinstance(node, dict):
            for source in _nodes(node.get("from_table")):
                if (table := self._side_tables.get(source.get("table_name", "").casefold())) is not None:
                    shadowed = shadowed | {name.casefold() for name in table.column_names}
            match [name.casefold() for name in node.get("column_names", ())]:
                case ["event", name]:
                    yield name
                case [name] if name not in shadowed:
                    yield name
        for child in _children(node):
            yield from self._free_names(child, shadowed)

    def evaluate(
        self, events: pa.Table, rows: Ints | None, score: str, conditions: list[str], known: Collection[str]
    ) -> tuple[Ints, Floats]:
        """Those of some rows (None for all) that meet the conditions, with their scores."""
        import duckdb

        numbers = np.arange(events.num_rows) if rows is None else rows
        selected = events if rows is None else events.take(rows)
        self._connection.register("(events)", selected.add_column(0, "(row)", pa.array(numbers)))
        met = " AND ".join(f"({condition}\n)" for condition in conditions) or "true"
        query = f'SELECT "(row)", ({score}\n)::DOUBLE FROM "(events)" AS event WHERE {met}'
        try:
            hits = self._connection.sql(query).to_arrow_table()
        except (duckdb.Error, pa.ArrowException, OSError) as error:
            if unknown := _UNKNOWN_COLUMN.search(str(error)):
                name = unknown[1]
                raise DataError(f"there is no column {name!r}.{suggestion(name, known)}") from None
            binding = isinstance(error, duckdb.BinderException)
            mistyped = (binding and "type" in str(error)) or isinstance(error, duckdb.ConversionException)
            hint = _types_hint(events) if mistyped else ""
            # Binding comes before any row is read. A later error may quote one.
            public = None if binding else f"it failed with {type(error).__name__}.{hint}"
            raise DataError(_cause(error) + hint, public=public) from None
        return hits[0].to_numpy(), hits[1].to_numpy()


def _volatile(node: dict[str, Any]) -> str | None:
    """The name of what a node calls, if that reads other rows, chance or the clock."""
    called = node.get("function_name", "").casefold()
    name: str = called or "".join(node.get("column_names", ())).casefold()
    until_today = called == "age" and len(node["arguments"]) == 1
    volatile = node.get("class") == "WINDOW" or _VOLATILE.fullmatch(called) or _CLOCK.fullmatch(name)
    return name if volatile or until_today else None


def _children(node: Any) -> Collection[Any]:
    return node.values() if isinstance(node, dict) else node if isinstance(node, list) else ()


def _nodes(node: Any) -> Iterator[dict[str, Any]]:
    if isinstance(node, dict):
        yield node
    for child in _children(node):
        yield from _nodes(child)


def _types_hint(events: pa.Table) -> str:
    """How the columns were typed. One stray word makes a column text, and an empty one is numeric."""
    kinds = {pa.float64(): "numbers", pa.large_string(): "text"}
    held = [f"{field.name} as {kinds[field.type]}" for field in events.schema if field.type in kinds]
    return f" (It reads {listing(held)}; `types` can change that.)" if held else ""


def _cause(error: Exception) -> str:
    """Without the lines that quote the query around the expression."""
    return str(error).partition("\n")[0]
