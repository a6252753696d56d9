"""Detectors in a monitor: as inputs, over files and days, and as alerts."""

import runpy
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from filelock import FileLock

import ssa
from ssa.store import detections
from tests.logins import DETECTORS, MANAGERS, by_hand, logins, risk
from tests.project import Project

WATCHING = DETECTORS | {"burst": DETECTORS["burst"] | {"input": True, "alert": {"critical": 0.7}}}
RECIPE = {"id": "event", "time": "ts", "ignore": ["user", "account", "failed"], "detectors": WATCHING}
HITS = "SELECT id, detector, score FROM detector_hits"
ALERTS = ["variable", "severity", "state", "first_batch", "last_batch"]


def start(folder, **settings):
    project = Project(folder)
    logins(1500, 100, days=12).to_csv(folder / "train.csv", index=False)
    MANAGERS.to_csv(folder / "staff.csv", index=False)
    project.settings = {"name": "logins", "model": "tests.logins:risk", "training": "train.csv", **RECIPE}
    project.configure(batches="incoming/*", side_tables={"managers": "staff.csv"}, **settings).ssa("baseline")
    return project


@pytest.fixture
def project(tmp_path):
    return start(tmp_path)


def failures(time, count, user="eve"):
    ids = [f"{time}/{number}" for number in range(count)]
    return pd.DataFrame(
        {"event": ids, "ts": pd.Timestamp(time), "user": user, "account": "x", "failed": True, "load": 0.5}
    )


def assert_hits_are_those_of(project, events):
    expected = by_hand(events).stack().round(9)
    hits = sorted((event, name, round(score, 9)) for event, name, score in project.rows(HITS))
    assert hits == sorted((*key, score) for key, score in expected[expected > 0].items())


def detector_alerts(project):
    return [alert[1:] for alert in project.alerts("kind", *ALERTS) if alert[0] == "detector"]


def drift(project):
    return project.rows("SELECT batch, variable, round(ks, 9), round(psi, 9) FROM drift ORDER BY ALL")


@pytest.fixture(scope="module")
def in_one_file(tmp_path_factory):
    project, events = start(tmp_path_factory.mktemp("whole")), logins(520, 1)
    project.deliver("all.csv", events)
    project.run()
    assert drift(project)
    return project, events


@pytest.mark.parametrize("seed", range(4))
def test_any_split_over_files_and_runs_gives_the_same_results(project, in_one_file, seed):
    whole, events = in_one_file
    rng = np.random.default_rng(seed)
    shuffled = events.sample(frac=1, random_state=seed)
    hours = (shuffled["ts"] - shuffled["ts"].min()) // pd.Timedelta(hours=int(rng.integers(13, 30)))
    parts = [part for _, part in shuffled.groupby(hours if seed % 2 else rng.integers(0, 5, len(events)))]
    for number in rng.permutation(len(parts)):
        if number % 2:
            parts[number].to_parquet(project.folder / f"incoming/{number}.parquet")
        else:
            project.deliver(f"{number}.csv", parts[number])
        if rng.random() < 0.6:
            project.run()
    project.run()
    assert_hits_are_those_of(project, events)
    assert drift(project) == drift(whole)
    assert {a for a in detector_alerts(project) if a[2] == "open"} == {
        a for a in detector_alerts(whole) if a[2] == "open"
    }
    top = "SELECT batch, max(forecast) FROM reasons GROUP BY ALL ORDER BY ALL"
    assert project.rows(top) == whole.rows(top)


def test_a_late_file_mends_a_burst_over_midnight_and_its_correction_withdraws_it(project):
    evening, morning = failures("2026-03-01 23:30", 4), failures("2026-03-02 00:10", 2)
    project.deliver("b.csv", morning)
    project.run()
    assert project.rows(HITS + " WHERE detector = 'burst'") == []
    (project.folder / "incoming/b.csv").unlink()  # the store has what it needs

    project.deliver("a.csv", evening)
    assert [batch["batch"] for batch in project.run()["batches"]] == ["2026-03-01", "2026-03-02"]
    assert project.rows(
        "SELECT batch, file, row, entity, rule, hour(happened_at) FROM detector_hits WHERE score = 0.7"
    ) == [("2026-03-02", "incoming/b.csv", row, "eve", "6 or more within 5 hours", 0) for row in range(2)]
    assert detector_alerts(project) == [("burst", "critical", "open", "2026-03-02", "2026-03-02")]
    highest = "SELECT round(max(forecast), 6) FROM reasons WHERE batch = '2026-03-02'"
    assert project.rows(highest) == [(0.78,)]
    assert project.run()["batches"] == []

    project.deliver("a.csv", evening.assign(failed=False))
    project.run()
    assert_hits_are_those_of(project, pd.concat([evening.assign(failed=False), morning]))
    assert [alert[2] for alert in detector_alerts(project)] == ["resolved"]
    assert project.rows(highest) != [(0.78,)]


