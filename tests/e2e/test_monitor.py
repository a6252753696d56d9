"""`ssa.Monitor`: the whole pipeline from Python, with objects for the model and the tables."""

import re
import subprocess
import sys
from dataclasses import FrozenInstanceError
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import ssa
from ssa.config import Config
from tests import logins
from tests.loans import drifted, loans, other_risk, risk
from tests.project import Project

DAYS = np.repeat(["2026-03-01", "2026-03-02"], 900)
BOOK = drifted(1800, 1, DAYS).assign(ref=range(1800))
SCORED, OUTCOMES = BOOK.drop(columns="bad"), BOOK[["ref", "bad"]]
KEYS = {"name": "loans", "target": "bad", "time": "at", "id": "ref"}


def stream(frame):
    """It can be read only once."""
    return pa.table(frame).to_reader()


def started(folder, **keys):
    tables = {"training": loans(3000, 1001), "holdout": loans(2000, 1002)}
    monitor = ssa.Monitor(**KEYS | tables | {"model": risk, "store": folder / "ssa-data"} | keys)
    monitor.baseline()
    return monitor


def rows_by_batch(monitor):
    return dict(monitor.sql("SELECT batch, rows FROM batches").to_numpy().tolist())


@pytest.fixture
def monitor(tmp_path):
    return started(tmp_path)


def test_tables_give_the_results_of_files(tmp_path):
    project = Project(tmp_path / "files").start(labels="outcomes/*", **KEYS)
    project.deliver("a.csv", SCORED)
    project.tell("a.csv", OUTCOMES)
    printed = project.run(), project.json("evaluate")

    monitor = started(tmp_path / "tables", training=stream(loans(3000, 1001)))
    reports = monitor.run(duckdb.from_df(SCORED)), monitor.evaluate(stream(OUTCOMES))
    for report, expected in zip(reports, printed, strict=True):
        assert [(b.batch, b.status, b.summary) for b in report.batches] == [
            (b["batch"], b["status"], b["summary"]) for b in expected["batches"]
        ]
        assert [alert.message for alert in report.alerts] == [a["message"] for a in expected["alerts"]] != []
    assert reports[1].matching.matched == 1800
    for table in "drift", "performance":
        query = f"FROM {table} ORDER BY ALL"
        pd.testing.assert_frame_equal(monitor.sql(query), ssa.Monitor(project.config).sql(query))
    with pytest.raises(FrozenInstanceError):
        reports[0].batches[0].status = "ok"


def test_a_table_counts_once_however_it_is_given_again(monitor):
    assert [(file.state, file.rows) for file in monitor.run(SCORED, SCORED).files] == [("processed", 1800)]
    again = monitor.run(SCORED.copy(), stream(SCORED), SCORED[::-1])
    assert (again.files, again.batches) == ((), ())
    assert [file.state for file in monitor.run(SCORED.assign(note="x")).files] == ["duplicate"]
    assert monitor.sql("SELECT rows FROM batches")["rows"].tolist() == [900, 900]


def test_a_named_table_is_dated_by_its_name_and_replaced_by_the_next(tmp_path):
    monitor = started(tmp_path, time=None)
    rejected = monitor.run({"2026-03-14": loans(300).drop(columns="debt")})
    assert [(alert.kind, alert.variable) for alert in rejected.alerts] == [("schema", "debt")]
    assert [alert.state for alert in monitor.run({"2026-03-14": loans(300)}).alerts] == ["resolved"]
    assert monitor.run({"2026-03-14": loans(400)}).files[0].message == "replaces 300 earlier rows"
    assert monitor.sql("SELECT batch, day::TEXT, rows FROM batches").to_numpy().tolist() == [
        ["memory:2026-03-14", "2026-03-14", 400]
    ]


@pytest.mark.parametrize("time", ["at", None])
def test_a_name_carries_on_from_the_unnamed_table_that_it_repeats(tmp_path, time):
    monitor, small = started(tmp_path, time=time), SCORED[:50]
    monitor.run(small)
    assert monitor.run(small[::-1]).files == ()
    monitor.run({"first": small[::-1]})
    assert list(rows_by_batch(monitor).values()) == [50]
    monitor.run({"first": SCORED[:60]})
    monitor.run(small)
    assert list(rows_by_batch(monitor).values()) == [60]


