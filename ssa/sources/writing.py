"""Write a table part by part, so that it appears whole or not at all."""

from collections.abc import Iterator
from itertools import chain
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow.csv import CSVWriter
from pyarrow.parquet import ParquetWriter

from ssa.errors import ConfigError
from ssa.sources import values


def require_apart(output: Path, source: Path) -> None:
    """Refuse an output that is the source, or is inside the source's folder."""
    if output.resolve().is_relative_to(source.resolve()):
        raise ConfigError(f"The output would overwrite or join the rows of {source}. Give -o another name.")


def write(parts: Iterator[pa.Table], path: Path) -> None:
    """Write CSV or Parquet, as the path's ending says, to a draft that is then renamed."""
    as_csv = path.suffix.lower() == ".csv"
    if not as_csv and path.suffix.lower() != ".parquet":
        raise ConfigError(f"{path} must end in .csv or .parquet.")
    first = next(parts)
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.part")
    try:
        with (CSVWriter if as_csv else ParquetWriter)(draft, first.schema) as writer:
            for part in chain([first], parts):
                columns = list(map(_escape_formulas, part.columns)) if as_csv else part.columns
                writer.write_table(pa.Table.from_arrays(columns, schema=part.schema))
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def _escape_formulas(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """Against CSV injection: an apostrophe keeps a spreadsheet from running text such as =1+1."""
    if not values.is_text(column.type):
        return column
    risky = pc.match_substring_regex(column, r"^\s*[-+=@]|^[\t\r]")
    if not pc.any(risky).as_py():
        return column
    negative_number = pc.match_substring_regex(column, r"^-(\d+\.?\d*(e[-+]?\d+)?)$")
    return pc.if_else(pc.and_not(risky, negative_number), pc.binary_replace_slice(column, 0, 0, "'"), column)
