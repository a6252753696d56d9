"""Open a table of any kind, and yield its columns as they are stored, a chunk at a time."""

import csv
import io
import json
import lzma
import os
import re
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import islice
from pathlib import Path
from typing import Any, TypeAlias

import pandas as pd
import pyarrow as pa

from ssa.errors import DataError
from ssa.sources import delimited, header, hive, parquet, values, workbook
from ssa.sources.compression import DECOMPRESS, open_bytes
from ssa.sources.header import IfPresent
from ssa.sources.parquet import RowGroups
from ssa.sources.raw import Loaded, Raw, nothing, whole

Table: TypeAlias = pd.DataFrame | pa.Table | Loaded | RowGroups | str | os.PathLike[str]
CHUNK_CELLS = 10_000_000


def chunks(
    table: Table, wanted: Sequence[str] | None, *, rows: int | None = None, decimal: str | None = None
) -> Iterator[Raw]:
    """The wanted columns (None for all) in at least one chunk, which may be empty."""
    for raw in _open(table, wanted, decimal):
        step = rows or max(CHUNK_CELLS // len(raw.columns), 1)
        for start in range(0, max(raw.rows, 1), step):
            yield Raw({n: c[start : start + step] for n, c in raw.columns.items()}, raw.spelled, raw.decimal)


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


def is_parquet(path: Path) -> bool:
    return suffix(path) in parquet.SUFFIXES


def to_arrow(column: "pd.Series[Any]") -> pa.Array:
    try:
        array = pa.array(column, from_pandas=True)
        if not isinstance(getattr(array.type, "value_type", array.type), pa.ExtensionType):
            return whole(array)
    except (pa.ArrowException, TypeError, OverflowError):
        pass
    # Words and numbers in one column, or pandas' own periods and intervals.
    return whole(pa.array(column.astype(object).map(values.label, na_action="ignore"), from_pandas=True))


def _open(table: Table, wanted: Sequence[str] | None, decimal: str | None) -> Iterator[Raw]:
    if isinstance(table, pd.DataFrame):
        found = header.match([str(name) for name in table.columns], wanted)
        yield Raw({name: to_arrow(table.iloc[:, i]) for name, i in found.items()})
    elif isinstance(table, pa.Table | pa.RecordBatch):
        yield Raw({name: whole(table[i]) for name, i in header.match(table.column_names, wanted).items()})
    elif isinstance(table, Loaded):
        yield from (raw.select(wanted) for raw in table.parts)
    elif path := path_of(table):
        groups = table.groups if isinstance(table, RowGroups) else None
        with readable():
            yield from hive.completed(path, wanted, lambda asked: _file(path, asked, decimal, groups))
    else:
        raise DataError(f"a table must be a DataFrame, an Arrow table or a path, not {type(table).__name__}")


def _file(
    path: Path, wanted: Sequence[str] | None, decimal: str | None, groups: Sequence[int] | None
) -> Iterator[Raw]:
    if is_parquet(path):
        return parquet.read(path, wanted, CHUNK_CELLS, groups)
    if suffix(path) in {".xlsx", ".xlsm", ".xls", ".ods"}:
        return workbook.read(path, wanted, decimal)
    if suffix(path) in {".jsonl", ".ndjson", ".json"}:
        return _json_lines(path, wanted)
    return delimited.read(path, wanted)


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
        cause = re.sub(r"(?s)(columns, got \d+):.*", r"\1", str(error))  # the row itself may be personal data
        raise DataError(f"it cannot be read: {cause[:300]}") from None


def _json_lines(path: Path, wanted: Sequence[str] | None) -> Iterator[Raw]:
    seen: dict[str, None] = {}
    with io.TextIOWrapper(open_bytes(path), encoding="utf-8-sig") as stream:
        objects = (_json_object(number, line) for number, line in enumerate(stream, 1) if line.strip())
        while records := list(islice(objects, 100_000 if wanted else None)):
            frame = pd.DataFrame(records, dtype=object)
            seen |= dict.fromkeys(frame.columns)
            # Writers leave out the key of a blank value, so a column is missing only if no line has it.
            names = header.match(list(frame.columns), wanted, optional=True)
            blank = pa.nulls(len(frame))
            held = header.match(list(seen), wanted, optional=True)
            kept = [n for n in wanted or names if n in held or not isinstance(n, IfPresent)]
            yield Raw({n: to_arrow(frame.iloc[:, names[n]]) if n in names else blank for n in kept})
    if seen:
        header.match(list(seen), wanted)
    else:
        yield nothing(wanted)


def _json_object(number: int, line: str) -> dict[str, Any]:
    try:
        record = json.loads(line)
    except json.JSONDecodeError:
        record = None
    if not isinstance(record, dict):
        raise DataError(f"line {number:,} is not one JSON object, as JSON Lines needs: {line.strip()[:60]!r}")
    return record
