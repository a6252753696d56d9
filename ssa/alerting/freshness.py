"""How long a feed may be silent before its data counts as missing."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import date, datetime, timedelta
from itertools import pairwise

from ssa.policy import POLICY
from ssa.profiling.batches import DayPartition
from ssa.profiling.windows import LONGEST_DAYS, Grain


def last_arrival(partitions: Sequence[DayPartition]) -> datetime | None:
    """When the newest rows were read. Late rows and corrections of earlier days do not make a feed fresh.

    A file with no times may be filed under an earlier day than it tells of, so each of those counts.
    """
    newest = max((partition.day for partition in partitions if partition.dated), default=None)
    return max((p.read_at for p in partitions if p.day == newest or not p.dated), default=None)


def patience(partitions: Sequence[DayPartition], grain: Grain) -> timedelta:
    """The feed's delivery cadence, up to a month, and some grace.

    The cadence is the second longest recent gap between deliveries: weekends count, one outage does not.
    """
    files: dict[str, list[date]] = defaultdict(list)
    largest = {p.file: p.rows for p in sorted(partitions, key=lambda p: p.rows)}
    for partition in partitions:
        if partition.rows >= POLICY.small_share * largest[partition.file]:  # a few late rows cover no day
            files[partition.file].append(partition.day)
    month, ends = LONGEST_DAYS["monthly"], sorted({max(days) for days in files.values()})
    gaps = sorted((later - earlier).days for earlier, later in pairwise(ends[-month:]))
    spans = [(max(days) - min(days)).days + 1 for days in files.values() if max(days) == ends[-1]]
    unknown = len(ends) == 1 and not partitions[0].dated  # one file, which may hold a day or a month
    usual = max([month if unknown else LONGEST_DAYS[grain], *gaps[-2:][:1], *spans])
    return timedelta(min(usual, month), hours=POLICY.grace_hours)
