"""Read a Parquet file, or some of its row groups."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet

from ssa.sources import header, values
from ssa.sources.compression import DECOMPRESS, open_bytes
from ssa.sources.raw import Raw, whole

SUFFIXES = {".parquet", ".pq"}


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
        return pyarrow.parquet.ParquetFile(stream).read()


def read(
    path: Path, wanted: Sequence[str] | None, cells: int, groups: Sequence[int] | None = None
) -> Iterator[Raw]:
    with _open(path) as stream:
        file = pyarrow.parquet.ParquetFile(stream)
        schema = file.schema_arrow
        names = schema.names
        found = {name: names[i] for name, i in header.match(names, wanted).items()}
        text = [field.name for field in schema if values.is_text(field.type)]
        file = pyarrow.parquet.ParquetFile(stream, metadata=file.metadata, read_dictionary=text)
        parts = file.iter_batches(max(cells // len(found), 1), groups, list(found.values()))
        part = next(parts, None) or schema.empty_table()
        while part is not None:
            yield Raw({name: whole(part[stored]) for name, stored in found.items()})
            part = next(parts, None)


def _open(path: Path) -> Any:
    return open_bytes(path) if path.suffix.lower() in DECOMPRESS else pa.OSFile(str(path))
