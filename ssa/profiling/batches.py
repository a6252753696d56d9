"""Group what the files gave into days, files and months."""

import hashlib
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from functools import cached_property


@dataclass(frozen=True)
class DayPartition:
    """The rows that one file gave to one day. Without a time column, that is the whole file."""

    file: str
    digest: str
    day: date
    rows: int
    dated: bool
    content: str
    """A digest of its counts, which is the same however the rows were saved."""
    mended: str = ""
    """A digest of its detectors' scores, if events in other files have changed those that the model takes."""
    expired: bool = False
    """Whether retention has removed its rows, and left only its counts."""


@dataclass(frozen=True)
class Batch:
    name: str
    cadence: str
    day: date
    """Its last day."""
    rows: int
    pieces: tuple[DayPartition, ...]
    """What is judged: its own pieces, and those of the small days pooled with it."""

    @property
    def judged_rows(self) -> int:
        return sum(piece.rows for piece in self.pieces)

    @property
    def expired(self) -> bool:
        """With no rows left, it cannot be judged again."""
        return self.judged_rows > 0 and all(piece.expired for piece in self.pieces if piece.rows)

    @cached_property
    def evidence(self) -> str:
        """A digest that changes whenever the rows behind this batch do."""
        sources = sorted(f"{piece.day} {piece.digest} {piece.content}{piece.mended}" for piece in self.pieces)
        return hashlib.sha256(repr([self.name, sources]).encode()).hexdigest()[:16]


def timeline(pieces: Sequence[DayPartition], min_rows: int) -> list[Batch]:
    """Every batch in order of time, each month after its days. Files keep their order within a day."""
    found = [*_files(pieces), *_days(pieces, min_rows), *_months(pieces)]
    return sorted(found, key=lambda batch: (month_of(batch.day), batch.cadence == "monthly", batch.day))


def _files(pieces: Sequence[DayPartition]) -> list[Batch]:
    return [Batch(piece.file, "file", piece.day, piece.rows, (piece,)) for piece in pieces if not piece.dated]


def _days(pieces: Sequence[DayPartition], min_rows: int) -> Iterator[Batch]:
    """Small days wait, and are judged with the day that brings their rows up to `min_rows`."""
    waiting: list[DayPartition] = []
    for name, own in _grouped([piece for piece in pieces if piece.dated], date.isoformat):
        waiting += own
        yield Batch(name, "daily", own[0].day, sum(piece.rows for piece in own), tuple(waiting))
        if sum(piece.rows for piece in waiting) >= min_rows:
            waiting = []


def _months(pieces: Sequence[DayPartition]) -> Iterator[Batch]:
    for name, own in _grouped([piece for piece in pieces if piece.rows], month_of):
        last = max(piece.day for piece in own)
        yield Batch(name, "monthly", last, sum(piece.rows for piece in own), tuple(own))


def month_of(day: date) -> str:
    return day.isoformat()[:7]


def _grouped(
    pieces: Sequence[DayPartition], name_of: Callable[[date], str]
) -> list[tuple[str, list[DayPartition]]]:
    groups = defaultdict(list)
    for piece in pieces:
        groups[name_of(piece.day)].append(piece)
    return sorted(groups.items())