@pytest.mark.parametrize("as_file", [False, True])
def test_a_reused_name_withdraws_no_record(monitor, tmp_path, as_file):
    first, second = SCORED[:200], SCORED[-300:]
    for table, expected in [
        (first, [200]),
        (second, [200, 300]),
        (first, [200, 300]),
        (first[:150], [200, 300]),
        (SCORED[100:250], [250, 300]),
    ]:
        table.to_csv(tmp_path / "latest.csv", index=False)
        monitor.run(tmp_path / "latest.csv" if as_file else {"latest": table})
        assert rows_by_batch(monitor) == dict(zip(["2026-03-01", "2026-03-02"], expected, strict=False))


def test_a_file_keeps_its_name_in_any_working_directory(tmp_path, monkeypatch):
    (incoming := tmp_path / "in").mkdir()
    for folder, rows, batches in ("a", 200, incoming), ("_b/c", 300, incoming), ("in", 400, "."):
        (tmp_path / folder).mkdir(parents=True, exist_ok=True)
        monkeypatch.chdir(tmp_path / folder)
        SCORED[:rows].to_csv(tmp_path / "in/day.csv", index=False)
        if folder == "a":
            started(tmp_path)
        keys = {"model": risk, "training": "train.csv", "store": tmp_path / "ssa-data", "batches": batches}
        monitor = ssa.Monitor(**KEYS, **keys)
        assert [file.file for file in monitor.run().files] == ["in/day.csv"]
        assert rows_by_batch(monitor) == {"2026-03-01": rows}


def test_a_rejected_unnamed_table_is_mended_by_the_next_of_its_kind(monitor):
    def states(report):
        return {alert.variable: alert.state for alert in report.alerts if alert.kind == "schema"}

    assert states(monitor.run(SCORED.drop(columns="debt"))) == {"debt": "open"}
    assert states(monitor.evaluate(OUTCOMES[["ref"]])) == {"debt": "open", "bad": "open"}
    assert states(monitor.run(SCORED)) == {"debt": "resolved", "bad": "open"}
    assert states(monitor.evaluate(OUTCOMES)) == {"bad": "resolved"}


def test_the_documented_check_fails_on_a_retry_too(monitor):
    page = (Path(__file__).parents[2] / "docs/python.md").read_text(encoding="utf-8")
    exec(re.search(r"(?s)def check.*?(?=```)", page)[0], documented := {})
    documented["check"](monitor.run(loans(900, day="2026-02-28").drop(columns="bad")))
    for call, table, said in (
        (monitor.evaluate, OUTCOMES[["ref"]], "rejected"),
        (monitor.run, SCORED.assign(debt=np.nan), "debt"),
    ):
        for _ in range(2):
            with pytest.raises(RuntimeError, match=said):
                documented["check"](call(table))
        for alert in monitor.list_alerts():
            monitor.acknowledge(alert.id)
        documented["check"](call(table))


def test_named_index_levels_are_columns(tmp_path):
    monitor = started(tmp_path, training=loans(3000, 1001).rename_axis("customer"))
    assert "customer" not in monitor.sql("FROM importance")["variable"].tolist()
    monitor.run(SCORED.set_index(["ref", "at"]))
    assert rows_by_batch(monitor) == {"2026-03-01": 900, "2026-03-02": 900}
    assert monitor.run(SCORED.set_index("ref", drop=False)).files[0].state == "duplicate"
    assert monitor.evaluate(OUTCOMES.set_index("ref")).matching.matched == 1800


def test_the_configs_tables_can_be_retrained_and_challenged_on(tmp_path):
    monitor = started(tmp_path, batches=[SCORED[:900], stream(SCORED[900:])], labels=OUTCOMES)
    assert [batch.batch for batch in monitor.run(cadence="monthly").batches][-1] == "2026-03"
    monitor.evaluate()
    labelled = monitor.labelled().astype({"ref": int}).sort_values("ref")
    assert labelled[["debt", "bad"]].to_numpy().tolist() == BOOK[["debt", "bad"]].to_numpy().tolist()
    contest = monitor.challenge(other_risk, training=BOOK[:600])
    assert (contest.challenger, contest.records) == ("other_risk", 1200)
    assert "log_loss" in contest.metrics["metric"].tolist()
    pd.testing.assert_frame_equal(ssa.Monitor(monitor.config, batches=None).labelled(), monitor.labelled())


