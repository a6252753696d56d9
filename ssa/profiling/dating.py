"""Find the rows whose dates cannot be right, and give them a place in time that can."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import date, timedelta

from ssa.policy import POLICY
from ssa.profiling.batches import DayPartition
from ssa.profiling.windows import LONGEST_DAYS

EPOCH_YEAR = 1970
"""Systems write a time that they lack as zero, which falls in this year or an earlier one."""
_DAY, _MONTH = timedelta(1), timedelta(LONGEST_DAYS["monthly"])
_WRONG_YEAR = timedelta(365) - _MONTH


def placed(partitions: Sequence[DayPartition]) -> list[DayPartition]:
    """The same partitions. A misdated one is `filed` under the newest plausible day when it was read."""
    misdated = set(filter(_is_impossible, partitions))
    strays = _strays({partition.day for partition in partitions if partition not in misdated})
    # A feed may resume after a year, and its rows then agree with the clock.
    misdated |= {p for p in partitions if p.day in strays and abs(p.day - p.read_at.date()) > _MONTH}
    if not misdated:
        return list(partitions)
    sound = [partition for partition in partitions if partition.rows and partition not in misdated]

    def filed(partition: DayPartition) -> DayPartition:
        known = (other.day for other in sound if other.read_at <= partition.read_at)
        return replace(partition, filed=max(known, default=partition.read_at.date()))

    return [filed(partition) if partition in misdated else partition for partition in partitions]


def _is_impossible(partition: DayPartition) -> bool:
    """Time zones are up to a day ahead of UTC, and a file may be named for the month that it serves."""
    ahead = partition.day - partition.read_at.date()
    return partition.day.year <= EPOCH_YEAR or ahead > (_DAY if partition.dated else _MONTH)


def _strays(days: set[date]) -> set[date]:
    """A day or two, most of a year from all the others, where those show a feed of closer days."""
    runs: list[list[date]] = []
    for day in sorted(days):
        if not runs or day - runs[-1][-1] > _WRONG_YEAR:
            runs.append([])
        runs[-1].append(day)
    short = [run for run in runs if len(run) < POLICY.min_comparable_days]
    return {day for run in short for day in run} if len(short) < len(runs) else set()
