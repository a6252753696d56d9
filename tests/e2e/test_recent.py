"""Feed faults are judged against the recent batches too, and real daily feeds seldom page."""

import lightgbm
import numpy as np
import pandas as pd
import pytest

import ssa
from benchmarks import feeds
from benchmarks.datasets import TARGET
from benchmarks.histories import HISTORIES
from tests.loans import loans, risk, with_blanks
from tests.project import Project

DAYS = pd.date_range("2026-03-01", periods=30).strftime("%Y-%m-%d")


def blank(share):
    return lambda table: with_blanks(table, "debt", share)


def default(share):
    return lambda table: table.assign(debt=table["debt"].mask(table["noise"] < share, 30.0))


def new_job(share):
    return lambda table: table.assign(job=table["job"].mask(table["noise"] < share, "remote"))


def offset(share):
    return lambda table: table.assign(debt=table["debt"] + 16 * share)


def days(change, shares):
    return [change(share)(loans(600, i, DAYS[i])) for i, share in enumerate(shares)]


def monitor_of(store, **keys):
    tables = {"training": loans(3000, 1001), "holdout": loans(2000, 1002)}
    monitor = ssa.Monitor(name="loans", store=store, model=risk, target="bad", time="at", **tables, **keys)
    monitor.baseline()
    return monitor


def causes(store, change, shares):
    monitor = monitor_of(store)
    monitor.run(pd.concat(days(change, shares)))
    sql = "SELECT cause, status FROM drift WHERE variable = $name ORDER BY batch"
    return monitor.sql(sql, name="job" if change is new_job else "debt")


@pytest.mark.parametrize("change", [blank, default, new_job, offset])
def test_what_crept_in_alerts_but_is_no_feed_fault(tmp_path, change):
    judged = causes(tmp_path, change, 0.015 * 1.12 ** np.arange(29))
    assert "feed" not in set(judged["cause"])
    assert judged["status"].iloc[-1] != "ok"
    assert (judged["cause"].iloc[-1] == "population") == (change in {default, offset})


def test_a_trend_that_starts_like_a_fault_outgrows_that_start(tmp_path):
    judged = causes(tmp_path, blank, [0, 0, *(0.06 * 1.2 ** np.arange(12))])
    assert (judged["cause"].iloc[2], judged["cause"].iloc[-1]) == ("feed", "values")


def test_a_fault_that_comes_and_goes_stays_one(tmp_path):
    assert causes(tmp_path, blank, [0, 0.4] * 5)["cause"][1::2].tolist() == ["feed"] * 5


@pytest.mark.parametrize(
    ("change", "cause"), [(blank, "feed"), (default, "feed"), (new_job, "feed"), (offset, "values")]
)
def test_a_fault_does_not_become_normal_by_lasting(tmp_path, change, cause):
    assert causes(tmp_path, change, [0, 0, 0, *[0.4] * 18])["cause"][3:].tolist() == [cause] * 18


def test_a_fault_that_starts_late_in_a_day_does_not_excuse_itself(tmp_path):
    assert causes(tmp_path, blank, [0, 0, 0, 0.045, 0.08, 0.08])["cause"][4:].tolist() == ["feed"] * 2


def test_a_column_that_empties_is_a_fault_however_slowly_it_came(tmp_path):
    judged = causes(tmp_path, blank, [*(0.03 * 1.25 ** np.arange(16)), 1])
    assert (judged["cause"] == "feed").tolist() == [False] * 16 + [True]


def test_each_slice_is_compared_with_its_own_past_and_the_comparison_is_stored(tmp_path):
    def in_sales(share):
        return lambda t: t.assign(debt=t["debt"].mask((t["job"] == "sales") & (t["noise"] < share)))

    monitor = monitor_of(tmp_path, slices=["job"])
    monitor.run(pd.concat(days(in_sales, [0.03, 0.03, 0.5])))
    [row] = monitor.sql("FROM onsets WHERE symptom = 'blanks' AND level IS NOT NULL").itertuples()
    assert (row.batch, row.level, row.variable, row.abrupt) == (DAYS[2], "sales", "debt", True)
    assert (row.size, row.recent) == (pytest.approx(0.5, abs=0.08), pytest.approx(0.03, abs=0.02))


def test_a_backfill_late_files_and_a_correction_end_like_day_by_day(tmp_path):
    story = days(blank, [0.04, 0.04, 0.07, 0.6, 0.6, 0.6])

    def delivered(name, *runs):
        project = Project(tmp_path / name).start(time="at")
        for files in runs:
            for day, table in files.items():
                project.deliver(f"{day}.csv", table)
            project.run()
        tables = ["batches", "drift", "data_findings", "onsets", "reports"]
        return project.results(tables=tables)

    orderly = delivered("orderly", *({day: table} for day, table in enumerate(story)))
    faults = {row["batch"] for row in orderly["data_findings"] if row["feed_fault"]}
    assert faults == set(DAYS[3:6])
    assert delivered("backfill", dict(enumerate(story))) == orderly
    assert delivered("late", dict(list(enumerate(story))[2:]), {0: story[0], 1: story[1]}) == orderly
    assert (
        delivered("corrected", dict(enumerate(story)) | {1: loans(600, 1, DAYS[1])}, {1: story[1]}) == orderly
    )


def test_the_benchmark_counts_the_pages_that_a_run_a_day_sends(tmp_path, hook):
    monitor = monitor_of(tmp_path, notify=[{"env": "PAGER", "severity": "critical"}])
    paged = []
    for day, table in zip(DAYS, days(blank, [0, 0.6, 0.6, 0, 0.6]), strict=False):
        before = len(hook.got)
        monitor.run(table)
        paged += [day for _, title, _ in hook.got[before:] if "critical" in title.lower()]
    assert feeds.pages(monitor) == paged != []


def test_lending_clubs_few_blanks_are_a_fault_only_while_they_are_new(public_data, tmp_path):
    """`emp_length` has no blanks until February 2010, and about 4% from then on."""
    table = HISTORIES["lending"]()[["day", "grade", "int_rate", "emp_length", "annual_inc", TARGET]]
    inputs, past = list(table)[1:-1], table[table["day"] < "2010"]
    model = lightgbm.LGBMClassifier(n_estimators=20, verbose=-1).fit(past[inputs][::2], past[TARGET][::2])
    keys = {
        "training": past[::2],
        "holdout": past[1::2],
        "target": TARGET,
        "time": "day",
        "slices": ["grade"],
    }
    monitor = ssa.Monitor(name="lending", store=tmp_path, model=model, **keys)
    monitor.baseline()
    monitor.run(table[table["day"].between("2010-01", "2011-04")])
    assert len(monitor.sql("SELECT DISTINCT batch FROM onsets WHERE symptom = 'blanks'")) >= 5
    mending = monitor.sql("SELECT batch FROM reports WHERE next_step LIKE 'Mend%' ORDER BY batch")
    assert mending["batch"].tolist() == ["2010-02-01"]


@pytest.mark.parametrize("name", ["traffic 2016", "Minnesota flights 2013"])
def test_a_real_feed_seldom_pages_and_its_faults_are_caught(public_data, tmp_path, name):
    feed = feeds.FEEDS[name]
    scores = feeds.scores(feed, feeds.replay(feed, tmp_path))
    assert scores["Pages a month"] <= 1
    assert scores["False feed faults"] <= 1
    assert scores["Real faults caught"] == f"{len(feed.faults)} of {len(feed.faults)}"
    assert scores["Loss, `critical`"] > 1.1 * scores["Loss, `ok`"]
