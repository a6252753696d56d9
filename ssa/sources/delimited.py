"""Read CSV files and other delimited text, with Arrow's streaming reader."""

import csv
import re
from collections.abc import Iterator, Sequence
from itertools import chain, islice, pairwise
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow.csv import ConvertOptions, InvalidRow, ParseOptions, ReadOptions, open_csv

from ssa.errors import DataError
from ssa.sources import header, streams
from ssa.sources.layout import Layout, sniff
from ssa.sources.raw import RawChunk, empty_chunk, only_records, without_totals

BLOCK_BYTES = 4 << 20  # Arrow reads 32 blocks ahead, and no row may be longer than one
BLOCKS_TO_A_CHUNK = 6


def read(path: Path, wanted: Sequence[str] | None) -> Iterator[RawChunk]:
    """The wanted columns as text. Types are never inferred here, since they come from the baseline."""
    encoding = streams.encoding_of(path)
    with streams.open_bytes(path) as stream:
        start = stream.read(csv.field_size_limit())
    head, cut = start.decode(encoding, "ignore").removeprefix("\ufeff"), len(start) == csv.field_size_limit()
    if cut:  # half a number could pass for a decimal
        head = head[: max(head.rfind("\n"), head.rfind("\r")) + 1 or None]
    if not (layout := sniff(path, head, wanted)):
        yield empty_chunk(wanted)
        return
    positions = header.match(layout.names, wanted)
    every_column = _blocks(path, encoding, layout) if layout.has_rows or cut else ()
    blocks, chunk = ([columns[i] for i in positions.values()] for columns in every_column), None
    while group := list(islice(blocks, BLOCKS_TO_A_CHUNK)):
        columns = map(pa.concat_arrays, zip(*group, strict=True))
        yield (chunk := RawChunk(dict(zip(positions, columns, strict=True)), True, layout.decimal))
    if chunk is None:
        yield empty_chunk(list(positions))


def _blocks(path: Path, encoding: str, layout: Layout) -> Iterator[Sequence[pa.Array]]:
    keys = [str(i) for i in range(len(layout.names))]
    reading = ReadOptions(
        column_names=keys, skip_rows=layout.lines, encoding=encoding, block_size=BLOCK_BYTES
    )
    parsing = ParseOptions(
        delimiter=layout.delimiter, newlines_in_values=True, invalid_row_handler=_on_ragged
    )
    as_text = ConvertOptions(column_types=dict.fromkeys(keys, pa.string()))
    with streams.open_bytes(path) as stream:
        blocks = (only_records(b.columns, layout.names) for b in open_csv(stream, reading, parsing, as_text))
        start = 0
        for columns, following in pairwise(chain((block for block in blocks if len(block[0])), [()])):
            _refuse_stray_quotes(columns, layout, start)
            start += len(columns[0])
            yield columns if following else without_totals(columns)


def _on_ragged(row: InvalidRow) -> str:
    """A row with another number of cells is an error, unless they are all empty."""
    return "error" if row.text.strip(' \t,;|"\x1a') else "skip"


def _refuse_stray_quotes(columns: Sequence[pa.Array], layout: Layout, start: int) -> None:
    """A stray quote makes one cell of the rows up to the next. Each line of that cell is then a whole row."""
    mark, delimiters = layout.delimiter, len(columns) - 1
    for i, column in enumerate(columns):
        if np.frombuffer(column.buffers()[2], np.uint8).min(initial=255) > ord("\r"):
            continue  # no line breaks, and this check is far quicker than a search
        rows = pc.indices_nonzero(pc.match_substring_regex(column, r"[\r\n]"))
        for row, cell in zip(rows.to_pylist(), column.take(rows).to_pylist(), strict=True):
            lines = re.findall(r"[^\r\n]+", mark * i + cell + mark * (delimiters - i))
            if len(lines) > 1 and all(line.count(mark) == delimiters for line in lines):
                name, value = layout.names[i], lines[0].split(mark)[i][:60]
                quote = f"column {name!r}, row {start + row + 1:,}: the quote"
                mend = "remove it, or if they are one value, save the file as Parquet"
                harm = f"makes one value of {len(lines):,} rows; {mend}"
                raise DataError(f"{quote} before {value!r} {harm}", name, public=f"{quote} {harm}")
