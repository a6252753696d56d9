"""What a year alone brings: silent feeds, failed runs, and rows that have been kept long enough."""

import threading
import time

import numpy as np
import pandas as pd

from ssa.config import Config
from ssa.pipeline import health
from ssa.pipeline.monitoring.workflow import monitor
from ssa.store.bulk import unpacked
from ssa.store.database import Store
from tests.e2e import test_detectors_monitored as detectors
from tests.loans import drifted, loans
from tests.logins import logins

LASTING = ["batches", "drift", "bins", "reports", "alerts", "estimates", "evaluations", "performance"]


def scheduled(project):
    config = Config.load(project.config)
    monitor(config)
    health.note_success(config)
    return project.alerts("kind", "state")


def test_data_that_fails_to_arrive_is_one_alert_until_new_rows_come(project, hook, wait):
    project.start(time="at", notify={"env": "CHAT"}).deliver("1.csv", loans(300, 1, "2026-03-01"))
    assert scheduled(project) == []
    wait(hours=29)
    assert not health.needs_a_run(Config.load(project.config))
    wait(hours=2)
    assert health.needs_a_run(Config.load(project.config))
    project.deliver("again.csv", loans(300, 1, "2026-03-01"))
    project.deliver("none.csv", loans(0, day="2026-03-02"))
    assert scheduled(project) == scheduled(project) == [("missing", "open")]
    assert ["No new rows have arrived" in body for *_, body in hook.got] == [True]
    project.deliver("2.csv", loans(300, 2, "2026-03-03"))
    assert scheduled(project) == [("missing", "resolved")]


def test_under_cron_only_newer_rows_with_plausible_dates_end_a_silence(project, wait):
    project.start(time="at").deliver("2.csv", loans(300, 2, "2026-03-02"))
    project.run()
    wait(hours=31)
    project.deliver("late.csv", loans(300, 1, "2026-03-01"))
    project.deliver("typo.csv", loans(1, 3, "2062-03-03"))
    assert ("missing", "open") in [(alert["kind"], alert["state"]) for alert in project.run()["alerts"]]
    project.deliver("3.csv", loans(300, 3, "2026-03-03"))
    assert ("missing", "resolved") in [(alert["kind"], alert["state"]) for alert in project.run()["alerts"]]


def test_a_silence_that_was_resolved_by_hand_or_is_allowed_stays_quiet(project, wait):
    project.start(schedule={"overdue": 2})
    assert scheduled(project) == []
    wait(hours=3)
    assert scheduled(project) == [("missing", "open")]
    project.ssa("alerts", "--resolve", 1)
    assert scheduled(project) == [("missing", "resolved")]
    project.configure(schedule={"overdue": False}).deliver("a.csv", loans(300))
    scheduled(project)
    wait(days=90)
    assert scheduled(project) == [("missing", "resolved")]


def test_failures_are_one_alert_and_are_told_even_if_the_store_is_what_fails(project, hook):
    config = Config.load(project.start(notify={"env": "PAGER", "severity": "critical"}).config)
    for process in "first", "second":
        health.note_failure(config, f"The process was killed for want of memory: {process}", "crash")
    page = (project.folder / "ssa-data/dashboard/index.html").read_text(encoding="utf-8")
    assert ("A scheduled run failed" in page, "second" in page) == (True, True)
    project.run()
    project.ssa("baseline")
    assert (project.alerts("kind", "state"), len(hook.got)) == ([("failure", "open")], 1)
    health.note_failure(config, "The model has changed", "ModelError")
    assert (scheduled(project), len(hook.got)) == ([("failure", "resolved")] * 2, 3)
    assert hook.got[2][2] == "Alert 2 is over (failure). A later run succeeded."
    (project.folder / "ssa-data/store.duckdb").write_text("not a database" * 1000)
    health.note_failure(config, "third", "OSError")
    assert "third" in hook.got[3][2]


def test_a_scheduled_run_waits_for_a_fresh_file_and_leaves_one_that_is_still_growing(project):
    config, rows = Config.load(project.start().config), loans(300).to_csv(index=False)
    project.deliver("done.csv", loans(300, 1))
    (growing := project.folder / "incoming/growing.csv").write_text(rows[:4000])
    stop = threading.Event()

    def write():
        while not stop.wait(0.2):
            growing.write_text(rows[: 4000 + time.time_ns() % 1000])

    threading.Thread(target=write, daemon=True).start()
    taken = monitor(config, settle=1.5).files
    stop.set()
    assert [entry.file for entry in taken] == ["incoming/done.csv"]


