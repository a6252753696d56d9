from dataclasses import replace
from datetime import date

import pytest

from ssa.profiling.batches import DayPartition, timeline


def part(day, rows=100, file="a.csv", dated=True, **fields):
    return DayPartition(
        file, f"digest of {file}", date.fromisoformat(f"2026-{day}"), rows, dated, "", **fields
    )


def batches(*partitions):
    return {batch.name.removeprefix("2026-"): batch for batch in timeline(partitions, min_rows=100)}


def test_each_month_follows_its_days_whatever_the_order_of_arrival():
    assert list(batches(part("04-01"), part("03-31"), part("03-02"))) == [
        "03-02",
        "03-31",
        "03",
        "04-01",
        "04",
    ]


def test_files_with_no_time_column_are_batches_in_their_order_of_arrival():
    by_name = batches(*(part("03-31", 10, file, dated=False) for file in ["b.csv", "a.csv"]))
    assert [(name, batch.cadence, batch.judged_rows) for name, batch in by_name.items()] == [
        ("b.csv", "file", 10),
        ("a.csv", "file", 10),
        ("03", "monthly", 20),
    ]


def test_small_days_are_pooled_until_they_have_enough_rows_and_months_never_are():
    by_name = batches(part("03-30", 40), part("03-31", 30), part("04-01", 30), part("04-02", 5))
    assert {name: (batch.rows, batch.judged_rows, batch.day.day) for name, batch in by_name.items()} == {
        "03-30": (40, 40, 30),
        "03-31": (30, 70, 31),
        "03": (70, 70, 31),
        "04-01": (30, 100, 1),
        "04-02": (5, 5, 2),
        "04": (35, 35, 2),
    }


def test_a_day_adds_up_its_files():
    assert batches(part("03-01", 100), part("03-01", 50, "b.csv"))["03-01"].rows == 150


def test_an_empty_file_makes_no_month():
    assert list(batches(part("03-01", 0, dated=False))) == ["a.csv"]


@pytest.mark.parametrize(
    ("change", "same"),
    [
        ({"file": "renamed.csv"}, True),
        ({"expired": True}, True),
        ({"digest": "other bytes"}, False),
        ({"content": "other counts"}, False),
        ({"mended": "other scores"}, False),
    ],
)
def test_evidence_changes_with_the_rows_and_not_with_their_order(change, same):
    first, second = part("03-01"), part("03-01", file="b.csv")
    before, after = batches(first, second), batches(second, replace(first, **change))
    assert (before["03-01"].evidence == after["03-01"].evidence) == same


@pytest.mark.parametrize(
    ("partitions", "expired"),
    [
        ([part("03-01", expired=True), part("03-01", 0)], True),
        ([part("03-01", expired=True), part("03-01")], False),
        ([part("03-01", 0, expired=True)], False),
    ],
)
def test_a_batch_expires_with_the_last_of_its_rows(partitions, expired):
    assert batches(*partitions)["03-01"].expired == expired
