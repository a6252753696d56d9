"""Read training tables whole, and batches in chunks with training's types."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ssa.arrays import Array
from ssa.config.recipe import Reading, TypeName
from ssa.errors import DataError
from ssa.profiling.rows import concatenate
from ssa.sources import files, folders, header, inference, parquet, times, values
from ssa.sources.columns import Column
from ssa.sources.files import ALL_ROWS, Table
from ssa.sources.files import naming as naming
from ssa.sources.header import IfPresent
from ssa.sources.raw import contiguous
from ssa.sources.values import Unreadable


@dataclass(frozen=True, eq=False)
class Chunk:
    """Some rows of a batch in training's types, with their days and ids."""

    frame: pd.DataFrame
    start: int
    """The position of its first row in the table. For row groups, that is the whole file."""
    days: Array | None = None
    keys: pa.Array | None = None
    times: Array | None = None
    """In UTC if they have an offset, and else as written, so the time zone has no say in them."""

    @property
    def dates(self) -> frozenset[date]:
        """The distinct days of its rows."""
        distinct = np.zeros(0, np.int64) if self.days is None else pd.unique(self.days.view(np.int64))
        return frozenset(filter(None, distinct.view("datetime64[D]").tolist()))

    def key_text(self) -> pa.Array:
        """Every row's id as text; all blank if the table has none."""
        return pa.nulls(len(self.frame), pa.string()) if self.keys is None else key_text(self.keys)

    def ids(self, rows: Array) -> Any:
        """Some rows' ids, as a pandas array of text."""
        keys = pa.nulls(len(rows), pa.string()) if self.keys is None else key_text(self.keys.take(rows))
        return pd.array(keys, dtype="str")


def key_text(keys: pa.Array) -> pa.Array:
    """Ids as the file spells them. One that a blank turned into 7.0 is 7 again."""
    keys = values.decoded(contiguous(keys))
    if isinstance(keys, pa.FloatingPointArray | pa.BinaryArray | pa.FixedSizeBinaryArray):
        return pa.array(values.labels(keys, str)).cast(pa.string())
    text = pc.utf8_trim_whitespace(keys.cast(pa.string()))
    if pc.any(pc.ends_with(text, ".0")).as_py():
        text = pc.replace_substring_regex(text, r"^(\d+)\.0$", r"\1")
    return pc.if_else(pc.equal(text, ""), None, text)


def read_chunks(
    table: Table,
    columns: Sequence[Column],
    reading: Reading,
    *,
    key: str | None = None,
    time: str | None = None,
    zone: str = "UTC",
    rows: int | None = None,
) -> Iterator[Chunk]:
    """A table in chunks of at most `rows`. `key` and `time` name its columns of ids and time stamps."""
    wanted = list(dict.fromkeys([*(column.name for column in columns), *([time] if time else [])]))
    if key and key not in wanted:
        wanted.append(IfPresent(key))
    start, time_is_optional = files.first_row(table), isinstance(time, IfPresent)
    for raw in files.chunks(table, wanted, rows=rows, decimal=reading.decimal):
        converted, days, stamps = {}, None, None
        for column in (column for column in columns if column.name in raw.columns):
            with locating(column.name, raw.start, raw.file):
                converted[str(column.name)] = column.read(raw.columns[column.name], reading, raw.decimal)
        if time and time in raw.columns:
            with locating(time, raw.start, raw.file):
                stamps, local = times.written_and_local(raw.columns[time], zone, reading.time_format)
                days = times.days_of(local, optional=time_is_optional)
        if key and key in raw.columns:
            with locating(key, raw.start, raw.file):
                values.require_labels(raw.columns[key])
        yield Chunk(pd.DataFrame(converted, copy=False), start, days, raw.columns.get(key or ""), stamps)
        start += raw.rows


def read_frame(table: Table, columns: Sequence[Column], reading: Reading) -> pd.DataFrame:
    """A whole table in training's types."""
    return concatenate([chunk.frame for chunk in read_chunks(table, columns, reading, rows=ALL_ROWS)])