def day_of(number, make=drifted, first_ref=None):
    refs = (number * 1000 if first_ref is None else first_ref) + np.arange(900)
    return make(900, number, f"2026-03-{number:02}").assign(ref=refs)


def row_level(project):
    tables = [
        "reasons",
        "private.reasons",
        "private.outcomes",
        "detector_hits",
        "private.events",
        "private.held_files",
    ]
    with Store.open(project.folder / "ssa-data", project.settings["name"]) as store:
        files = {row["file"] for name in tables for row in store.select(f"SELECT DISTINCT file FROM {name}")}
        files |= {
            row["file"]
            for row in store.select("FROM private.profiles")
            if len(unpacked(store.get(row["bulk"])["sample"][0].as_py()))
        }
    return sorted(files), len(list(project.folder.glob("ssa-data/records/**/*.parquet")))


def live(project, number, rows):
    project.deliver(f"{number}.csv", rows.drop(columns="bad"))
    project.tell(f"{number}.csv", rows[["ref", "bad"]])
    project.run()
    project.ssa("evaluate")


def test_retention_removes_rows_and_keeps_what_was_concluded(project, wait):
    project.start(time="at", id="ref", labels="outcomes/*", slices="job", retention=30)
    project.configure(schedule={"overdue": False})
    live(project, 1, day_of(1))
    wait(days=20)
    live(project, 2, day_of(2))
    before = project.results(tables=LASTING)
    wait(days=20)
    for _ in range(2):
        project.run()
        project.ssa("evaluate")
        assert row_level(project) == (["incoming/2.csv", "outcomes/2.csv"], 1)
        assert project.results(tables=LASTING) == before
    wait(days=20)
    project.run()
    project.configure(alerts={"alpha": 0.02}).run()
    project.ssa("evaluate")
    assert row_level(project) == ([], 0)
    assert project.results(tables=LASTING) == before

    project.deliver("late.csv", loans(40, 9, "2026-03-01").assign(job="office"))
    judged = {batch["batch"]: batch for batch in project.run()["batches"]}
    assert (judged["2026-03-01"]["rows"], judged["2026-03"]["rows"]) == (940, 1840)
    assert "past retention" in judged["2026-03"]["summary"]


def test_an_extract_that_still_holds_expired_days_does_not_count_them_again(project, wait):
    project.start(time="at", id="ref", retention=30).deliver("all.csv", day_of(1))
    project.run()
    wait(days=31)
    project.run()
    project.deliver("all.csv", pd.concat([day_of(1), day_of(2)]))
    assert [(batch["batch"], batch["rows"]) for batch in project.run()["batches"]] == [("2026-03-02", 900)]
    assert row_level(project) == (["incoming/all.csv"], 1)
    project.deliver("all.csv", pd.concat([day_of(1)[3:], day_of(2)]))
    assert project.run()["batches"] == []


def test_an_expired_records_outcome_does_not_pass_to_its_ids_next_scoring(project, wait):
    project.start(time="at", id="ref", labels="outcomes/*", retention=30)
    first = day_of(1, loans, first_ref=0)
    project.deliver("1.csv", first.drop(columns="bad"))
    project.run()
    wait(days=20)
    live(project, 1, first)
    wait(days=5)
    project.deliver("2.csv", day_of(2, loans, first_ref=0).drop(columns="bad"))
    project.run()
    wait(days=10)
    project.run()
    project.ssa("evaluate")
    assert project.rows("SELECT labelled FROM evaluations WHERE cadence = 'daily' ORDER BY day") == [
        (900,),
        (0,),
    ]


def test_retention_covers_detectors_and_a_late_neighbour_does_no_harm(tmp_path, wait):
    project, events = detectors.start(tmp_path, retention=30), logins(900, 1, days=3)
    days = [rows for _, rows in events.groupby(events["ts"].dt.date)]
    project.deliver("1.csv", days[1])
    project.run()
    wait(days=31)
    project.run()
    assert row_level(project) == ([], 0)
    project.deliver("0.csv", days[0])
    project.run()
    assert row_level(project)[0] == ["incoming/0.csv"]


def test_retention_must_outlast_the_outcomes(project):
    project.configure(retention=60, outcomes={"horizon": 45})
    assert "must exceed `outcomes.horizon`" in project.ssa("baseline", status=2).stderr
