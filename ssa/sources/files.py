"""Open a table of any kind, and yield its columns as they are stored, a chunk at a time."""

import bz2
import csv
import gzip
import io
import json
import lzma
import os
import zipfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import date
from itertools import islice
from pathlib import Path
from typing import IO, Any, TypeAlias

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet

from ssa.errors import DataError
from ssa.sources import header, values

Table: TypeAlias = pd.DataFrame | pa.Table | str | os.PathLike[str]
CHUNK_CELLS = 10_000_000
BLOCK_BYTES = 16 << 20
HEAD_BYTES = 256 << 10


@dataclass(frozen=True, eq=False)
class Raw:
    """Rows whose columns have the wanted names, and are not yet converted."""

    columns: dict[str, pa.Array]
    spelled: bool = False
    """Every cell is text that still has to be read, as in a CSV file."""
    decimal: str | None = None
    """The decimal mark, if the file shows which it uses."""

    @property
    def rows(self) -> int:
        return len(next(iter(self.columns.values())))


def chunks(table: Table, wanted: Sequence[str] | None, *, rows: int | None = None) -> Iterator[Raw]:
    """The wanted columns (None for all) in at least one chunk, which may be empty."""
    for raw in _open(table, wanted):
        step = rows or max(CHUNK_CELLS // len(raw.columns), 1)
        for start in range(0, max(raw.rows, 1), step):
            yield Raw({n: c[start : start + step] for n, c in raw.columns.items()}, raw.spelled, raw.decimal)


def suffix(path: Path) -> str:
    """The ending that tells the format, under any compression."""
    name = path.with_suffix("") if path.suffix.lower() in _DECOMPRESS else path
    return name.suffix.lower()


def is_parquet(path: Path) -> bool:
    return suffix(path) in {".parquet", ".pq"}


def to_arrow(column: "pd.Series[Any]") -> pa.Array:
    try:
        array = pa.array(column, from_pandas=True)
    except (pa.ArrowException, TypeError, OverflowError):  # words and numbers in one column
        array = pa.array(column.astype(object).map(values.label, na_action="ignore"), from_pandas=True)
    return _whole(array)


def _open(table: Table, wanted: Sequence[str] | None) -> Iterator[Raw]:
    if isinstance(table, pd.DataFrame):
        found = header.match([str(name) for name in table.columns], wanted)
        yield Raw({name: to_arrow(table.iloc[:, i]) for name, i in found.items()})
    elif isinstance(table, pa.Table | pa.RecordBatch):
        yield Raw({name: _whole(table[i]) for name, i in header.match(table.column_names, wanted).items()})
    elif isinstance(table, str | os.PathLike):
        path = Path(table)
        with readable():
            yield from (_parquet if is_parquet(path) else _FORMATS.get(suffix(path), _delimited))(
                path, wanted
            )
    else:
        raise DataError(f"a table must be a DataFrame, an Arrow table or a path, not {type(table).__name__}")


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
        raise DataError(f"it cannot be read: {str(error)[:300]}") from None


def _whole(column: Any) -> pa.Array:
    if isinstance(column, pa.ChunkedArray):
        return column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()
    return column


def _unzip(path: Path) -> IO[bytes]:
    archive = zipfile.ZipFile(path)
    members = [name for name in archive.namelist() if not name.endswith("/") and "__MACOSX" not in name]
    if len(members) != 1:
        raise DataError(f"the archive holds {len(members)} files; unpack it, or deliver one file in each")
    return archive.open(members[0])


def _bytes(path: Path) -> IO[bytes]:
    decompress = _DECOMPRESS.get(path.suffix.lower())
    return decompress(path) if decompress else path.open("rb")


def _parquet(path: Path, wanted: Sequence[str] | None) -> Iterator[Raw]:
    with _bytes(path) if path.suffix.lower() in _DECOMPRESS else pa.OSFile(str(path)) as stream:
        file = pyarrow.parquet.ParquetFile(stream)
        names = file.schema_arrow.names
        found = {name: names[i] for name, i in header.match(names, wanted).items()}
        text = [field.name for field in file.schema_arrow if values.is_text(field.type)]
        file = pyarrow.parquet.ParquetFile(stream, metadata=file.metadata, read_dictionary=text)
        parts = file.iter_batches(max(CHUNK_CELLS // len(found), 1), columns=list(found.values()))
        for part in parts if file.metadata.num_rows else [file.schema_arrow.empty_table()]:
            yield Raw({name: _whole(part[stored]) for name, stored in found.items()})


def _delimited(path: Path, wanted: Sequence[str] | None) -> Iterator[Raw]:
    from charset_normalizer import from_bytes

    with _bytes(path) as stream:
        head = stream.read(HEAD_BYTES)
    decoded = from_bytes(head, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1).best()
    if decoded is None:
        raise DataError("it is not text; save it as CSV in UTF-8")
    layout = header.sniff(str(decoded), wanted)
    if not layout.names:
        yield _nothing(wanted)
        return
    found = header.match(layout.names, wanted)
    keys = [str(i) for i in range(len(layout.names))]
    with _bytes(path) as stream:
        reader = pyarrow.csv.open_csv(
            stream,
            pyarrow.csv.ReadOptions(
                column_names=keys, skip_rows=layout.lines, encoding=decoded.encoding, block_size=BLOCK_BYTES
            ),
            pyarrow.csv.ParseOptions(
                delimiter=layout.delimiter,
                newlines_in_values=True,
                invalid_row_handler=lambda row: "error" if row.text.strip(' \t,;|"') else "skip",
            ),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(keys, pa.string())),
        ) if layout.has_rows else []  # fmt: skip
        empty = True
        for part in reader:
            empty = False
            columns = _without_empty_rows(part.columns)
            yield Raw({name: columns[i] for name, i in found.items()}, True, layout.decimal)
        if empty:
            yield _nothing(list(found))


def _nothing(names: Sequence[str] | None) -> Raw:
    if not names:
        raise DataError("it is empty")
    return Raw(dict.fromkeys(names, pa.array([], pa.string())), spelled=True)


def _without_empty_rows(columns: Sequence[pa.Array]) -> Sequence[pa.Array]:
    if len(columns) == 1:
        return columns  # here an empty row is a blank value
    empty = pa.scalar(True)
    for column in columns:
        empty = pc.and_(empty, pc.equal(pc.utf8_trim_whitespace(column), ""))
        if not pc.any(empty).as_py():
            return columns
    return [column.filter(pc.invert(empty)) for column in columns]


def _workbook(path: Path, wanted: Sequence[str] | None) -> Iterator[Raw]:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        with _bytes(path) as stream:
            book = CalamineWorkbook.from_filelike(io.BytesIO(stream.read()))
        sheets = {
            name: book.get_sheet_by_name(name, load_merged_cells=False).to_python()
            for name in book.sheet_names
        }
    except CalamineError as error:
        raise ValueError(error) from None
    tables, refusals = {}, []
    for sheet, cells in sheets.items():
        rows = [[_cell_text(cell) for cell in row] for row in cells]
        if (top := header.header_row(rows, wanted)) is not None:
            try:
                tables[sheet] = header.match(rows[top], wanted), rows[top + 1 :], len(rows[top])
            except DataError as refusal:
                refusals.append(refusal)
    if len(tables) > 1:
        raise DataError(f"more than one sheet holds a table ({', '.join(tables)}); save each as its own file")
    if refusals and not tables:
        raise refusals[0]
    for found, body, width in tables.values():
        columns = _without_empty_rows([pa.array([row[i] for row in body], pa.string()) for i in range(width)])
        yield Raw({name: columns[i] for name, i in found.items()}, spelled=True)
    if not tables:
        yield _nothing(wanted)


def _cell_text(cell: Any) -> str:
    return cell.isoformat() if isinstance(cell, date) else values.label(cell)


def _json_lines(path: Path, wanted: Sequence[str] | None) -> Iterator[Raw]:
    seen: dict[str, None] = {}
    with io.TextIOWrapper(_bytes(path), encoding="utf-8-sig") as stream:
        lines = filter(str.strip, stream)
        while records := list(map(json.loads, islice(lines, 100_000 if wanted else None))):
            if not all(isinstance(record, dict) for record in records):
                raise DataError("each line must be one JSON object")
            frame = pd.DataFrame(records, dtype=object)
            seen |= dict.fromkeys(frame.columns)
            # Writers leave out the key of a blank value, so a column is missing only if no line has it.
            names = header.match(list(frame.columns), wanted, optional=True)
            blank = pa.nulls(len(frame))
            yield Raw(
                {n: to_arrow(frame.iloc[:, names[n]]) if n in names else blank for n in wanted or names}
            )
    if seen:
        header.match(list(seen), wanted)
    else:
        yield _nothing(wanted)


_DECOMPRESS: dict[str, Callable[[Path], Any]] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
    ".zip": _unzip,
    ".zst": pa.input_stream,
}
_FORMATS = {
    **dict.fromkeys([".xlsx", ".xlsm", ".xls", ".ods"], _workbook),
    **dict.fromkeys([".jsonl", ".ndjson", ".json"], _json_lines),
}
