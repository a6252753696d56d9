from dataclasses import replace
from datetime import UTC, date, datetime, time, timedelta

import numpy as np
import pytest

from ssa.drift.feed_health import check
from ssa.profiling.batches import DayPartition, timeline

MONDAY = date(2026, 3, 2)
WEEKS = [2000, 2100, 1900, 2000, 2050, 200, 150] * 4
WORKDAYS = [2000, 2100, 1900, 2000, 2050, 0, 0] * 4


def at(day, hour):
    return datetime.combine(MONDAY + timedelta(day), time(hour), UTC)


def part(day, rows, **others):
    """Read at six on the next morning."""
    facts = {"content": f"{day} {rows}", "duplicated": 0, "read_at": at(day + 1, 6)} | others
    return DayPartition(facts.pop("file", f"{day}.csv"), "", MONDAY + timedelta(day), rows, True, **facts)


def feed(counts):
    return [part(day, rows) for day, rows in enumerate(counts) if rows]


def faults(partitions, now=None, cadence="daily"):
    checked = check(timeline(partitions, 100), cadence, now or at(5000, 0))
    return [((batch.day - MONDAY).days, fault.kind) for batch in checked for fault in batch.faults]


@pytest.mark.parametrize(
    ("counts", "expected"),
    [
        (WEEKS * 2, []),
        ([2000, 2000, 2000, 110], []),  # nothing is usual yet
        ([*WEEKS, 200], [(28, "few_rows")]),  # a weekend's rows on a Monday
        ([*WEEKS[:26], 2000], [(26, "many_rows")]),
        ([*WEEKS, 1200, 3500], []),
        ([2000, 2000, 300, 2000, 2000, 2000, 2000] * 4, []),  # each Wednesday is a half day
        ([24] * 28 + [1, 0, 0, 60], []),  # too few rows to speak of
        ([2] * 14 + [300] * 5, []),  # stray rows before the feed began
        ([*WEEKS, 0, 2000], [(29, "gap")]),
        (WORKDAYS * 2, []),
        ([*WORKDAYS, 0, 2000], []),  # a holiday
        ([*WORKDAYS, *[0] * 8, 2000], [(36, "gap")]),
        ([2000] * 20 + [0] * 8 + [2000, 0, 0, 0, 2000], [(28, "gap"), (32, "gap")]),
        ([2000, *[0] * 6] * 12, []),
        ([2000, *[0] * 6] * 12 + [0] * 7 + [100], [(91, "few_rows"), (91, "gap")]),
    ],
)
def test_volume_and_gaps_allow_for_the_feeds_own_week(counts, expected):
    assert faults(feed(counts)) == expected


def test_a_feed_that_varies_widely_is_given_more_room():
    counts = np.random.default_rng(0).lognormal(7, 0.4, 365).astype(int).tolist()
    assert faults(feed([*counts, 30])) == [(365, "few_rows")]


def test_a_new_level_becomes_the_usual_one():
    days = [day for day, _ in faults(feed([2000] * 28 + [6000] * 40))]
    assert (days[:7], max(days) < 28 + 15) == (list(range(28, 35)), True)


@pytest.mark.parametrize("cadence", ["daily", "monthly"])
def test_rows_that_are_stamped_once_a_month(cadence):
    days = [(date(2027 + month // 12, month % 12 + 1, 1) - MONDAY).days for month in range(15)]
    months = [*(part(day, 2000) for day in days[:12]), part(days[12], 300), part(days[14], 2000)]
    assert faults(months, cadence=cadence) == [(days[12], "few_rows"), (days[14], "gap")]


def test_a_day_that_is_still_arriving_is_short_only_once_it_has_ended():
    so_far = [*feed(WEEKS), part(28, 110, read_at=at(28, 2))]
    assert (faults(so_far, at(28, 23)), faults(so_far, at(29, 0))) == ([], [(28, "few_rows")])


def test_a_day_that_comes_whole_each_morning_is_short_at_once():
    mornings = [part(day, rows, read_at=at(day, 9)) for day, rows in enumerate([*WEEKS, 110])]
    assert faults(mornings, at(28, 9)) == [(28, "few_rows")]


def test_the_newest_day_waits_for_its_usual_deliveries():
    files = [part(day, 500, file=f"{day}-{n}", content=f"{day}-{n}") for day in range(10) for n in range(4)]
    assert (faults(files[:-3]), faults([*files[:-3], part(10, 2000)])) == ([], [(9, "few_rows")])


def test_values_may_stand_still_for_as_long_as_they_usually_do():
    def values(day):
        return str(min(day - max(day % 7 - 4, 0), 25))  # Friday's last the weekend, and then for good

    days = [part(day, 2000, content=values(day)) for day in range(70)]
    assert faults(days) == [(day, "stale") for day in range(29, 70)]


def test_duplicates_are_weighed_against_the_feeds_own():
    days = [
        part(day, 2000, duplicated=share) for day, share in enumerate([0, 0.05, 0.2] * 4 + [0.3] + [0.7] * 40)
    ]
    assert faults(days) == [(day, "duplicates") for day in range(13, 53)]


def test_what_an_older_version_read_sets_what_is_usual_and_has_no_faults():
    old = [replace(partition, duplicated=None) for partition in feed([*WEEKS, 110, 0, 2000])]
    assert faults([*old, part(31, 110)]) == [(31, "few_rows")]


def test_a_day_under_two_baselines_is_one_day():
    before, after = [*feed(WEEKS), part(28, 1900)], [part(28, 100), part(29, 110)]
    checked = check([*timeline(before, 100), *timeline(after, 100)], "daily", at(99, 0))
    assert [batch.name for batch in checked if batch.faults] == ["2026-03-31"]
