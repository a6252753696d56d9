"""Find a file's header, and the baseline's columns in it."""

import csv
import io
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice

from ssa.core.text import listing
from ssa.errors import DataError, suggestion
from ssa.sources import values

SAMPLE_ROWS = 500


@dataclass(frozen=True)
class Layout:
    delimiter: str
    names: list[str]
    lines: int
    """Lines up to and including the header."""
    has_rows: bool
    decimal: str | None


class IfPresent(str):
    """The name of a wanted column that a table may lack."""


def plain(name: str) -> str:
    """A column name without the letter case, spacing and punctuation that vary from file to file."""
    return re.sub(r"[\s_.\ufeff-]+", "", name).casefold()


def match(present: Sequence[str], wanted: Sequence[str] | None, *, optional: bool = False) -> dict[str, int]:
    """Where each wanted column is. An exact name wins over one that is merely spelled alike."""
    present = [name if name.strip() else f"Unnamed: {i}" for i, name in enumerate(present)]
    if wanted is None and not present:
        raise DataError("it has no columns")
    names = set(wanted or present)
    exact: dict[str, list[int]] = defaultdict(list)
    alike: dict[str, list[int]] = defaultdict(list)
    for i, name in enumerate(present):
        (exact[name] if name in names else alike[plain(name)]).append(i)
    found = {name: exact[name] or alike[plain(name)] for name in wanted or present}
    for name, places in found.items():
        if len(places) > 1:
            raise DataError(f"it has {len(places)} columns named {name!r}; keep one", name)
    missing = [name for name, places in found.items() if not places and not isinstance(name, IfPresent)]
    if missing and not optional:
        spare = [
            present[i] for name, places in alike.items() for i in places if name not in map(plain, names)
        ]
        if len(missing) == 1:
            raise DataError(f"column {missing[0]!r} is missing.{suggestion(missing[0], spare)}", missing[0])
        has = f" It has {listing([repr(name[:40]) for name in spare], 3)}." if spare else ""
        raise DataError(f"columns {listing([repr(name) for name in missing])} are missing.{has}")
    return {name: places[0] for name, places in found.items() if places}


def header_row(rows: Sequence[Sequence[str]], wanted: Sequence[str] | None) -> int | None:
    """The row that names the most wanted columns; else the first that is too full to be a title."""
    rows = rows[:50]
    names = {plain(name) for name in wanted or ()}
    hits = [len(names.intersection(map(plain, row))) for row in rows] if names else []
    if any(hits):
        return hits.index(max(hits))
    filled = [sum(bool(cell.strip()) for cell in row) for row in rows]
    return next((i for i, count in enumerate(filled) if count and count >= 0.6 * max(filled)), None)


def sniff(head: str, wanted: Sequence[str] | None) -> Layout:
    """The layout of a delimited file, from the text that it starts with."""
    delimiter = max(",;\t|", key=lambda candidate: _regularity(head, candidate))
    reader = csv.reader(io.StringIO(head, newline=""), delimiter=delimiter)
    numbered = [(row, reader.line_num) for row in islice(reader, SAMPLE_ROWS)]
    rows = [row for row, _ in numbered]
    top = header_row(rows, wanted)
    if top is None:
        return Layout(delimiter, [], 0, False, None)
    body = rows[top + 1 :]
    if wanted is None and _is_record(rows[top], body):
        raise DataError("its first row holds values, not names; add a header row")
    decimal = values.decimal_mark("\n".join(cell.strip() for row in body for cell in row))
    return Layout(delimiter, rows[top], numbered[top][1], any(body), decimal)


def _is_record(row: Sequence[str], body: Sequence[Sequence[str]]) -> bool:
    """Whether most of a row's cells come again in their own columns, as names do not."""
    if list(row) == [str(i) for i in range(len(row))]:  # the names of a frame that was given none
        return False
    others = [other for other in body if len(other) == len(row) and other[1:] != row[1:]]
    again = [cell.strip() and any(other[i] == cell for other in others) for i, cell in enumerate(row)]
    return sum(map(bool, again)) > len(row) / 2


def _regularity(head: str, delimiter: str) -> tuple[int, int]:
    """How many lines the delimiter cuts into the same number of cells, and that number."""
    if delimiter not in head:
        return 0, 0
    try:
        rows = islice(csv.reader(io.StringIO(head, newline=""), delimiter=delimiter), 50)
        widths = Counter(len(row) for row in rows if any(row))
    except csv.Error:
        return 0, 0
    width, lines = max(widths.items(), key=lambda item: item[::-1], default=(0, 0))
    return (lines, width) if width > 1 else (0, 0)
