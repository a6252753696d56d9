"""The feed's own health: each batch against the ones before it, from counts and digests alone.

What is usual comes from the feed itself, since training tells nothing of how rows are delivered. A fault
must concern `min_rows` rows: a handful more or less on a small feed is nobody's incident.
"""

import hashlib
import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from functools import cached_property
from itertools import pairwise
from statistics import median
from typing import ClassVar, Literal

from ssa.policy import POLICY
from ssa.profiling.batches import Batch, Cadence, DayPartition
from ssa.profiling.windows import Window

ROWS, DUPLICATES, STALE, DATES = "(rows)", "(duplicates)", "(stale rows)", "(dates)"
"""They stand where a feed alert names its variable."""
WEEK = 7
RECENT = 2 * POLICY.min_days
"""The batches that set what is usual: four of each weekday, so that one holiday does not."""
_MAD_TO_SD = 1.4826


@dataclass(frozen=True)
class Fault:
    """Something wrong with how a batch's rows were delivered."""

    kind: ClassVar[str]
    subject: ClassVar[str]
    severity: Literal["warning", "critical"]
    rows: int
    """Those that it affects, or that are lacking."""


@dataclass(frozen=True)
class FewRows(Fault):
    """Far fewer than is `usual` for that kind of day."""

    kind, subject = "few_rows", ROWS
    usual: int


@dataclass(frozen=True)
class ManyRows(Fault):
    """Far more than is `usual` for that kind of day."""

    kind, subject = "many_rows", ROWS
    usual: int


@dataclass(frozen=True)
class Gap(Fault):
    """The days from `first` to `last`, just before the batch, have no rows."""

    kind, subject = "gap", ROWS
    first: date
    last: date


@dataclass(frozen=True)
class Duplicates(Fault):
    """A far larger `share` of rows copy another row of their delivery than the most that is `usual`."""

    kind, subject = "duplicates", DUPLICATES
    share: float
    usual: float


@dataclass(frozen=True)
class Stale(Fault):
    """The rows of the `original` batch have come again under a new date."""

    kind, subject = "stale", STALE
    original: str


@dataclass(frozen=True)
class ImpossibleDates(Fault):
    """Rows of a file are dated after it was read, or else long before or after the rest of the feed."""

    kind, subject = "impossible_dates", DATES
    future: bool


@dataclass(frozen=True)
class CheckedBatch(Batch):
    """A batch, with the faults of its feed."""

    faults: tuple[Fault, ...] = ()
    arriving: bool = False
    """More of its rows may yet come, so it cannot be said to have too few, or enough."""

    @cached_property
    def evidence(self) -> str:
        """Late rows of other batches can change its faults, and it is then judged again."""
        if not self.faults:
            return super().evidence
        return hashlib.sha256(repr([super().evidence, self.day, self.faults]).encode()).hexdigest()[:16]


@dataclass(frozen=True, eq=False)
class _Period:
    """A day's, month's or file's own rows, under whichever baselines."""

    name: str
    window: Window
    partitions: Sequence[DayPartition]

    @cached_property
    def rows(self) -> int:
        return sum(partition.rows for partition in self.partitions)

    @cached_property
    def duplicated(self) -> float:
        return sum(p.rows * (p.duplicated or 0) for p in self.partitions) / max(self.rows, 1)

    @property
    def measured(self) -> bool:
        """Whether a version that looks for these faults read any of it."""
        return any(partition.duplicated is not None for partition in self.partitions)

    @property
    def deliveries(self) -> int:
        return len({partition.file for partition in self.partitions})

    @property
    def end(self) -> datetime:
        return datetime.combine(self.window.end, time(), UTC)


def check(batches: Sequence[Batch], cadence: Cadence, now: datetime) -> list[CheckedBatch]:
    """The same batches, which may be of several baselines. Days or months are checked as `cadence` says.

    `now` is in the monitor's time zone.
    """
    faults: dict[str, list[Fault]] = defaultdict(list)
    arriving: set[str] = set()
    for periods in _periods(batches, cadence), _periods(batches, "file"):
        arriving |= {
            period.name
            for period, recent in _with_recent(periods)
            if _is_arriving(period, recent, now, newest=period is periods[-1])
        }
        for period, fault in [*_of_rows(periods), *_duplicates(periods), *_stale(periods)]:
            waits = isinstance(fault, FewRows) and period.name in arriving
            if period.measured and fault.rows >= POLICY.min_rows and not waits:
                faults[period.name].append(fault)
    # A day under two baselines has its faults once, under the later.
    latest = {batch.name: batch for batch in batches}
    checked = []
    for batch in batches:
        found = faults[batch.name] if latest[batch.name] is batch else []
        found = [_impossible_dates(batch)] if batch.misdated else found
        facts = batch.name, batch.cadence, batch.window, batch.rows, batch.partitions
        checked.append(CheckedBatch(*facts, tuple(found), batch.name in arriving))
    return checked


def _periods(batches: Sequence[Batch], cadence: Cadence) -> list[_Period]:
    """In order of time. Months count only rows that have times, since files are checked by themselves."""
    own: dict[tuple[Window, str], list[DayPartition]] = defaultdict(list)
    for batch in (batch for batch in batches if batch.cadence == cadence and not batch.misdated):
        for partition in batch.partitions:
            if partition.day in batch.window and partition.dated == (cadence != "file"):
                own[batch.window, batch.name].append(partition)
    periods = [_Period(name, window, partitions) for (window, name), partitions in own.items()]
    return sorted(periods, key=lambda period: period.window.start)


