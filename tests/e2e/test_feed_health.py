"""The feed's own health: its volume, gaps, duplicates, stale rows and dates."""

import shutil
from datetime import UTC, date, datetime, timedelta

import pandas as pd
import pytest

from tests.loans import drifted, loans
from tests.project import Project

ROWS = 2000
MONDAY = date(2026, 3, 2)
FEED = "SELECT batch, kind FROM data_findings WHERE variable IS NULL AND feed_fault ORDER BY ALL"


def day(number, rows=None, make=loans, seed=None):
    """Day 0 is a Monday, and weekends have a tenth of the rows."""
    rows = rows or (ROWS if number % 7 < 5 else ROWS // 10)
    frame = make(rows, number if seed is None else seed, str(MONDAY + timedelta(number)))
    return frame.assign(ref=[f"{number}-{row}" for row in range(rows)])


@pytest.fixture(scope="module")
def nine_days(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("feed")).start(time="at", id="ref")
    for number in range(9):
        project.deliver(f"{number}.csv", day(number))
    project.run()
    assert (set(project.statuses().values()), project.alerts()) == ({"ok"}, [])
    return project.folder


@pytest.fixture
def feed(nine_days, tmp_path):
    return Project(shutil.copytree(nine_days, tmp_path / "feed"))


@pytest.mark.parametrize(
    ("rows", "kind", "status", "words"),
    [
        (day(9, 110), "few_rows", "critical", "2026-03-11: 110, where about 2,000 are usual"),
        (day(9, 20), "few_rows", "critical", "2026-03-11: 20, where"),
        (day(9, 3 * ROWS), "many_rows", "warning", "6,000, where about 2,000"),
        (pd.concat([day(9)] * 3), "duplicates", "warning", "67% of the rows"),
        (day(9, seed=8), "stale", "critical", "have just the values of 2026-03-10"),
        (day(17), "gap", "warning", "the 8 days from 2026-03-11 to 2026-03-18"),
    ],
    ids=["110 rows", "too few to test", "tripled", "three copies", "yesterday's rows", "gap"],
)
def test_a_fault_of_the_feed_sets_the_status_and_alerts_until_a_sound_day(feed, rows, kind, status, words):
    feed.deliver("9.csv", rows)
    [batch] = feed.run()["batches"]
    assert (batch["status"], feed.rows(FEED)) == (status, [(batch["batch"], kind)])
    [(*alert, message)] = feed.alerts("kind", "severity", "state", "message")
    assert alert == ["feed", status, "open"]
    assert words in message
    assert words in batch["summary"]
    feed.deliver("10.csv", day(18 if kind == "gap" else 10))
    assert [batch["status"] for batch in feed.run()["batches"]] == ["ok"]
    assert feed.alerts("state") == [("resolved",)]


def test_late_rows_withdraw_a_gap_and_a_short_day_as_if_they_had_come_in_time(feed):
    feed.deliver("10.csv", day(10)[:110])
    feed.run()
    assert feed.rows(FEED) == [("2026-03-12", "few_rows"), ("2026-03-12", "gap")]
    feed.deliver("late.csv", pd.concat([day(9), day(10)]))
    feed.run()
    assert (feed.rows(FEED), set(feed.statuses().values())) == ([], {"ok"})
    assert feed.alerts("resolution") == [("The data no longer shows it.",)]


def test_a_day_that_is_still_arriving_ends_no_alert_of_too_few_rows(feed, wait):
    wait(days=(MONDAY + timedelta(10) - datetime.now(UTC).date()).days)
    feed.deliver("9.csv", pd.concat([day(9, 110), day(10, 150)]))
    feed.run()
    assert (feed.rows(FEED), feed.alerts()) == ([("2026-03-11", "few_rows")], [("feed", "(rows)", "open")])


def test_a_backfill_ends_as_daily_runs_do(feed, project):
    for number, rows in enumerate([day(9, 110), day(10), day(11, seed=10), day(21), day(22, 7000)], 9):
        feed.deliver(f"{number}.csv", rows)
        feed.run()
    shutil.copytree(feed.folder / "incoming", project.folder / "incoming", dirs_exist_ok=True)
    project.start(time="at", id="ref").run()
    tables = ["batches", "data_findings", "reports", "alerts"]
    assert project.results({"notified"}, tables) == feed.results({"notified"}, tables)
    assert [kind for _, kind in feed.rows(FEED)] == ["few_rows", "stale", "gap", "many_rows"]


def test_a_month_is_measured_with_its_short_day_and_without_its_stale_one(feed):
    feed.deliver("9.csv", pd.concat([day(9, 110), day(10, seed=8)]))
    feed.run()
    feed.ssa("evaluate")
    assert feed.rows("SELECT labelled FROM evaluations WHERE batch = '2026-03'") == [(7 * ROWS + 400 + 110,)]


@pytest.mark.parametrize("time", ["at", None])
@pytest.mark.parametrize("year", [2027, date.today().year + 1])
def test_a_file_that_is_dated_next_year_does_not_silence_the_days_after_it(project, hook, time, year):
    project.start(time=time, notify={"env": "PAGER", "severity": "critical"})
    for number in range(3):
        project.deliver(f"2026-03-0{number + 2}.csv", day(number, 300))
    project.deliver(f"{year}-03-05.csv", loans(300, 3, f"{year}-03-05"))
    project.run()
    assert project.rows(FEED) == [(f"incoming/{year}-03-05.csv", "impossible_dates")]
    assert "Impossible dates" in hook.got[0][2]
    for number in 4, 5, 6:
        project.deliver(f"2026-03-0{number + 2}.csv", day(number, 300, drifted))
        project.run()
    assert project.rows("SELECT day, status FROM latest_status") == [("2026-03-08", "critical")]
    assert {("drift", "debt", "open"), ("feed", "(dates)", "resolved")} <= set(project.alerts())
    assert "debt" in hook.got[1][2]


@pytest.mark.parametrize(
    ("stamp", "zone"),
    [
        ("9999-12-31", "UTC"),
        ("9999-12-31T23:59:59Z", "Asia/Tokyo"),
        ("2062-03-02", "UTC"),
        ("1970-01-01", "UTC"),
        ("0001-01-01T00:00:00Z", "America/New_York"),
    ],
)
def test_a_row_with_an_impossible_date_is_a_finding_and_is_kept_until_it_is_mended(project, stamp, zone):
    rows = day(0, 300)
    unique = {"type": "expect_column_values_to_be_unique", "kwargs": {"column": "debt", "mostly": 0.5}}
    project.start(time="at", id="ref", timezone=zone, outcomes={"horizon": 30}, expectations=[unique])
    project.deliver("2026-03-02.csv", rows.assign(at=[stamp, *rows["at"][1:]]))
    project.run("--cadence", "monthly")
    assert project.rows("SELECT batch, rows, status FROM batches ORDER BY 1") == [
        ("2026-03", 299, "ok"),
        ("2026-03-02", 299, "ok"),
        ("incoming/2026-03-02.csv", 1, "warning"),
    ]
    assert project.alerts() == [("feed", "(dates)", "open")]
    project.ssa("run", project.folder / "incoming/2026-03-02.csv", "--fail-on", "warning", status=3)
    assert stamp[:7] not in repr(project.results())
    project.deliver("2026-03-03.csv", day(1, 300, drifted))
    project.run()
    project.ssa("evaluate")
    assert project.rows("SELECT batch, status FROM latest_status") == [("2026-03-03", "critical")]
    project.deliver("2026-03-02.csv", rows)
    assert project.run()["files"][0]["corrected"] == 1
    assert project.rows("SELECT batch, rows FROM batches WHERE cadence <> 'monthly' ORDER BY 1") == [
        ("2026-03-02", 300),
        ("2026-03-03", 300),
    ]
