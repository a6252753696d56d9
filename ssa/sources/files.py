"""Open a table of any kind, and yield its columns as they are stored, a chunk at a time."""

import csv
import lzma
import os
import re
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import TypeAlias

import pandas as pd
import pyarrow as pa

from ssa.errors import DataError
from ssa.sources import delimited, folders, header, hive, json_lines, parquet, workbook
from ssa.sources.compression import DECOMPRESS
from ssa.sources.parquet import RowGroups
from ssa.sources.raw import LoadedTable, RawChunk, whole
from ssa.sources.raw import to_arrow as to_arrow

Table: TypeAlias = pd.DataFrame | pa.Table | LoadedTable | RowGroups | str | os.PathLike[str]
CHUNK_CELLS, CHUNK_ROWS = 4_000_000, 500_000
ALL_ROWS = 1 << 62  # chunks are not cut any further


def chunks(
    table: Table, wanted: Sequence[str] | None, *, rows: int | None = None, decimal: str | None = None
) -> Iterator[RawChunk]:
    """The wanted columns (None for all) in at least one chunk, which may be empty."""
    file, start = "", first_row(table)
    for raw in _open(table, wanted, decimal):
        if raw.file != file:
            file, start = raw.file, 0
        step = rows or _rows_of(len(raw.columns))
        for at in range(0, max(raw.rows, 1), step):
            columns = {name: column[at : at + step] for name, column in raw.columns.items()}
            yield replace(raw, columns=columns, start=start + at)
        start += raw.rows


def split(path: Path) -> list[Table]:
    """Parts that can be read apart. A damaged file stays whole, and shows its fault when it is read."""
    if path.suffix.lower() in parquet.SUFFIXES:
        with suppress(OSError, pa.ArrowException):
            return list(parquet.runs(path, CHUNK_CELLS)) or [path]
    return [path]


def path_of(table: Table) -> Path | None:
    if isinstance(table, RowGroups):
        return table.path
    return Path(table) if isinstance(table, str | os.PathLike) else None


def first_row(table: Table) -> int:
    """The position of a table's first row in its file."""
    return table.start if isinstance(table, RowGroups) else 0


def suffix(path: Path) -> str:
    """The ending that tells the format, under any compression."""
    name = path.with_suffix("") if path.suffix.lower() in DECOMPRESS else path
    return name.suffix.lower()


def _rows_of(width: int) -> int:
    """The rows in a chunk of this many cells to a row."""
    return min(max(CHUNK_CELLS // width, 1), CHUNK_ROWS)


def _open(table: Table, wanted: Sequence[str] | None, decimal: str | None) -> Iterator[RawChunk]:
    if isinstance(table, pd.DataFrame):
        found = header.match([str(name) for name in table.columns], wanted)
        yield RawChunk({name: to_arrow(table.iloc[:, i]) for name, i in found.items()})
    elif isinstance(table, pa.Table | pa.RecordBatch):
        yield RawChunk(
            {name: whole(table[i]) for name, i in header.match(table.column_names, wanted).items()}
        )
    elif isinstance(table, LoadedTable):
        yield from (raw.select(wanted) for raw in table.parts)
    elif (path := path_of(table)) and path.is_dir():
        yield from _folder(path, wanted)
    elif path:
        groups = table.groups if isinstance(table, RowGroups) else None
        with readable():
            yield from hive.completed(path, wanted, lambda asked: _file(path, asked, decimal, groups))
    else:
        raise DataError(f"a table must be a DataFrame, an Arrow table or a path, not {type(table).__name__}")


def _folder(folder: Path, wanted: Sequence[str] | None) -> Iterator[RawChunk]:
    first: list[str] = []
    for file in folders.members(folder):
        name = folders.name_of(file, folder)
        with naming(name, ""):
            for raw in _open(file, wanted, None):
                first = first or list(raw.columns)
                folders.require_same(raw.columns, first)
                yield replace(raw, file=name)


def _file(
    path: Path, wanted: Sequence[str] | None, decimal: str | None, groups: Sequence[int] | None
) -> Iterator[RawChunk]:
    if not path.stat().st_size:
        raise DataError("it is empty, without even a header")
    if suffix(path) in parquet.SUFFIXES:
        return parquet.read(path, wanted, _rows_of, groups)
    if suffix(path) in {".xlsx", ".xlsm", ".xls", ".ods"}:
        return workbook.read(path, wanted, decimal)
    if suffix(path) in {".jsonl", ".ndjson", ".json"}:
        return json_lines.read(path, wanted)
    return delimited.read(path, wanted)


@contextmanager
def naming(table: Table, role: str) -> Iterator[None]:
    """Say which table a fault is in."""
    try:
        yield
    except DataError as error:
        raise DataError(f"{path_of(table) or role}: {error}", error.column) from None


@contextmanager
def readable() -> Iterator[None]:
    """Tell a damaged file from a failing disk, which is worth another try and so stays an OSError."""
    try:
        yield
    except (FileNotFoundError, IsADirectoryError):
        raise DataError("there is no such file") from None
    except (
        OSError,
        EOFError,
        ValueError,
        csv.Error,
        zipfile.BadZipFile,
        zlib.error,
        lzma.LZMAError,
    ) as error:
        if isinstance(error, OSError) and error.errno:
            raise
        if "straddles two block" in str(error):
            size = f"{delimited.BLOCK_BYTES >> 20} MB"
            raise DataError(f"a row is longer than {size}, the limit, or a quote is never closed") from None
        cause = re.sub(r"(?s)(columns, got \d+):.*", r"\1", str(error))  # the row itself may be personal data
        raise DataError(f"it cannot be read: {cause[:300]}") from None