def test_hits_follow_the_ledger(project):
    events = logins(400, 2)
    first, second = (half for _, half in events.groupby(events["ts"] >= "2026-03-03"))
    project.deliver("today.csv", first)
    project.deliver("twice.csv", first)
    project.deliver("resaved.csv", first[::-1])
    project.run()
    assert_hits_are_those_of(project, first)

    (project.folder / "incoming/resaved.csv").rename(project.folder / "incoming/renamed.csv")
    project.run()
    assert_hits_are_those_of(project, first)

    project.deliver("renamed.csv", second)  # the next delivery under a reused name
    project.run()
    assert_hits_are_those_of(project, events)

    project.deliver("renamed.csv", second.drop(columns="user"))
    assert "'user' is missing" in project.run(status=1)["files"][0]["message"]
    assert_hits_are_those_of(project, events)

    project.deliver("renamed.csv", second)
    project.deliver("empty.csv", second[:0])
    project.run()
    assert_hits_are_those_of(project, events)


@pytest.mark.parametrize("key", ["event", None])
def test_overlapping_and_corrected_deliveries_count_each_event_once(tmp_path, in_one_file, key):
    whole, events = in_one_file
    project = start(tmp_path, id=key, ignore=["event", *RECIPE["ignore"]])
    events = events.sort_values("ts")
    for rows in events[:300].assign(failed=True), events[200:], events[:120], events[80:260]:
        project.deliver("latest.csv", rows)
        project.run()
    hits = "SELECT batch, happened_at, detector, entity, score FROM detector_hits ORDER BY ALL"
    assert project.rows(hits) == whole.rows(hits)
    assert drift(project) == drift(whole)


def test_the_model_is_not_called_under_the_stores_lock_while_files_are_read(tmp_path, monkeypatch):
    project, forecasts, calls = start(tmp_path), ssa.Baseline.forecasts, []

    def watched(baseline, frame):
        with FileLock(tmp_path / "ssa-data/store.lock", timeout=0):
            calls.append(len(frame))
        return forecasts(baseline, frame)

    monkeypatch.setattr(ssa.Baseline, "forecasts", watched)
    project.deliver("a.csv", failures("2026-03-01 23:30", 4))
    project.deliver("b.csv", failures("2026-03-02 00:10", 2))
    project.run()
    assert calls == [4, 2, 2]


def test_other_events_with_the_same_scores_are_not_a_repeat(project):
    for user in "eve", "max":
        project.deliver(f"{user}.csv", failures("2026-03-01 12:00", 120, user))
    assert [file["state"] for file in project.run()["files"]] == ["processed", "processed"]


def test_an_alert_is_one_incident_and_its_level_can_change(project):
    for day, count in enumerate([6, 6, 1, 3], 1):
        project.deliver(f"{day}.csv", failures(f"2026-03-0{day} 12:00", count))
        project.run()
    ended = ("burst", "critical", "resolved", "2026-03-01", "2026-03-02")
    assert detector_alerts(project) == [ended]

    project.configure(detectors=WATCHING | {"burst": WATCHING["burst"] | {"alert": 0.3}})
    [alert] = project.run()["alerts"]
    assert "3 events in 2026-03-04. The highest" in alert["message"]
    assert detector_alerts(project) == [ended, ("burst", "warning", "open", "2026-03-04", "2026-03-04")]
    project.ssa("alerts", "--resolve", alert["id"])
    assert project.run()["alerts"] == []


