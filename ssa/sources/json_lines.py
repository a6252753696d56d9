"""Read a file with one JSON object on each line.

Lines go through `json`, since the table readers change values. Arrow's refuses a column of both words and
numbers, and drops the offsets of time stamps. Pandas' rounds the long integers of a column that has a blank.
"""

import io
import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa

from ssa.errors import DataError
from ssa.sources import header, streams
from ssa.sources.raw import RawChunk, empty_chunk, to_arrow

BLOCK_CHARACTERS = 16 << 20


def read(path: Path, wanted: Sequence[str] | None) -> Iterator[RawChunk]:
    """Writers leave out the key of a blank value, so a column is missing only if no line has it."""
    keys, first_line = dict[str, None](), 1
    with io.TextIOWrapper(streams.open_bytes(path), encoding=streams.encoding_of(path)) as stream:
        while lines := stream.readlines(BLOCK_CHARACTERS if wanted else -1):
            records = [_record(n, line) for n, line in enumerate(lines, first_line) if line.strip()]
            first_line += len(lines)
            if records:
                frame = pd.DataFrame(records, dtype=object)
                keys |= dict.fromkeys(frame.columns)
                positions = header.match(list(frame.columns), wanted, optional=True)
                columns = {name: to_arrow(frame.iloc[:, i]) for name, i in positions.items()}
                seen = header.match(list(keys), wanted, optional=True)
                names = [n for n in wanted or seen if n in seen or not isinstance(n, header.IfPresent)]
                yield RawChunk(dict.fromkeys(names, pa.nulls(len(frame))) | columns)
    if keys:
        header.match(list(keys), wanted)
    else:
        yield empty_chunk(wanted)


def _record(number: int, line: str) -> dict[str, Any]:
    try:
        if isinstance(record := json.loads(line.removeprefix("\ufeff")), dict):
            return record
    except json.JSONDecodeError:
        pass
    public = f"line {number:,} is not one JSON object, as JSON Lines needs"
    raise DataError(f"{public}: {line.strip()[:60]!r}", public=public)
