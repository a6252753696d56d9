"""Open a table of any kind, and yield its columns as they are stored, a chunk at a time."""

import csv
import lzma
import os
import re
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, Protocol, TypeAlias

import pandas as pd
import pyarrow as pa

from ssa.errors import DataError, SsaError
from ssa.sources import delimited, folders, header, json_lines, parquet, streams, workbook
from ssa.sources.parquet import RowGroups
from ssa.sources.raw import LoadedTable, RawChunk, contiguous
from ssa.sources.raw import to_arrow as to_arrow


class ArrowStream(Protocol):
    """A table with Arrow's PyCapsule interface: an Arrow table, a Polars frame, a DuckDB relation."""

    def __arrow_c_stream__(self, requested_schema: Any = None) -> Any: ...


Table: TypeAlias = pd.DataFrame | pa.Table | ArrowStream | LoadedTable | RowGroups | str | os.PathLike[str]
CHUNK_CELLS, CHUNK_ROWS = 4_000_000, 500_000
ALL_ROWS = 1 << 62  # chunks are not cut any further
_DAMAGE = OSError, EOFError, ValueError, csv.Error, zipfile.BadZipFile, zlib.error, lzma.LZMAError


def chunks(
    table: Table, wanted: Sequence[str] | None, *, rows: int | None = None, decimal: str | None = None
) -> Iterator[RawChunk]:
    """The wanted columns (None for all) in at least one chunk, which may be empty."""
    file, start = "", first_row(table)
    for raw in _open(table, wanted, decimal):
        if raw.file != file:
            file, start = raw.file, 0
        step = rows or _chunk_rows(len(raw.columns))
        for at in range(0, max(raw.rows, 1), step):
            columns = {name: column[at : at + step] for name, column in raw.columns.items()}
            yield replace(raw, columns=columns, start=start + at)
        start += raw.rows


def split(path: Path) -> list[Table]:
    """Parts that workers can read apart. A damaged file stays whole, and fails when it is read."""
    if path.suffix.lower() in parquet.SUFFIXES:
        with suppress(OSError, pa.ArrowException):
            return list(parquet.split(path, CHUNK_CELLS)) or [path]
    return [path]


def path_of(table: Table) -> Path | None:
    """A table's file or folder, or None if it is in memory."""
    if isinstance(table, RowGroups):
        return table.path
    return Path(table) if isinstance(table, str | os.PathLike) else None


def first_row(table: Table) -> int:
    """The position of a table's first row in its file."""
    return table.start if isinstance(table, RowGroups) else 0


def suffix(path: Path) -> str:
    """The ending that tells the format, under any compression."""
    name = path.with_suffix("") if path.suffix.lower() in streams.COMPRESSED else path
    return name.suffix.lower()


def is_arrow(table: Table) -> bool:
    """Whether a table is read through Arrow's stream interface. Pandas' own objects are not."""
    return hasattr(table, "__arrow_c_stream__") and not isinstance(table, pd.DataFrame | pd.Series)


def with_named_index(frame: pd.DataFrame) -> pd.DataFrame:
    """The frame with its named index levels as columns. A column wins over a level of the same name."""
    levels = {name: i for i, name in enumerate(frame.index.names) if name not in {None, *frame.columns}}
    added = pd.DataFrame({name: frame.index.get_level_values(i) for name, i in levels.items()})
    return pd.concat([added, frame.reset_index(drop=True)], axis="columns") if levels else frame


def columns_of(table: pd.DataFrame | pa.Table) -> Iterator[tuple[str, pa.Array | pa.ChunkedArray]]:
    """Each column of a table in memory, with its name."""
    if isinstance(table, pd.DataFrame):
        return ((str(name), to_arrow(column)) for name, column in with_named_index(table).items())
    return zip(table.column_names, table.columns, strict=True)


def _chunk_rows(cells_per_row: int) -> int:
    return min(max(CHUNK_CELLS // cells_per_row, 1), CHUNK_ROWS)


def _open(table: Table, wanted: Sequence[str] | None, decimal: str | None) -> Iterator[RawChunk]:
    if isinstance(table, pd.DataFrame):
        table = with_named_index(table)
        positions = header.match([str(name) for name in table.columns], wanted)
        yield RawChunk({name: to_arrow(table.iloc[:, i]) for name, i in positions.items()})
    elif is_arrow(table):
        with readable():
            arrow = pa.table(table)
        yield RawChunk({n: contiguous(arrow[i]) for n, i in header.match(arrow.column_names, wanted).items()})
    elif isinstance(table, LoadedTable):
        yield from (raw.select(wanted) for raw in table.parts)
    elif (path := path_of(table)) and path.is_dir():
        yield from _folder(path, wanted)
    elif path:
        groups = table.groups if isinstance(table, RowGroups) else None
        with readable():
            yield from folders.with_partition_keys(path, wanted, partial(_file, path, decimal, groups))
    else:
        raise DataError(
            f"a table must be a DataFrame, an Arrow table or stream, or a path, not {type(table).__name__}"
        )


def _folder(folder: Path, wanted: Sequence[str] | None) -> Iterator[RawChunk]:
    first: list[str] = []
    for name in folders.members(folder):
        with prefixing(f"{name}: "):
            for raw in _open(folder / name, wanted, None):
                first = first or list(raw.columns)
                folders.require_same_columns(raw.columns, first)
                yield replace(raw, file=name)


def _file(
    path: Path, decimal: str | None, groups: Sequence[int] | None, wanted: Sequence[str] | None
) -> Iterator[RawChunk]:
    if not path.stat().st_size:
        raise DataError("it is empty, without even a header")
    if suffix(path) in parquet.SUFFIXES:
        return parquet.read(path, wanted, _chunk_rows, groups)
    if suffix(path) in {".xlsx", ".xlsm", ".xls", ".ods"}:
        return iter([workbook.read(path, wanted, decimal)])
    if suffix(path) in {".jsonl", ".ndjson", ".json"}:
        return json_lines.read(path, wanted)
    return delimited.read(path, wanted)


def naming(table: Table, role: str) -> AbstractContextManager[None]:
    """Start a DataError's message with the table's path, or with its role if it is in memory."""
    return prefixing(f"{path_of(table) or role}: ")


@contextmanager
def prefixing(
    prefix: str, caught: type[SsaError] = DataError, raised: type[SsaError] = DataError
) -> Iterator[None]:
    """Raise an error again with a prefix on both its message and its public message."""
    try:
        yield
    except caught as error:
        raise raised(f"{prefix}{error}", error.column, public=prefix + error.public) from None


@contextmanager
def readable() -> Iterator[None]:
    """Raise a damaged file's error as a DataError. A failing disk is worth a retry, so stays an OSError."""
    try:
        yield
    except (FileNotFoundError, IsADirectoryError):
        raise DataError("there is no such file") from None
    except _DAMAGE as error:
        if isinstance(error, OSError) and error.errno:
            raise
        if "straddles two block" in str(error):  # Arrow has no error type for it
            size = f"{delimited.BLOCK_BYTES >> 20} MB"
            raise DataError(f"a row is longer than {size}, the limit, or a quote is never closed") from None
        cause = re.sub(r"(?s)(columns, got \d+):.*", r"\1", str(error))  # the row itself may be personal data
        raise DataError(f"it cannot be read: {cause[:300]}", public="it cannot be read.") from None
