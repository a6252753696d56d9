"""Read a file with one JSON object on each line."""

import io
import json
from collections.abc import Iterator, Sequence
from itertools import count
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa

from ssa.errors import DataError
from ssa.sources import header
from ssa.sources.compression import open_bytes
from ssa.sources.encoding import encoding_of
from ssa.sources.header import IfPresent
from ssa.sources.raw import RawChunk, nothing, to_arrow

BLOCK_CHARACTERS = 16 << 20


def read(path: Path, wanted: Sequence[str] | None) -> Iterator[RawChunk]:
    seen: dict[str, None] = {}
    numbers = count(1)
    with io.TextIOWrapper(open_bytes(path), encoding=encoding_of(path)) as stream:
        while lines := stream.readlines(BLOCK_CHARACTERS if wanted else -1):
            records = [_record(n, line) for line, n in zip(lines, numbers, strict=False) if line.strip()]
            if not records:
                continue
            frame = pd.DataFrame(records, dtype=object)
            seen |= dict.fromkeys(frame.columns)
            # Writers leave out the key of a blank value, so a column is missing only if no line has it.
            here = header.match(list(frame.columns), wanted, optional=True)
            so_far = header.match(list(seen), wanted, optional=True)
            names = [name for name in wanted or here if name in so_far or not isinstance(name, IfPresent)]
            blank = pa.nulls(len(frame))
            yield RawChunk({n: to_arrow(frame.iloc[:, here[n]]) if n in here else blank for n in names})
    if seen:
        header.match(list(seen), wanted)
    else:
        yield nothing(wanted)


def _record(number: int, line: str) -> dict[str, Any]:
    try:
        record = json.loads(line.removeprefix("\ufeff"))
    except json.JSONDecodeError:
        record = None
    if not isinstance(record, dict):
        raise DataError(f"line {number:,} is not one JSON object, as JSON Lines needs: {line.strip()[:60]!r}")
    return record
