"""Rows as a file stores them, before any is converted."""

from collections.abc import Sequence
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc

from ssa.errors import DataError


@dataclass(frozen=True, eq=False)
class Raw:
    """Rows whose columns have the wanted names, and are not yet converted."""

    columns: dict[str, pa.Array]
    spelled: bool = False
    """Every cell is text that still has to be read, as in a CSV file."""
    decimal: str | None = None
    """The decimal mark, if the file shows which it uses."""

    @property
    def rows(self) -> int:
        return len(next(iter(self.columns.values())))


def nothing(names: Sequence[str] | None) -> Raw:
    if not names:
        raise DataError("it is empty")
    return Raw(dict.fromkeys(names, pa.array([], pa.string())), spelled=True)


def without_empty_rows(columns: Sequence[pa.Array]) -> Sequence[pa.Array]:
    if len(columns) == 1:
        return columns  # here an empty row is a blank value
    empty = pa.scalar(True)
    for column in columns:
        empty = pc.and_(empty, pc.equal(pc.utf8_trim_whitespace(column), ""))
        if not pc.any(empty).as_py():
            return columns
    return [column.filter(pc.invert(empty)) for column in columns]