@dataclass(frozen=True, eq=False)
class TrainingTable:
    """A whole table with the dtypes that a model would have been fitted on, and amounts as numbers."""

    frame: pd.DataFrame
    amounts: Mapping[str, "pd.Series[Any]"]
    """The text of the columns that were written as 12.92%, $1,200 or (350)."""
    decimal: str | None

    @classmethod
    def read(
        cls, table: Table, reading: Reading, types: Mapping[str, TypeName], named: Collection[str | None] = ()
    ) -> "TrainingTable":
        """In a text file or a sheet, the columns that are `named` or have `types` take that spelling."""
        (frame, decimal), text = _read_whole(table, reading, types, named), {}
        path = None if isinstance(table, parquet.RowGroups) else files.path_of(table)
        for name, column in list(frame.items()):
            with locating(name := str(name), 0):
                numbers = inference.as_amounts(column, reading, decimal, types.get(name))
            if numbers is not None:
                text[name], frame[name] = column, numbers
            elif path and name not in types and column.dtype == "str":
                inference.warn_of_amounts(str(path), name, column)
        return cls(frame, text, decimal)

    def with_text(self, names: Iterable[str | None]) -> "TrainingTable":
        """The table with these columns as they were written."""
        text = {name: self.amounts[name] for name in names if name and name in self.amounts}
        others = {name: cells for name, cells in self.amounts.items() if name not in text}
        return replace(self, frame=self.frame.assign(**text), amounts=others)


def read_training(
    table: Table, reading: Reading, types: Mapping[str, TypeName], named: Collection[str | None] = ()
) -> pd.DataFrame:
    """The frame of a `TrainingTable`."""
    return TrainingTable.read(table, reading, types, named).frame


def _read_whole(
    table: Table, reading: Reading, types: Mapping[str, TypeName], named: Collection[str | None]
) -> tuple[pd.DataFrame, str | None]:
    """A frame of its own, and the decimal mark if the config or the file shows it."""
    path = None if isinstance(table, parquet.RowGroups) else files.path_of(table)
    if path and path.is_dir():
        return _read_folder(path, reading, types), reading.decimal
    with files.readable():
        if path and files.suffix(path) in parquet.SUFFIXES:
            table = parquet.read_whole(path)
        elif files.is_arrow(table):
            table = pa.table(table)
    if isinstance(table, pa.Table):
        table = table.to_pandas()
    if isinstance(table, pd.DataFrame):
        # An index is no input of a model, so it is read only if the config names it.
        indexed = any(name and name in named for name in table.index.names)
        frame = (files.with_named_index(table) if indexed else table).rename(columns=str)
        header.match(list(frame.columns), None)
        return frame, reading.decimal
    raws = list(files.chunks(table, None, rows=ALL_ROWS, decimal=reading.decimal))
    arrays = {n: pa.concat_arrays([values.decoded(raw.columns[n]) for raw in raws]) for n in raws[0].columns}
    if not raws[0].spelled:
        return pd.DataFrame(
            {n: array.to_pandas() for n, array in arrays.items()}, copy=False
        ), reading.decimal
    columns, decimal = {}, reading.decimal or raws[0].decimal
    for name, text in zip(header.respelled(list(arrays), {*named, *types}), arrays.values(), strict=True):
        if name.startswith(header.UNNAMED) and not pc.any(pc.not_equal(text, "")).as_py():
            continue  # a delimiter at the end of each line
        with locating(name, 0):
            columns[name] = inference.typed(text, reading, decimal, types.get(name))
    return pd.DataFrame(columns, copy=False), decimal


def _read_folder(folder: Path, reading: Reading, types: Mapping[str, TypeName]) -> pd.DataFrame:
    """Only the folders inside it name columns. Their values are typed as a CSV file's are."""
    parts, keys = [], []
    for file in folders.members(folder):
        with naming(file, ""), files.readable():
            parts.append(parquet.read_whole(folder / file))
            keys.append(folders.partition_keys(file))
            first = [*parts[0].column_names, *keys[0]]
            folders.require_same_columns([*parts[-1].column_names, *keys[-1]], first)
    try:
        joined = pa.concat_tables(parts, promote_options="permissive")
    except pa.ArrowException as error:
        public = "its files give a column different types"
        raise DataError(f"{public}: {error}", public=public) from None
    frame, _ = _read_whole(joined.to_pandas().reset_index(drop=True), reading, types, ())
    stored = set(map(header.plain, frame.columns))
    file_of_row = np.repeat(range(len(parts)), list(map(len, parts)))
    for name in (name for name in keys[0] if header.plain(name) not in stored):
        text = pa.array([file_keys.get(name) for file_keys in keys], pa.string()).take(file_of_row)
        with locating(name, 0):
            frame[name] = inference.typed(text, reading, ".", types.get(name))
    return frame


@contextmanager
def locating(column: str, start: int, file: str = "") -> Iterator[None]:
    """Raise an unreadable value as a DataError that names its file, column and row."""
    try:
        yield
    except Unreadable as error:
        value = repr(str(error.value)[:60]) if error.value != "" else "the value"
        where = f"{file and f'{file}: '}column {column!r}, row {start + error.position + 1:,}:"
        public = f"{where} the value {error.reason}"
        raise DataError(f"{where} {value} {error.reason}", column, public=public) from None
