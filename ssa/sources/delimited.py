"""Read CSV files and their kin."""

import csv
import re
from collections.abc import Iterator, Sequence
from itertools import chain, pairwise
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from ssa.errors import DataError
from ssa.sources import header, layout
from ssa.sources.compression import open_bytes
from ssa.sources.encoding import encoding_of
from ssa.sources.layout import Layout
from ssa.sources.raw import RawChunk, nothing, records, without_totals

BLOCK_BYTES = 4 << 20  # Arrow reads 32 blocks ahead, and no row may be longer than one
BLOCKS_TO_A_CHUNK = 6


def read(path: Path, wanted: Sequence[str] | None) -> Iterator[RawChunk]:
    encoding = encoding_of(path)
    with open_bytes(path) as stream:
        start = stream.read(csv.field_size_limit())
    head, cut = start.decode(encoding, "ignore").removeprefix("\ufeff"), len(start) == csv.field_size_limit()
    if cut:  # half a number could pass for a decimal
        head = head[: max(head.rfind("\n"), head.rfind("\r")) + 1 or None]
    if not (shape := layout.sniff(path, head, wanted)):
        yield nothing(wanted)
        return
    found = header.match(shape.names, wanted)
    blocks: list[Sequence[pa.Array]] = []
    for columns in _blocks(path, encoding, shape) if shape.has_rows or cut else ():
        if len(blocks) == BLOCKS_TO_A_CHUNK:
            yield _joined(blocks, list(found), shape)
            blocks = []
        blocks.append([columns[i] for i in found.values()])
    yield _joined(blocks, list(found), shape) if blocks else nothing(list(found))


def _joined(blocks: Sequence[Sequence[pa.Array]], names: Sequence[str], shape: Layout) -> RawChunk:
    columns = map(pa.concat_arrays, zip(*blocks, strict=True))
    return RawChunk(dict(zip(names, columns, strict=True)), True, shape.decimal)


def _blocks(path: Path, encoding: str, shape: Layout) -> Iterator[Sequence[pa.Array]]:
    keys = [str(i) for i in range(len(shape.names))]
    with open_bytes(path) as stream:
        reader = pyarrow.csv.open_csv(
            stream,
            pyarrow.csv.ReadOptions(
                column_names=keys, skip_rows=shape.lines, encoding=encoding, block_size=BLOCK_BYTES
            ),
            pyarrow.csv.ParseOptions(
                delimiter=shape.delimiter,
                newlines_in_values=True,
                invalid_row_handler=lambda row: "error" if row.text.strip(' \t,;|"\x1a') else "skip",
            ),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(keys, pa.string())),
        )
        kept = filter(
            lambda columns: len(columns[0]), (records(part.columns, shape.names) for part in reader)
        )
        start = 0
        for columns, following in pairwise(chain(kept, [()])):
            _require_rows_apart(columns, shape, start)
            start += len(columns[0])
            yield columns if following else without_totals(columns)


def _require_rows_apart(columns: Sequence[pa.Array], shape: Layout, start: int) -> None:
    """A stray quote makes one cell of the rows up to the next. Each line of that cell is then a whole row."""
    mark, gaps = shape.delimiter, len(columns) - 1
    for i, column in enumerate(columns):
        if np.frombuffer(column.buffers()[2], np.uint8).min(initial=255) > ord("\r"):
            continue  # no line breaks, seen far sooner than by a search
        rows = pc.indices_nonzero(pc.match_substring_regex(column, r"[\r\n]"))
        for row, cell in zip(rows.to_pylist(), column.take(rows).to_pylist(), strict=True):
            lines = re.findall(r"[^\r\n]+", mark * i + cell + mark * (gaps - i))
            if len(lines) > 1 and all(line.count(mark) == gaps for line in lines):
                raise DataError(
                    f"column {shape.names[i]!r}, row {start + row + 1:,}: the quote before "
                    f"{lines[0].split(mark)[i][:60]!r} makes one value of {len(lines):,} rows; "
                    "remove it, or if they are one value, save the file as Parquet",
                    shape.names[i],
                )
