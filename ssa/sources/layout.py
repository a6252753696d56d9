"""Find the table among the first rows of a text file or a sheet."""

import csv
import io
import logging
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice, pairwise
from pathlib import Path

from ssa.errors import DataError
from ssa.sources import header, values

SAMPLE_ROWS = 500
Rows = Sequence[Sequence[str]]
_FIGURE = re.compile(r"[-+]?[.,]?\d")
_NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?")
_NO_UNIT = re.compile(r"-*|\(.*\)|\[.*\]")
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Layout:
    """A delimited file's dialect and header."""

    delimiter: str
    names: list[str]
    lines: int
    """Lines above the first record."""
    has_rows: bool
    decimal: str | None


def sniff(path: Path, head: str, wanted: Sequence[str] | None) -> Layout | None:
    """The layout of a delimited file, from the text that it starts with."""
    delimiter = max(",;\t|", key=lambda candidate: _regularity(head, candidate))
    reader = csv.reader(io.StringIO(head, newline=""), delimiter=delimiter)
    numbered = [(row, reader.line_num) for row in islice(reader, SAMPLE_ROWS)]
    rows = [row for row, _ in numbered]
    top = header_row(rows, wanted)
    if top is None:
        return None
    first = first_record(path, rows, top, wanted)
    decimal = values.decimal_mark("\n".join(cell.strip() for row in rows[first:] for cell in row))
    return Layout(delimiter, rows[top], numbered[first - 1][1], any(rows[first:]), decimal)


def header_row(rows: Rows, wanted: Sequence[str] | None) -> int | None:
    """The row that names the most wanted columns; else the first that is too full to be a title."""
    rows = rows[: 50 + next((i for i, row in enumerate(rows) if "".join(row).strip()), 0)]
    names = {header.plain(name) for name in wanted or ()}
    hits = [len(names.intersection(map(header.plain, row))) for row in rows] if names else []
    if any(hits):
        return hits.index(max(hits))
    filled = [sum(bool(cell.strip()) for cell in row) for row in rows]
    return next((i for i, count in enumerate(filled) if count and count >= 0.6 * max(filled)), None)


def first_record(path: Path, rows: Rows, top: int, wanted: Sequence[str] | None) -> int:
    """Where the records start, under the header at `top`."""
    if wanted is None and _is_record(rows[top], rows[top + 1 :]):
        raise DataError("its first row holds values, not names; add a header row")
    if len(rows) > top + 2 and _is_units(rows[top + 1], rows[top + 2 : top + 50]):
        log.warning("%s: the row under the header is taken for units, and skipped", path)
        return top + 2
    return top + 1


def _columns(row: Sequence[str], body: Rows) -> list[tuple[str, set[str]]]:
    """Each cell of a row, with the cells below it. A repeat of the row, as in joined files, is left out."""
    below = [other for other in body if len(other) == len(row) and other[1:] != row[1:]]
    return [(cell.strip(), {other[i].strip() for other in below}) for i, cell in enumerate(row)]


def _all_like(pattern: re.Pattern[str], cells: set[str]) -> bool:
    filled = [cell for cell in cells if cell.lower() not in values.NUMBER_BLANKS]
    return bool(filled) and all(map(pattern.match, filled))


def _is_units(row: Sequence[str], body: Rows) -> bool:
    """Whether a row has a unit or a dash over a column of figures, and no cell that could be a value."""
    filled = [(cell, below) for cell, below in _columns(row, body) if cell]
    for cell, below in filled:
        word = cell.lower().lstrip("+-")
        unit = not _FIGURE.match(cell) and word not in {*values.NUMBER_BLANKS, "inf", "infinity"}
        if cell in below or not (_NO_UNIT.fullmatch(cell) or (unit and _all_like(_FIGURE, below))):
            return False
    return any(_all_like(_FIGURE, below) for _, below in filled)


def _is_record(row: Sequence[str], body: Rows) -> bool:
    """Whether most of a row's cells come again in their own columns, or its numbers are like theirs."""
    columns = _columns(row, body)
    integers = [int(cell) for cell, _ in columns if cell.isdecimal()]
    if len(integers) > max(len(row) - 2, 1) and all(b == a + 1 for a, b in pairwise(integers)):
        return False  # years, or the names of a frame that was given none
    if sum(bool(cell) and cell in below for cell, below in columns) > len(row) / 2:
        return row != ["0"]
    figures = [(cell, below) for cell, below in columns if cell and _all_like(_FIGURE, below)]
    numeric = [(_numbers({cell}), _numbers(below)) for cell, below in figures]
    numeric = [(top, below) for top, below in numeric if below]
    if not all(top for top, _ in numeric):
        return False  # a word over numbers is a name
    return sum(min(below) <= top <= max(below) for (top,), below in numeric) > len(numeric) / 2


def _numbers(cells: set[str]) -> list[float]:
    return [float(cell.replace(",", ".")) for cell in cells if _NUMBER.fullmatch(cell)]


def _regularity(head: str, delimiter: str) -> tuple[int, int]:
    """How many lines the delimiter cuts into the same number of cells, and that number."""
    if delimiter not in head:
        return 0, 0
    rows = islice(csv.reader(io.StringIO(head, newline=""), delimiter=delimiter), 50)
    widths = Counter(len(row) for row in rows if any(row))
    width, lines = max(widths.items(), key=lambda item: item[::-1], default=(0, 0))
    return (lines, width) if width > 1 else (0, 0)
