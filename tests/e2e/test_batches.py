"""Days, months and the ledger."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from ssa import Baseline, quality
from ssa.config.recipe import Reading
from ssa.pipeline import deliveries
from ssa.sources import files, tables
from tests.loans import drifted, loans, risk, with_blanks
from tests.project import Project


def test_without_time_each_file_is_a_batch(project):
    project.start().deliver("part-10.csv", drifted(300))
    project.deliver("part-2.csv", loans(300))
    project.deliver("part-3.csv.part", loans(5))
    assert [(batch["batch"], batch["cadence"], batch["status"]) for batch in project.run()["batches"]] == [
        ("incoming/part-2.csv", "file", "ok"),
        ("incoming/part-10.csv", "file", "critical"),
    ]


def test_rows_fall_into_days_in_the_configured_zone(project):
    project.start(time="at", timezone="America/New_York")
    project.deliver("a.csv", loans(300, day=["2026-03-02T04:59:00Z"] * 100 + ["2026-03-02T05:00:00Z"] * 200))
    project.deliver("b.csv", loans(50, 1, day="2026-03-01 23:59:00"))
    project.run()
    assert project.rows("SELECT batch, rows FROM batches ORDER BY 1") == [
        ("2026-03-01", 150),
        ("2026-03-02", 200),
    ]


@pytest.mark.parametrize("seed", range(3))
def test_any_split_into_files_chunks_and_runs_gives_the_same_rows(tmp_path, monkeypatch, seed):
    days = [
        with_blanks(loans(300, 1, "2026-01-30")),
        loans(40, 2, "2026-01-31"),
        drifted(300, 3, "2026-02-01"),
    ]
    table = pd.concat([*days, drifted(300, 4, "2026-02-02").replace({"job": {"self": "pilot"}})])
    whole, split = (Project(tmp_path / name).start(time="at") for name in ["whole", "split"])
    whole.deliver("all.csv", table)
    whole.run("--cadence", "monthly")

    rng = np.random.default_rng(seed)
    monkeypatch.setattr(files, "CHUNK_CELLS", int(rng.integers(200, 2000)))
    monkeypatch.setattr(quality, "BUFFER_CELLS", int(rng.integers(1500, 4000)))
    monkeypatch.setattr(deliveries, "GROUP_BYTES", 15_000)
    for part, rows in table.groupby(rng.integers(0, 4, len(table))):
        split.deliver(f"{part}.csv", rows.sample(frac=1, random_state=seed))
    split.run("--cadence", "monthly")
    assert split.results() == whole.results()
    assert whole.results()["checks"]


def test_stored_bins_reproduce_the_stored_chi_square(project):
    project.start().deliver("a.csv", with_blanks(drifted(120), share=0.02))
    project.run()
    cells = (
        pd.DataFrame(project.sql("FROM bins"))
        .groupby(["variable", "chi2_cell"])[["baseline_rows", "rows"]]
        .sum()
    )
    stored = project.rows("SELECT variable, chi2, chi2_p FROM drift")
    assert len(stored) == 6
    for variable, chi2, p in stored:
        assert (chi2, p) == pytest.approx(stats.chi2_contingency(cells.loc[variable], correction=False)[:2])


def test_months_are_summed_with_no_rereading(project):
    project.start(time="at")
    parts = [loans(200, day, f"2026-03-0{day}") for day in (1, 2, 3)]
    for number, part in enumerate(parts):
        project.deliver(f"{number}.csv", part)
    project.run()
    for path in (project.folder / "incoming").iterdir():
        path.unlink()
    [month] = project.run("--cadence", "monthly")["batches"]
    assert (month["batch"], month["rows"]) == ("2026-03", 600)
    expected = stats.ks_2samp(loans(3000, 1001)["debt"], pd.concat(parts)["debt"]).statistic
    assert project.rows("SELECT ks FROM drift WHERE batch = '2026-03' AND variable = 'debt'") == [
        (pytest.approx(expected),)
    ]


def test_a_monthly_monitor_judges_months_alone(project):
    project.start(time="at", cadence="monthly").deliver(
        "a.csv", loans(200, day=["2026-03-01", "2026-03-20"] * 100)
    )
    project.run()
    assert project.statuses() == {"2026-03": "ok"}


def test_undated_files_fall_into_the_month_in_their_name(project):
    project.start()
    for seed, name in enumerate(["2026-03-30.csv", "loans_20260331.csv", "2026-04.csv"]):
        project.deliver(name, loans(200, seed))
    project.run("--cadence", "monthly")
    months = project.rows("SELECT batch, rows FROM batches WHERE cadence = 'monthly' ORDER BY 1")
    assert months == [("2026-03", 400), ("2026-04", 200)]


def test_without_ids_a_file_that_is_named_for_a_day_replaces_what_it_gave(project):
    project.start(time="at").deliver("2026-03-01.csv", with_blanks(loans(400, day="2026-03-01")))
    project.run("--cadence", "monthly")
    project.deliver("2026-03-01.csv", loans(300, 1, "2026-03-01"))
    assert project.run()["files"][0]["message"] == "replaces 400 earlier rows"
    assert project.rows("SELECT batch, rows, status FROM batches ORDER BY 1") == [
        ("2026-03", 300, "ok"),
        ("2026-03-01", 300, "ok"),
    ]
    assert project.rows("SELECT DISTINCT batch FROM drift ORDER BY 1") == [("2026-03",), ("2026-03-01",)]
    assert project.alerts() == [("feed", "debt", "resolved")]


def test_a_renamed_file_is_corrected_under_its_new_name(project):
    project.start(time="at").deliver("a.csv", drifted(200, day="2026-03-01"))
    project.run()
    (project.folder / "incoming/a.csv").rename(project.folder / "incoming/b.csv")
    assert project.run()["batches"] == []
    project.deliver("b.csv", loans(200, day="2026-03-01"))
    project.run()
    assert project.rows("SELECT rows, status FROM batches") == [(200, "ok")]


def test_the_same_rows_saved_another_way_are_a_repeat(project):
    table = loans(200, day="2026-03-01")
    project.start(time="at").deliver("a.csv", table)
    table[::-1].to_parquet(project.folder / "incoming/b.parquet")
    assert [entry["state"] for entry in project.run()["files"]] == ["processed", "duplicate"]


def test_a_late_file_updates_its_day_and_month_and_nothing_else(project):
    project.start(time="at").deliver(
        "a.csv", loans(600, day=["2026-03-01", "2026-03-02", "2026-04-01"] * 200)
    )
    project.run("--cadence", "monthly")
    project.deliver("late.csv", loans(50, 1, day="2026-03-01"))
    assert [(b["batch"], b["rows"]) for b in project.run()["batches"]] == [
        ("2026-03-01", 250),
        ("2026-03", 450),
    ]


def test_small_days_are_pooled_until_they_can_be_judged(project):
    project.start(time="at")
    for day in range(1, 5):
        project.deliver(f"{day}.csv", drifted(40, day, f"2026-03-0{day}"))
        project.run()
    assert project.rows("SELECT rows, judged_rows, judged_from, status FROM batches ORDER BY day") == [
        (40, 40, "2026-03-01", "insufficient"),
        (40, 80, "2026-03-01", "insufficient"),
        (40, 120, "2026-03-01", "critical"),
        (40, 40, "2026-03-04", "insufficient"),
    ]
    assert ("drift", "debt", "open") in project.alerts()


def test_a_broken_schema_rejects_its_batch_and_the_others_go_on(project):
    project.start()
    for name in "a.csv", "c.csv":
        project.deliver(name, loans(200, ord(name[0])).drop(columns="debt"))
    project.deliver("b.csv", loans(200))
    project.run(status=1)
    assert project.statuses() == {
        "incoming/a.csv": "rejected",
        "incoming/b.csv": "ok",
        "incoming/c.csv": "rejected",
    }
    [(kind, state, message)] = project.alerts("kind", "state", "message")
    assert (kind, state) == ("schema", "open")
    assert "column 'debt' is missing" in message
    assert project.run()["batches"] == []

    project.deliver("a.csv", loans(200, 1))
    project.deliver("c.csv", loans(200, 2))
    project.run()
    assert (set(project.statuses().values()), project.alerts()) == ({"ok"}, [("schema", "debt", "resolved")])


def test_a_broken_correction_loses_nothing(project):
    project.start(time="at").deliver("a.csv", loans(200, day="2026-03-01"))
    project.run()
    project.deliver("a.csv", loans(200, day="soon"))
    project.run(status=1)
    assert project.statuses() == {"2026-03-01": "ok", "incoming/a.csv": "rejected"}
    (project.folder / "incoming/a.csv").write_bytes(b"")
    project.run(status=1)
    assert project.statuses() == {"2026-03-01": "ok", "incoming/a.csv": "rejected"}


def test_a_rejected_file_is_tried_again_when_the_config_settles_it(project):
    project.start(time="at").deliver("a.csv", loans(200, day="03/04/2026"))
    assert "column 'at', row 1: the value may be day/month" in project.run(status=1)["batches"][0]["summary"]
    project.configure(reading={"time_format": "%d/%m/%Y"}).run()
    assert project.statuses() == {"2026-04-03": "ok"}


def test_great_expectations_counts_each_days_failures(project):
    rule = {
        "type": "expect_column_values_to_be_between",
        "kwargs": {"column": "age", "min_value": 18, "mostly": 0.95},
    }
    table = loans(400, day=["2026-03-01"] * 200 + ["2026-03-02"] * 200).assign(noise=0.5, debt=35.0, late=0)
    table.loc[:2, "debt"], table.loc[:1, "age"], table.loc[200:229, "age"] = None, 1, 1
    table.loc[399, "job"] = "pilot"
    project.start(time="at", expectations=[rule]).deliver("a.csv", table)
    project.run()
    assert project.rows("SELECT batch, variable, expectation, failed_rows FROM checks ORDER BY ALL") == [
        ("2026-03-01", "age", "be_between", 2),
        ("2026-03-01", "age", "be_between(min_value=18)", 2),
        ("2026-03-01", "debt", "not_be_null", 3),
        ("2026-03-02", "age", "be_between", 30),
        ("2026-03-02", "age", "be_between(min_value=18)", 30),
        ("2026-03-02", "job", "be_in_set", 1),
    ]
    assert project.rows("SELECT variable, batches FROM alerts WHERE kind = 'rule'") == [
        ("age", ["2026-03-02"])
    ]


@pytest.mark.parametrize(
    ("kind", "kwargs", "message"),
    [
        ("expect_column_values_to_be_nice", {"column": "age"}, "expect_column_values_to_be_nice"),
        ("expect_column_mean_to_be_between", {"column": "age", "min_value": 1}, "one by one"),
        ("expect_column_values_to_not_be_null", {"column": "aeg"}, "Did you mean 'age'"),
        ("expect_column_values_to_be_between", {"column": "job", "min_value": 1}, "cannot check 'job'"),
    ],
)
def test_a_wrong_rule_is_a_config_error(project, kind, kwargs, message):
    project.start(expectations=[{"type": kind, "kwargs": kwargs}]).deliver("a.csv", loans(200))
    assert message in project.ssa("run", status=2).stderr
    assert project.sql("FROM files") == []


def test_a_changed_model_is_refused_until_a_new_baseline(project):
    project.start(time="at").deliver("a.csv", loans(200, day="2026-03-01"))
    project.run()
    project.configure(model="tests.loans:other_risk").deliver("b.csv", loans(200, 1, day="2026-03-02"))
    assert "`ssa baseline`" in project.ssa("run", status=1).stderr
    project.ssa("baseline")
    project.run()
    assert project.rows("SELECT batch, baseline FROM batches ORDER BY 1") == [
        ("2026-03-01", 1),
        ("2026-03-02", 2),
    ]
    assert project.rows("SELECT count(DISTINCT fingerprint) FROM baselines") == [(2,)]


@pytest.mark.parametrize("seed", range(3))
def test_sparing_the_rows_that_are_like_training_changes_no_check(seed):
    rng = np.random.default_rng(seed)
    training = with_blanks(loans(300, seed), "age", 0.1).assign(score=risk)
    baseline = Baseline.fit(training, forecast="score", target="bad")
    batch = loans(2000, 9).assign(score=0.5, job=rng.choice(["office", "new"], 2000, p=[0.99, 0.01]))
    batch.loc[7, "debt"] = np.inf
    batch = batch.mask(rng.random(batch.shape) < 0.01)
    frame = tables.read_frame(batch, baseline.snapshot.metadata.batch_columns, Reading())
    suite = baseline.snapshot.suite
    validator = quality.Validator(suite, baseline.snapshot.distribution.inputs, [])
    validator.add(frame, ["all"], np.zeros(len(frame), int))
    checks = [
        quality.Check(check["type"], check["kwargs"])
        for check in suite["expectations"]
        if "values" in check["type"]
    ]
    whole = {key: len(rows) for key, rows in quality.failing_rows(frame, checks).items() if rows}
    assert validator.failures()["all"] == whole
    assert {name for _, name in whole} == {"not_be_null", "be_between", "be_in_set"}
