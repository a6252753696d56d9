"""Write a table part by part, so that it appears whole or not at all."""

from collections.abc import Iterator
from itertools import chain
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet

from ssa.errors import ConfigError
from ssa.sources import values


def require_apart(output: Path, source: Path) -> None:
    if output.resolve().is_relative_to(source.resolve()):
        raise ConfigError(f"The output would overwrite or join the rows of {source}. Give -o another name.")


def write(parts: Iterator[pa.Table], path: Path) -> None:
    spreadsheet = path.suffix.lower() == ".csv"
    if not spreadsheet and path.suffix.lower() != ".parquet":
        raise ConfigError(f"{path} must end in .csv or .parquet.")
    first = next(parts)
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.part")
    try:
        with (pyarrow.csv.CSVWriter if spreadsheet else pyarrow.parquet.ParquetWriter)(
            draft, first.schema
        ) as writer:
            for part in chain([first], parts):
                writer.write_table(_inert(part) if spreadsheet else part)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def _inert(table: pa.Table) -> pa.Table:
    """An apostrophe keeps a spreadsheet from running text such as =1+1. Negative numbers need none."""

    def guarded(column: pa.ChunkedArray) -> pa.ChunkedArray:
        if not values.is_text(column.type):
            return column
        risky = pc.match_substring_regex(column, r"^\s*[-+=@]|^[\t\r]")
        if not pc.any(risky).as_py():
            return column
        number = pc.match_substring_regex(column, r"^-(\d+\.?\d*(e[-+]?\d+)?)$")
        return pc.if_else(pc.and_not(risky, number), pc.binary_replace_slice(column, 0, 0, "'"), column)

    return pa.Table.from_arrays(list(map(guarded, table.columns)), schema=table.schema)
