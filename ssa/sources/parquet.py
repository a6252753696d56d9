"""Read a Parquet file, or some of its row groups."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet

from ssa.sources import header, limits, values
from ssa.sources.compression import DECOMPRESS, open_bytes
from ssa.sources.raw import RawChunk, whole

SUFFIXES = {".parquet", ".pq"}
BUFFER_BYTES = 128 << 10
DICTIONARY_BYTES = 1 << 20
TINY_GROUP = 10_000  # rows
THREADED_FROM = 1_000_000  # cells


@dataclass(frozen=True)
class RowGroups:
    """A stretch of a Parquet file, which a worker can read alone."""

    path: Path
    groups: tuple[int, ...]
    start: int
    """The position of its first row in the file."""


def runs(path: Path, cells: int) -> Iterator[RowGroups]:
    """The file's row groups, in runs that end once they hold this many cells."""
    layout = pyarrow.parquet.read_metadata(path)
    first = start = rows = 0
    for end in range(1, layout.num_row_groups + 1):
        rows += layout.row_group(end - 1).num_rows
        if rows * layout.num_columns >= cells or end == layout.num_row_groups:
            yield RowGroups(path, tuple(range(first, end)), start)
            first, start, rows = end, start + rows, 0


def read_whole(path: Path) -> pa.Table:
    with _open(path) as stream:
        file = pyarrow.parquet.ParquetFile(stream)
        limits.require_few_columns(len(file.schema_arrow))
        return file.read()


def read(
    path: Path,
    wanted: Sequence[str] | None,
    rows_of: Callable[[int], int],
    groups: Sequence[int] | None = None,
) -> Iterator[RawChunk]:
    with _open(path) as stream:
        file = pyarrow.parquet.ParquetFile(stream)
        layout, schema = file.metadata, file.schema_arrow
        names = schema.names
        found = {name: names[i] for name, i in header.match(names, wanted).items()}
        text = {field.name for field in schema if values.is_text(field.type)}.intersection(found.values())
        leaves = list(map(layout.schema.column, range(layout.num_columns)))
        widths = _widths(layout, {i: own.path for i, own in enumerate(leaves) if own.path in text}, groups)
        # Spark's kind of time stamp is in UTC, and has no way to say so.
        utc = {own.path for own in leaves if own.physical_type == "INT96"}.intersection(found.values())
        # With dictionaries a batch ends with its row group, and tiny batches cost more than those save.
        tiny = layout.num_rows < TINY_GROUP * (layout.num_row_groups - 1)
        file = pyarrow.parquet.ParquetFile(
            stream,
            metadata=layout,
            read_dictionary=[name for name, width in widths.items() if not (width or tiny)],
            pre_buffer=False,  # or a whole row group is held, however large
            buffer_size=BUFFER_BYTES,
        )
        rows = rows_of(len(found) + sum(widths.values()) // 2)  # text is copied often on its way
        threads = layout.num_rows * len(found) > THREADED_FROM
        parts = file.iter_batches(rows, groups, list(found.values()), use_threads=threads)
        for part in chain([next(parts, None) or schema.empty_table()], parts):
            zoned = {stored: part[stored].cast(pa.timestamp("ns", "UTC")) for stored in utc}
            yield RawChunk({name: whole(zoned.get(stored, part[stored])) for name, stored in found.items()})


def _widths(layout: Any, text: Mapping[int, str], groups: Sequence[int] | None) -> dict[str, int]:
    """Each text column's bytes to a row, or 0 if its distinct values are few enough to hold them all."""
    widths = dict.fromkeys(text.values(), 0)
    for group in map(layout.row_group, range(layout.num_row_groups) if groups is None else groups):
        for i, name in text.items():
            size = group.column(i).total_uncompressed_size
            if size > DICTIONARY_BYTES + 2 * group.num_rows:  # more than a dictionary and its codes
                widths[name] = max(widths[name], size // group.num_rows)
    return widths


def _open(path: Path) -> Any:
    return open_bytes(path) if path.suffix.lower() in DECOMPRESS else pa.OSFile(str(path))
