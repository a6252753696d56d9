"""Rows as a file stores them, before any is converted."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ssa.arrays import Array
from ssa.errors import DataError
from ssa.sources import header, values

_PADDING = " \t\r\n\u00a0\ufeff"
_TOTAL = re.compile(r"(?i)(grand )?totals?:?|sum:?")


@dataclass(frozen=True, eq=False)
class RawChunk:
    """Rows whose columns have the wanted names, and are not yet converted."""

    columns: dict[str, pa.Array]
    spelled: bool = False
    """Every cell is text that still has to be read, as in a CSV file."""
    decimal: str | None = None
    """The decimal mark, if the file shows which it uses."""
    file: str = ""
    """Which of a folder's files the rows are in."""
    start: int = 0
    """The position of the first row in its file."""

    @property
    def rows(self) -> int:
        return len(next(iter(self.columns.values())))

    def select(self, wanted: Sequence[str] | None) -> "RawChunk":
        """The wanted columns (None for all), under the wanted spelling."""
        arrays, positions = list(self.columns.values()), header.match(list(self.columns), wanted)
        return replace(self, columns={name: arrays[i] for name, i in positions.items()})


@dataclass(frozen=True, eq=False)
class LoadedTable:
    """A whole table in memory, which reads as its file would."""

    parts: tuple[RawChunk, ...]

    def with_columns(self, columns: Mapping[str, Array]) -> "LoadedTable":
        """The table with more columns, each given for all its rows."""
        parts, start = [], 0
        for raw in self.parts:
            added = {name: pa.array(column[start : start + raw.rows]) for name, column in columns.items()}
            parts.append(replace(raw, columns=raw.columns | added))
            start += raw.rows
        return LoadedTable(tuple(parts))


def to_arrow(column: "pd.Series[Any]") -> pa.Array:
    """A pandas column as an Arrow array. One that has no plain Arrow type becomes text."""
    with suppress(pa.ArrowException, TypeError, OverflowError):
        array = pa.array(column, from_pandas=True)
        if not isinstance(getattr(array.type, "value_type", array.type), pa.ExtensionType):
            return contiguous(array)
    # Words and numbers in one column, or pandas' own periods and intervals.
    return contiguous(pa.array(column.astype(object).map(values.label, na_action="ignore"), from_pandas=True))


def contiguous(column: pa.Array | pa.ChunkedArray) -> pa.Array:
    """A column in one piece. UUIDs, string views and text that was stored as bytes become plain text."""
    if isinstance(column, pa.ChunkedArray):
        column = column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()
    if column.type == pa.string_view():  # Polars' text, which few of Arrow's functions take
        return column.cast(pa.large_string())
    if isinstance(column, pa.DictionaryArray) and column.type.value_type == pa.string_view():
        return pa.DictionaryArray.from_arrays(column.indices, contiguous(column.dictionary))
    if isinstance(column, pa.UuidArray):
        return pa.array([uuid and str(uuid) for uuid in column.to_pylist()], pa.string())
    if isinstance(column, pa.BinaryArray | pa.LargeBinaryArray):
        with suppress(pa.ArrowInvalid):
            return column.cast(pa.string())
    return column


def empty_chunk(names: Sequence[str] | None) -> RawChunk:
    """The chunk of a file with no rows."""
    if not names:
        raise DataError("it is empty")
    return RawChunk(dict.fromkeys(names, pa.array([], pa.string())), spelled=True)


def only_records(columns: Sequence[pa.Array], names: Sequence[str]) -> Sequence[pa.Array]:
    """Cells of text, less the rows that hold no record: empty ones, and the header again."""
    if len(columns) == 1:
        return columns  # here an empty row is a blank value
    return _without_row(_without_row(columns, [""] * len(columns)), names)


def _without_row(columns: Sequence[pa.Array], row: Sequence[str]) -> Sequence[pa.Array]:
    same = pa.scalar(True)
    for column, cell in zip(columns, row, strict=True):
        same = pc.and_(same, pc.equal(pc.utf8_trim(column, _PADDING), cell.strip(_PADDING)))
        if not pc.any(same).as_py():
            return columns
    return [column.filter(pc.invert(same)) for column in columns]


def without_totals(columns: Sequence[pa.Array]) -> Sequence[pa.Array]:
    """Drop a last row whose only word is one such as Total, unless another row starts with that word too."""
    if len(columns) < 2 or len(columns[0]) < 2:
        return columns
    first, *others = (column[-1].as_py() for column in columns)
    totals = (
        _TOTAL.fullmatch(first.strip())
        and not any(map(str.isalpha, "".join(others)))
        and pc.index(columns[0], first).as_py() == len(columns[0]) - 1
    )
    return [column[:-1] for column in columns] if totals else columns