def test_alerts_reasons_rankings_and_the_dashboard(monitor, tmp_path):
    assert monitor.alerts().empty
    monitor.run(SCORED)
    first, second = monitor.alerts()["id"][:2]
    monitor.acknowledge(first, "Known")
    assert monitor.alerts()["state"].tolist()[:2] == ["acknowledged"] * 2
    monitor.mute(second, until="2200-01-01")
    assert [str(alert.muted_until) for alert in monitor.list_alerts()[:2]] == ["2200-01-01"] * 2
    monitor.resolve(second)
    assert monitor.alerts(all=True)["state"].tolist()[:2] == ["resolved"] * 2
    assert second not in [alert.id for alert in monitor.list_alerts()]
    assert monitor.sql("SELECT why FROM history WHERE alert = $id", id=int(first))["why"].tolist() == [
        "Known"
    ]

    reasons = monitor.explain(SCORED[:50], top=2)
    assert monitor.export(SCORED[:50], tmp_path / "reasons.parquet", top=2).rows == len(reasons) > 0
    pd.testing.assert_frame_equal(pd.read_parquet(tmp_path / "reasons.parquet"), reasons)

    ssa.Monitor(monitor.config, model=[(risk, 1), (other_risk, 3)]).baseline("A blend")
    assert (monitor.ranking().after, monitor.ranking().ranking["variable"][0]) == (2, "debt")
    assert monitor.report() == tmp_path / "ssa-data/dashboard/index.html"


def test_keywords_override_a_file_whose_paths_start_at_its_folder(project):
    project.start().deliver("a.csv", loans(300))
    for config in project.config, Config.load(project.config):
        monitor = ssa.Monitor(config, model=lambda frame: risk(frame), alerts={"min_rows": 500})
        assert (monitor.config.folder, monitor.config.target) == (project.folder, "bad")
    assert [(batch.batch, batch.status) for batch in monitor.run().batches] == [
        ("incoming/a.csv", "insufficient")
    ]


def test_detectors_look_back_on_earlier_tables(tmp_path):
    events = logins.logins(600, 1, days=3).assign(score=np.random.default_rng(0).random(600))
    burst = {"kind": "burst", "per": "user", "rules": {"within": "12 hours", "at_least": 3, "score": 0.5}}
    keys = {"name": "logins", "forecast": "score", "time": "ts", "training": events}
    hits = []
    for name, tables in (
        ("whole", [events]),
        ("daily", [rows for _, rows in events.groupby(events["ts"].dt.date)]),
    ):
        monitor = ssa.Monitor(**keys, detectors={"busy": burst}, store=tmp_path / name)
        monitor.baseline()
        monitor.run(tables)
        hits.append(monitor.sql("SELECT happened_at, entity, score FROM detector_hits ORDER BY ALL"))
    assert len(hits[0])
    pd.testing.assert_frame_equal(*hits)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"targt": "bad"}, "Monitor: unknown key 'targt'. Did you mean 'target'"),
        ({"name": None}, "Monitor: name: this key is required"),
        ({"model": None}, "set `model`, or `forecast`"),
        ({"training": np.zeros((2, 2))}, "training: give a path, a URL or a table, not a ndarray"),
        ({"batches": [loans(2), {}]}, "batches.1: give a path"),
        ({"alerts": {"psi_warnin": 1}}, "Did you mean 'psi_warning'"),
        ({"store": "s3://bank"}, "folder on a disk"),
    ],
)
def test_bad_keywords_get_the_configs_errors(keys, message):
    with pytest.raises(ssa.ConfigError, match=message):
        ssa.Monitor(**KEYS | {"model": risk, "training": loans(2)} | keys)


def test_bad_arguments_are_refused():
    with pytest.raises(ssa.ConfigError, match="as keywords, not a dict"):
        ssa.Monitor(KEYS)
    with pytest.raises(ssa.ConfigError, match="not 'weekly'"):
        ssa.Monitor(**KEYS, model=risk, training="train.csv").run(cadence="weekly")


def test_no_prefect_is_imported_here_or_on_dask_workers(tmp_path):
    code = f"""
import os, pathlib, sys
from {__name__} import OUTCOMES, SCORED, risk, started

def model(frame):
    assert "prefect" not in sys.modules
    pathlib.Path(folder, f"{{os.getpid()}}.scored").touch()
    return risk(frame)

folder = sys.argv[1]
monitor = started(pathlib.Path(folder), model=model, dask=2)
print([file.state for file in monitor.run(SCORED[:900], SCORED[900:]).files])
monitor.evaluate(OUTCOMES), monitor.alerts(), monitor.report()
print([name for name in sys.modules if name.startswith("prefect")])
"""
    printed = subprocess.check_output([sys.executable, "-c", code, tmp_path], text=True)
    assert printed.splitlines() == ["['processed', 'processed']", "[]"]
    assert len(list(tmp_path.glob("*.scored"))) > 1


def test_a_query_imports_no_workflow(project):
    command = [sys.executable, "-X", "importtime", "-m", "ssa", "sql", project.start().config, "SELECT 1"]
    imported = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert [name for name in ["pandas", "scipy", "ssa.baseline"] if f" {name}\n" in imported] == []