def _with_recent(periods: Sequence[_Period]) -> Iterator[tuple[_Period, Sequence[_Period]]]:
    """Those that have enough before them to say what is usual."""
    return ((period, periods[max(i - RECENT, 0) : i]) for i, period in enumerate(periods[WEEK:], WEEK))


def _is_arriving(period: _Period, recent: Sequence[_Period], now: datetime, *, newest: bool) -> bool:
    """It has had fewer deliveries than usual, or has not ended and its last rows usually come later."""
    if newest and period.deliveries < median(earlier.deliveries for earlier in recent):
        return True
    if period.window.end <= now.date():
        return False
    lags = sorted(max(p.read_at for p in earlier.partitions) - earlier.end for earlier in recent)
    return now - period.end < lags[len(lags) // 2] - timedelta(hours=POLICY.grace_hours)


def _of_rows(periods: Sequence[_Period]) -> Iterator[tuple[_Period, Fault]]:
    for period, recent in _with_recent(periods):
        yield from ((period, fault) for fault in (_volume(period, recent), _gap(period, recent)) if fault)


def _volume(period: _Period, recent: Sequence[_Period]) -> Fault | None:
    """Against both the same weekday and all workdays, or all weekends: whichever is nearer."""
    days, day = [earlier.window.start for earlier in recent], period.window.start
    if days[-1] == day and days[-2] == day:  # files that share a day may be cut to any size
        return None
    alike = same = list(recent)
    if (days[-1] - days[0]).days < WEEK * (len(days) - 1):
        alike = [p for p in recent if (p.window.start.weekday() < 5) == (day.weekday() < 5)]
        same = [p for p in alike if p.window.start.weekday() == day.weekday()]
    if not same:
        return None
    low, high = sorted(median(p.rows for p in periods) for periods in (alike, same))
    usual = round(min(max(period.rows, low), high))
    ratio = max(period.rows, usual, 1) / max(min(period.rows, usual), 1)
    if ratio <= POLICY.volume_ratio or usual < POLICY.min_daily_rows:  # stray rows are no feed yet
        return None
    spread = max(_spread([math.log(max(p.rows, 1)) for p in alike]), 1 / math.sqrt(max(usual, 1)))
    if math.log(ratio / POLICY.volume_ratio) <= POLICY.sure * spread:
        return None
    kind = FewRows if period.rows < usual else ManyRows
    return kind(
        "critical" if ratio >= POLICY.blatantly_rescaled else "warning", abs(period.rows - usual), usual
    )


def _gap(period: _Period, recent: Sequence[_Period]) -> Gap | None:
    days = [earlier.window.start for earlier in recent]
    step = (period.window.start - days[-1]).days
    if step <= 1 or step <= _longest_rest(days):
        return None
    daily_rows = (
        median(earlier.rows for earlier in recent) * (len(days) - 1) / max((days[-1] - days[0]).days, 1)
    )
    first, last = recent[-1].window.end, period.window.start - timedelta(1)
    return Gap("warning", round(daily_rows * ((last - first).days + 1)), first, last)


def _longest_rest(days: Sequence[date]) -> int:
    """The longest ordinary step from one of these days to the next.

    Among enough steps the very longest is an outage. A feed that rests at all may rest longer for a holiday.
    """
    steps = sorted((later - earlier).days for earlier, later in pairwise(days))
    usual = steps[-2 if len(steps) >= POLICY.min_days else -1]
    return math.ceil(usual * (1 + POLICY.large_share)) if usual > 1 else 1


def _duplicates(periods: Sequence[_Period]) -> Iterator[tuple[_Period, Duplicates]]:
    """Some feeds always have equal rows, in bursts: the rooms of one booking. So the highest share is usual.

    A fault is left out of those shares, and does not become usual by lasting.
    """
    shares: list[float] = []
    for period in (period for period in periods if period.measured):
        usual, rows = max(shares[-RECENT:], default=0), round(period.duplicated * period.rows)
        unusual = period.duplicated > POLICY.noise_multiple * usual + POLICY.small_share
        if len(shares) >= WEEK and unusual and rows >= POLICY.min_rows:
            yield period, Duplicates("warning", rows, period.duplicated, usual)
        else:
            shares.append(period.duplicated)


def _stale(periods: Sequence[_Period]) -> Iterator[tuple[_Period, Stale]]:
    """Most of a period's rows have just the counts of an earlier one's, when new values were due.

    Values may honestly stand still for as long as they have before, as over a weekend.
    """
    first_in: dict[str, str] = {}
    changes: list[date] = []
    for period in periods:
        large = [p for p in period.partitions if p.rows >= POLICY.min_rows]
        copies = [p for p in large if first_in.setdefault(p.content, period.name) != period.name]
        rows, day = sum(partition.rows for partition in copies), period.window.start
        if 2 * rows <= period.rows:
            changes.append(day)
        elif len(changes) >= WEEK and (day - changes[-1]).days >= _longest_rest(changes[-RECENT:]):
            yield period, Stale("critical", rows, first_in[copies[0].content])


def _impossible_dates(batch: Batch) -> ImpossibleDates:
    """Critical if they are enough for a batch of their own."""
    future = all(partition.day > partition.read_at.date() for partition in batch.partitions)
    return ImpossibleDates("critical" if batch.rows >= POLICY.min_rows else "warning", batch.rows, future)


def _spread(values: Sequence[float]) -> float:
    """A standard deviation from the median absolute deviation, which earlier faults hardly move."""
    centre = median(values)
    return _MAD_TO_SD * median(abs(value - centre) for value in values)
