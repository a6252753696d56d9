"""Read a Parquet file, or some of its row groups."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

import pyarrow as pa
from pyarrow.parquet import ParquetFile, read_metadata

from ssa.sources import header, limits, streams, values
from ssa.sources.raw import RawChunk, contiguous

SUFFIXES = {".parquet", ".pq"}
BUFFER_BYTES = 128 << 10
DICTIONARY_BYTES = 1 << 20
TINY_GROUP = 10_000  # rows
THREADED_FROM = 1_000_000  # cells
_file = partial(ParquetFile, coerce_int96_timestamp_unit="us")  # nanoseconds overflow after 2262


@dataclass(frozen=True)
class RowGroups:
    """A stretch of a Parquet file, which a worker can read alone."""

    path: Path
    groups: tuple[int, ...]
    start: int
    """The position of its first row in the file."""


def split(path: Path, cells: int) -> Iterator[RowGroups]:
    """The file's row groups, in runs that end once they hold this many cells."""
    metadata = read_metadata(path)
    first = start = rows = 0
    for end in range(1, metadata.num_row_groups + 1):
        rows += metadata.row_group(end - 1).num_rows
        if rows * metadata.num_columns >= cells or end == metadata.num_row_groups:
            yield RowGroups(path, tuple(range(first, end)), start)
            first, start, rows = end, start + rows, 0


def read_whole(path: Path) -> pa.Table:
    """The whole file, with the pandas dtypes that its writer recorded."""
    with _open(path) as stream:
        file = _file(stream)
        limits.require_few_columns(len(file.schema_arrow))
        table, int96 = file.read(), _int96(file)
    for i, name in enumerate(table.column_names):
        if name in int96:
            with suppress(pa.ArrowInvalid):  # nanoseconds, as pandas gave the model, if they can hold it
                table = table.set_column(i, name, table[i].cast(pa.timestamp("ns")))
    return table


def read(
    path: Path, wanted: Sequence[str] | None, chunk_rows: Callable[[int], int], groups: Sequence[int] | None
) -> Iterator[RawChunk]:
    """The wanted columns of some row groups (None for all). `chunk_rows` takes a row's size in cells."""
    with _open(path) as stream:
        file = _file(stream)
        metadata, schema = file.metadata, file.schema_arrow
        names = schema.names
        stored = {name: names[i] for name, i in header.match(names, wanted).items()}
        text = {field.name for field in schema if values.is_text(field.type)}.intersection(stored.values())
        leaves = list(map(metadata.schema.column, range(metadata.num_columns)))
        text_leaves = {i: leaf.path for i, leaf in enumerate(leaves) if leaf.path in text}
        widths = _widths(metadata, text_leaves, groups)
        # Spark's INT96 time stamps are in UTC, and have no way to say so.
        utc = _int96(file).intersection(stored.values())
        # With dictionaries a batch ends with its row group, and tiny batches cost more than those save.
        tiny = metadata.num_rows < TINY_GROUP * (metadata.num_row_groups - 1)
        coded = [name for name, width in widths.items() if not (width or tiny)]
        # Pre-buffering would hold a whole row group, however large.
        file = _file(
            stream, metadata=metadata, read_dictionary=coded, pre_buffer=False, buffer_size=BUFFER_BYTES
        )
        rows = chunk_rows(len(stored) + sum(widths.values()) // 2)  # text is copied often on its way
        threads = metadata.num_rows * len(stored) > THREADED_FROM
        parts = file.iter_batches(rows, groups, list(stored.values()), use_threads=threads)
        for part in chain([next(parts, None) or schema.empty_table()], parts):
            zoned = {key: part[key].cast(pa.timestamp("us", "UTC")) for key in utc}
            yield RawChunk({name: contiguous(zoned.get(key, part[key])) for name, key in stored.items()})


def _int96(file: ParquetFile) -> set[str]:
    return {leaf.path for leaf in file.schema if leaf.physical_type == "INT96"}


def _widths(metadata: Any, text: Mapping[int, str], groups: Sequence[int] | None) -> dict[str, int]:
    """Each text column's bytes to a row, or 0 if its distinct values are few enough to hold them all."""
    widths = dict.fromkeys(text.values(), 0)
    for group in map(metadata.row_group, range(metadata.num_row_groups) if groups is None else groups):
        for i, name in text.items():
            size = group.column(i).total_uncompressed_size
            if size > DICTIONARY_BYTES + 2 * group.num_rows:  # more than a dictionary and its codes
                widths[name] = max(widths[name], size // group.num_rows)
    return widths


def _open(path: Path) -> Any:
    """Parquet is read from its end, so a stream that cannot seek is unpacked into memory."""
    if (stream := streams.open_bytes(path)).seekable():
        return stream
    with stream:
        return pa.BufferReader(stream.read())
