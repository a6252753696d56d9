"""Group the rows that sources delivered into batches: days, months, and files with no time column."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import UTC, date, datetime
from functools import cached_property
from itertools import groupby
from typing import Literal, TypeAlias

from ssa.profiling.windows import Grain, Window

Cadence: TypeAlias = Grain | Literal["file"]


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
    duplicated: float | None = field(default=None, compare=False)
    """The share of its rows, as delivered, that copied another. None if version 0.1.0 read it."""
    read_at: datetime = field(default=datetime.max.replace(tzinfo=UTC), compare=False)
    """When its file was read."""
    filed: date | None = field(default=None, compare=False)
    """If `day` cannot be right, the day that stands in for it."""

    @property
    def batch(self) -> str:
        """The name of its day, or else of its file."""
        return self.day.isoformat() if self.dated and not self.filed else self.file


@dataclass(frozen=True)
class Batch:
    """The rows that get one verdict."""

    name: str
    cadence: Cadence
    window: Window
    """For a file, the day that it is filed under."""
    rows: int
    partitions: tuple[DayPartition, ...]
    """What is judged: its own partitions, and those of the small days pooled with it."""

    @cached_property
    def day(self) -> date:
        """Its last day with rows."""
        return max(partition.filed or partition.day for partition in self.partitions)

    @property
    def first_day(self) -> date:
        return self.partitions[0].filed or self.partitions[0].day

    @property
    def misdated(self) -> bool:
        """Whether it holds those rows of a file that belong to no day or month."""
        return self.partitions[0].filed is not None

    @property
    def judged_rows(self) -> int:
        return _rows(self.partitions)

    @property
    def expired(self) -> bool:
        """With no rows left, it cannot be judged again."""
        return self.judged_rows > 0 and all(p.expired for p in self.partitions if p.rows)

    @cached_property
    def evidence(self) -> str:
        """A digest that changes whenever the rows behind this batch do."""
        sources = sorted(f"{p.day} {p.digest} {p.content}{p.mended}" for p in self.partitions)
        return hashlib.sha256(repr([self.name, sources]).encode()).hexdigest()[:16]


def timeline(partitions: Sequence[DayPartition], min_rows: int) -> list[Batch]:
    """Every batch in order of time, each month after its days. Files keep their order within a day."""
    misdated = _misdated([p for p in partitions if p.filed])
    partitions = [p for p in partitions if not p.filed]
    undated = [p for p in partitions if not p.dated]
    files = [Batch(p.file, "file", Window.containing(p.day, "daily"), p.rows, (p,)) for p in undated]
    days = _pooled([p for p in partitions if p.dated], "daily", min_rows)
    months = _pooled([p for p in partitions if p.rows], "monthly", 0)
    return sorted([*files, *days, *misdated, *months], key=lambda batch: batch.window.end)


def _misdated(partitions: Sequence[DayPartition]) -> Iterator[Batch]:
    """One batch for each file."""
    for file in dict.fromkeys(partition.file for partition in partitions):
        own = tuple(partition for partition in partitions if partition.file == file)
        yield Batch(file, "file", Window.containing(own[0].filed or own[0].day, "daily"), _rows(own), own)


def _pooled(partitions: Sequence[DayPartition], grain: Grain, min_rows: int) -> Iterator[Batch]:
    """Small windows wait, and are judged with the one that brings their rows up to `min_rows`."""
    waiting: list[DayPartition] = []
    in_order = sorted(partitions, key=lambda partition: partition.day)
    for window, group in groupby(in_order, lambda partition: Window.containing(partition.day, grain)):
        members = list(group)
        waiting += members
        yield Batch(window.name, grain, window, _rows(members), tuple(waiting))
        if _rows(waiting) >= min_rows:
            waiting = []


def _rows(partitions: Sequence[DayPartition]) -> int:
    return sum(partition.rows for partition in partitions)
