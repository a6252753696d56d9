from dataclasses import replace
from datetime import date, timedelta

import pytest

from ssa.alerting.freshness import patience
from ssa.profiling.batches import DayPartition


def delivered(files, dated=True):
    start = date(2026, 1, 1)
    return [DayPartition(str(days), "", start + timedelta(n), 1, dated, "") for days in files for n in days]


@pytest.mark.parametrize(
    ("partitions", "grain", "days"),
    [
        ([], "daily", 1),
        (delivered([day] for day in range(40)), "daily", 1),
        (delivered([day] for day in range(40) if not 20 < day < 30), "daily", 1),  # one outage
        (delivered([day] for day in range(40) if day % 7 < 5), "daily", 3),  # weekdays
        (delivered([day] for day in [0, 7, 14, *range(21, 90)]), "daily", 1),  # weekly, long ago
        (delivered(range(day, day + 7) for day in range(0, 40, 7)), "daily", 7),
        (delivered([range(365)]), "daily", 31),
        (delivered([[0]]), "daily", 1),
        (delivered([[0]], dated=False), "daily", 31),  # it may hold a month
        (delivered([[0], [1]], dated=False), "daily", 1),
        (delivered([day] for day in range(40)), "monthly", 31),
    ],
)
def test_patience_is_the_feeds_cadence_and_some_hours_of_grace(partitions, grain, days):
    assert timedelta(days) < patience(partitions, grain) < timedelta(days + 1)


def test_a_late_row_does_not_lengthen_the_wait():
    daily = [replace(partition, rows=100) for partition in delivered([day] for day in range(40))]
    late = replace(daily[-1], day=daily[20].day, rows=1)
    assert patience([*daily, late], "daily") == patience(daily, "daily")