def test_a_run_reads_only_as_far_back_as_the_windows_reach(project, monkeypatch):
    for day, of_day in logins(300, 3, days=10).groupby(lambda row: row // 30 + 1):
        project.deliver(f"{day}.csv", of_day.assign(ts=f"2026-03-{day:02} 12:00"))
    project.run()
    days, events = set(), detections.events

    def watched(store, partitions):
        days.update(partition.day.day for partition in partitions)
        return events(store, partitions)

    monkeypatch.setattr(detections, "events", watched)
    project.deliver("11.csv", failures("2026-03-11 12:00", 2))
    project.run()
    assert days == {9, 10, 11}  # a day's window over a window of 5 hours


def test_a_changed_definition_needs_a_baseline_whose_windows_reach_back_over_the_old_one(project):
    project.deliver("a.csv", failures("2026-03-01 23:30", 4))
    project.run()
    project.deliver("b.csv", failures("2026-03-02 00:10", 2))
    project.configure(detectors=WATCHING | {"busy": {"kind": "fuzzy", "score": "lod"}})
    assert "detector busy has changed" in project.ssa("run", status=2).stderr
    assert "detector busy: there is no column 'lod'" in project.ssa("baseline", status=2).stderr
    project.configure(detectors=WATCHING | {"busy": {"kind": "fuzzy", "score": "load"}}).ssa("baseline")
    project.run()
    query = "SELECT DISTINCT baseline, score FROM detector_hits WHERE detector = 'burst' ORDER BY 1"
    assert project.rows(query) == [(1, 0.3), (2, 0.7)]


def test_the_baseline_keeps_its_side_tables(project):
    MANAGERS.assign(manager="x").to_csv(project.folder / "staff.csv", index=False)
    events = logins(300, 4)
    project.deliver("a.csv", events)
    assert "A side table has changed" in project.ssa("run").stderr
    assert_hits_are_those_of(project, events)
    assert "side table" not in project.ssa("baseline").stderr + project.ssa("run").stderr


def test_explain_gives_a_file_the_scores_that_a_run_would(in_one_file, tmp_path):
    project, events = in_one_file
    new = failures("2026-03-05 00:00", 1, "ann").assign(failed=False)
    records = pd.concat([events[:40], new])
    records.to_csv(tmp_path / "some.csv", index=False)
    project.ssa("explain", tmp_path / "some.csv", "--nudges", "-o", tmp_path / "out.csv")
    bursts = pd.read_csv(tmp_path / "out.csv").query("variable == 'burst'")
    expected = by_hand(pd.concat([events, new]))["burst"][records["event"]]
    assert expected.any()
    assert bursts["value"].tolist() == expected.tolist()


def test_from_python_a_detector_is_an_input_like_any_other(tmp_path):
    events = logins(900, 5, days=6)
    expected = by_hand(events)["burst"].to_numpy()
    recipe = RECIPE | {"side_tables": {"managers": MANAGERS}}
    ssa.Baseline.fit(events[:600], model=risk, holdout=events[600:], **recipe).save(tmp_path / "saved")
    baseline = ssa.Baseline.load(tmp_path / "saved", model=risk)
    assert baseline.importance[["variable", "watched"]].to_numpy().tolist() == [
        ["burst", True],
        ["load", False],
    ]
    labelled = baseline.snapshot.labelled
    assert sorted(labelled.training.frame["burst"]) == sorted(expected[:600])
    assert sorted(labelled.validation.frame["burst"]) == sorted(expected[600:])

    reasons = baseline.explain(events[600:], earlier=events[:600]).query("variable == 'burst'")
    assert len(reasons)
    assert reasons["value"].tolist() == expected[600:][reasons["row"]].tolist()
    assert baseline.compare(events[600:], earlier=events[:600]).status == "ok"
    attacked = baseline.compare(events.assign(failed=True)).drift.set_index("variable")
    assert attacked.loc["burst", "drifted"]


def test_a_detector_cannot_read_the_target():
    with pytest.raises(ssa.ConfigError, match="detector burst: it reads failed, the target"):
        ssa.Baseline.fit(logins(50, 0), model=risk, target="failed", time="ts", detectors=WATCHING)


def test_without_a_time_each_file_is_a_batch_and_a_bad_value_rejects_only_its_own(tmp_path):
    rule = {"kind": "fuzzy", "when": "account LIKE '#%'", "score": "account[2:]::DOUBLE", "alert": 0.9}
    detectors = {"burst": {"kind": "fuzzy", "score": "load", "input": True}, "marked": rule}
    project = start(tmp_path, time=None, ignore=["ts", *RECIPE["ignore"]], detectors=detectors)
    project.deliver("a.csv", failures("", 2).assign(account=["x", "#0.95"]))
    project.deliver("b.csv", failures("", 1).assign(account="#high"))
    assert "detector marked: Conversion Error" in project.run(status=1)["files"][1]["message"]
    assert project.rows("SELECT batch, row, score FROM detector_hits WHERE detector = 'marked'") == [
        ("incoming/a.csv", 1, 0.95)
    ]
    assert detector_alerts(project) == [("marked", "warning", "open", "incoming/a.csv", "incoming/a.csv")]


def test_the_login_example_finds_both_its_stories(tmp_path):
    for name in "monitor.yaml", "prepare.py":
        shutil.copy(Path(__file__).parents[2] / "configs/logins" / name, tmp_path)
    runpy.run_path(str(tmp_path / "prepare.py"))
    project = Project(tmp_path)
    assert "differs" not in project.ssa("baseline").stderr
    project.run()
    assert project.rows(
        "SELECT DISTINCT detector, entity, batch FROM detector_hits WHERE severity IS NOT NULL ORDER BY ALL"
    ) == [("failed_logins", "u007", "2026-03-05"), ("snooping", "u042", "2026-03-06")]
    assert {alert[0] for alert in detector_alerts(project)} == {"failed_logins", "snooping"}


def test_outcomes_and_challengers_see_the_mended_scores(tmp_path):
    def labelled(events):
        scored = events.join(by_hand(events)["burst"], on="event")
        chances = risk(scored)
        return events.assign(
            bad=(np.random.default_rng(0).random(len(events)) < chances).astype(int)
        ), chances

    project = start(tmp_path)
    labelled(logins(1500, 100, days=12))[0].to_csv(tmp_path / "train.csv", index=False)
    project.configure(target="bad").ssa("baseline")
    events, chances = labelled(logins(520, 1))
    for part in 0, 1:
        project.deliver(f"{part}.csv", events[part::2])
        project.run()
    project.ssa("evaluate")
    assert project.metrics("2026-03")["brier"] == pytest.approx(((chances - events["bad"]) ** 2).mean())
    differences = [row["difference"] for row in project.json("challenge", "tests.logins:risk")["metrics"]]
    assert np.nanmax(np.abs(np.array(differences, float))) < 1e-9
