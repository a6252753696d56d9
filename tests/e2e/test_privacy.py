"""Marker values, planted by every route, reach nothing that is shared. Values that many rows hold do."""

import logging
import os
import stat
import tarfile
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
import pytest
from prefect.client.orchestration import get_client
from prefect.logging.handlers import APILogWorker

import ssa
from ssa.config import Config
from ssa.flows import serving
from ssa.flows.server import temporary_server
from ssa.store import bulk, database
from tests.e2e.test_dashboard import pages, said
from tests.markers import DETECTORS, MARKER, book, model, plant, start
from tests.project import Project

ROW_LEVEL = {"reasons", "detector_hits"}
posix = pytest.mark.skipif(os.name != "posix", reason="modes are POSIX's")


def shared(project):
    """The pages, and each table of summaries."""
    tables = [name for (name,) in project.rows("SELECT table_name FROM duckdb_tables()")]
    texts = {name: repr(project.sql(f"FROM {name}")) for name in set(tables) - ROW_LEVEL}
    return texts | pages(project)


def leaks(texts):
    return {name: found[:3] for name, text in texts.items() if (found := MARKER.findall(text))}


def everything_in(path):
    """A file's bytes, and whatever its compression hides."""
    content = path.read_bytes().decode("latin-1")
    if path.suffix == ".arrow":
        content += repr(bulk.unpacked(path.read_bytes()).to_pylist())
    return content + (pd.read_parquet(path).to_csv() if path.suffix == ".parquet" else "")


def kept_by_prefect():
    APILogWorker.drain_all()
    with get_client(sync_client=True) as client:
        runs = [*client.read_flow_runs(), *client.read_task_runs()]
        logs = [entry.message for offset in range(0, 1000, 200) for entry in client.read_logs(offset=offset)]
        return {
            "artifacts": repr([artifact.data for artifact in client.read_artifacts()]),
            "Prefect's log": repr(logs),
            "states": repr([run.state.message for run in runs if run.state]),
        }


@pytest.fixture
def log():
    records, handler, logger = [], logging.Handler(), logging.getLogger("ssa")
    handler.emit = lambda record: records.append(handler.format(record))
    logger.addHandler(handler)
    yield records
    logger.removeHandler(handler)


def test_no_marker_is_stored_as_a_summary_drawn_sent_or_logged(tmp_path, hook, log, monkeypatch):

    with temporary_server() as api:
        monkeypatch.setenv("PREFECT_API_URL", api)
        settings = {"slices": "job", "notify": {"env": "CHAT"}, "schedule": {"settle": 0}}
        project = start(tmp_path, detectors=DETECTORS, **settings)
        plant(project)
        terminal = project.ssa("run", "--cadence", "monthly", status=1).stdout
        terminal += project.ssa("evaluate", status=1).stdout
        for (alert,) in project.alerts("id"):
            project.ssa("alerts", "--ack", alert, status=None)

        # The failures of a whole run: one of the model's, and one that nothing foresaw.
        path, key = str(project.config), "zqbug"
        scheduled = serving.scheduled.with_options(on_failure=[serving._alarm(path, Config.load(path))])
        with monkeypatch.context() as patch:
            patch.setattr("ssa.pipeline.deliveries.pending", lambda *_: {}[key])
            assert scheduled(path, return_state=True).is_failed()
        book(400, 1, "2026-01-01").assign(note="zqpoison_in_training").to_csv(
            tmp_path / "train.csv", index=False
        )
        terminal += project.ssa("baseline", status=1).stderr
        spoilt = book(400, 1, "2026-01-01").astype({"noise": str})
        spoilt.loc[3, "noise"] = "zqspoiler"
        spoilt.to_csv(tmp_path / "train.csv", index=False)
        project.ssa("baseline", status=None)
        prefect = kept_by_prefect()

    texts = shared(project) | prefect | {"sent": repr(hook.got), "log": repr(log)}
    assert leaks(texts) == {}
    for cell in "zqcell", "zqline", "zqoutcome", "zqpoison'", "zqpoison_in_training":
        assert cell in terminal
    for name, seen in {
        "data_findings": [
            "such as 'pilot'",
            "the single value 9999",
            "as far out as 9999",
            "too few rows to name",
        ],
        "files": ["failed with ValueError", "are missing", "JSON"],
        "alerts": ["row 8", "reached its alert level", "run failed: KeyError"],
        "history": ["reached its alert level"],
        "artifacts": ["such as 'pilot'", "row 8"],
        "Prefect's log": ["failed with ValueError", "KeyError"],
        "states": ["failed with ValueError"],
        "sent": ["run failed: KeyError"],
        "log": ["run failed: KeyError", "read as text"],
    }.items():
        assert [words for words in seen if words not in texts[name]] == [], name


def test_a_day_or_a_slice_of_one_row_is_only_counted(tmp_path):
    project, day = start(tmp_path, slices="job"), book(300, 4, "2026-04-02")
    project.deliver("one.csv", book(1, 3, "2026-03-01").assign(job="self", late=5))
    project.deliver("two.csv", day.assign(job=["self", *["office"] * 299]))
    project.run("--cadence", "monthly")
    project.ssa("evaluate")
    for table in "bins", "reason_mix", "estimates", "performance", "slice_performance":
        assert project.rows(f"FROM {table} WHERE batch LIKE '2026-03%'") == [], table
        assert project.rows(f"FROM {table} WHERE batch = '2026-04'"), table
    figures = "SELECT DISTINCT split_part(change, ': ', 2), shift, ks, psi FROM"
    for rows in "drift WHERE batch LIKE '2026-03%'", "slice_drift WHERE level = 'self' AND rows < 10":
        assert project.rows(f"{figures} {rows}") == [("too few rows to describe", None, None, None)]
    assert project.rows("SELECT DISTINCT level FROM slice_performance") == [("office",)]
    for table, mean in ("calibration", "outcome"), ("calibration_tests", "observed"):
        shown = project.rows(f"SELECT DISTINCT rows >= 10, {mean} IS NOT NULL FROM {table} ORDER BY ALL")
        assert shown == [(False, False), (True, True)]
    page = "monitors/loans/batch-1-2026-03-01.html"
    assert "Too few rows to judge: 1," in said(project, page)
    assert "data-chart" not in pages(project)[page]


def test_a_small_training_table_gives_no_value_away(tmp_path):
    def amounts(rows, seed):
        values = 7_654_000 + np.random.default_rng(seed).permutation(999)[:rows]
        return pd.DataFrame({"pay": values, "name": [f"zq{n}" for n in values], "due": values + 0.5})

    monitor = ssa.Monitor(
        name="small",
        model=lambda frame: frame["pay"] * 1.0,
        training=amounts(25, 1),
        target="due",
        store=tmp_path,
    )
    monitor.baseline()
    monitor.run(amounts(200, 2).assign(pay=lambda frame: frame["pay"] + 500))
    tables = set(monitor.sql("SELECT table_name FROM duckdb_tables()")["table_name"])
    # Means of a hundred rows are as near to the markers as any value is.
    tables -= {*ROW_LEVEL, "estimates"}
    texts = {name: repr(monitor.arrow(f"FROM {name}").to_pylist()) for name in tables}
    assert leaks(texts | {"model": (tmp_path / "dashboard/monitors/small/model-1.html").read_text()}) == {}
    assert "about 7,700,000" in texts["segments"]


def test_a_weak_segment_is_named_only_if_many_rows_hold_it(tmp_path):
    project = start(tmp_path)
    for month in 3, 4:
        rows = book(4000, month, np.repeat([f"2026-0{month}-{day:02}" for day in range(1, 11)], 400))
        wrong = (rows["note"] < "zqnote3") | (rows["job"] == "sales")
        project.deliver(f"{month}.csv", rows.assign(bad=rows["bad"].mask(wrong, 1)))
    project.run("--cadence", "monthly")
    project.ssa("evaluate")
    assert ("job", "sales") in project.rows("SELECT variable, segment FROM weak_segments")
    assert leaks(shared(project)) == {}


def open_to_others(store):
    """The store's own entries that have, or hold a file that has, a mode for other users."""
    paths = [path for path in store.rglob("*") if path.parent == store or path.is_file()]
    exposed = (path for path in paths if path.suffix != ".lock" and path.stat().st_mode & 0o077)
    return {path.relative_to(store).parts[0] for path in exposed}


@posix
def test_only_the_dashboard_is_open_to_other_users(tmp_path, monkeypatch):
    before = os.umask(0o022)
    try:
        project, store = start(tmp_path), tmp_path / "ssa-data"
        project.deliver("a.csv", book(300, 3, "2026-03-01"))
        project.run()
        assert open_to_others(store) == {"dashboard"}
        with database.Store.open(store, "loans") as opened:
            opened.change("UPDATE monitors SET baseline = baseline")
            assert open_to_others(store) == {"dashboard"}

        (store / "monitoring.duckdb").chmod(0o640)
        project.deliver("b.csv", book(300, 4, "2026-03-02"))
        project.run()
        assert stat.S_IMODE((store / "monitoring.duckdb").stat().st_mode) == 0o640
    finally:
        os.umask(before)


def test_retention_leaves_no_byte_of_what_it_expires(tmp_path, wait):
    project = start(tmp_path, retention=30, schedule={"overdue": False}, detectors=DETECTORS)

    def live(name, day):
        rows = book(300, day, f"2026-03-{day:02}").assign(user=f"{name}_user")
        # Random ids, since DuckDB would compress a common prefix out of sight.
        rows["key"] = [np.random.default_rng([day, n]).bytes(4).hex() for n in range(300)]
        rows.loc[0, ["job", "noise"]] = f"{name}@example.com", 7_654_325 + day
        project.deliver(f"{day}.csv", rows.drop(columns="bad"))
        project.tell(f"{day}.csv", rows[["key", "bad"]])
        project.run()
        project.ssa("evaluate")
        return [f"{name}_user", f"{name}@example.com", f"{7_654_325 + day}", *rows["key"]]

    def traces(markers):
        store = tmp_path / "ssa-data"
        files = (path for path in store.rglob("*") if path.is_file() and "assets" not in path.parts)
        contents = {path.relative_to(store).parts[0] + path.name: everything_in(path) for path in files}
        return {name for name, content in contents.items() if any(marker in content for marker in markers)}

    old = live("zqold", 1)
    wait(days=20)
    new = live("zqnew", 2)
    assert "store.duckdbstore.duckdb" in traces(old)
    concluded = project.results()
    wait(days=20)
    project.run()
    assert traces(old) == set()
    assert "store.duckdbstore.duckdb" in traces(new)
    assert project.results() == concluded
    assert project.rows("SELECT comment FROM duckdb_tables() WHERE table_name = 'monitors'") != [(None,)]
    if os.name == "posix":
        assert open_to_others(tmp_path / "ssa-data") <= {"dashboard"}


@pytest.fixture
def released(tmp_path):
    """What version 0.1.0 made of the markers. `releases/write_markers.py` wrote it."""
    with tarfile.open(Path(__file__).with_name("releases") / "0.1.0-markers.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    return Project(tmp_path)


def test_what_the_release_stored_is_published_without_markers_and_kept_whole(released, hook):
    store, tables = released.folder / "ssa-data", ["alerts", "history", "notifications", "bins", "segments"]
    before = {name: repr(released.sql(f"FROM {name}")) for name in tables}
    statuses = released.rows("SELECT batch, variable, status FROM drift ORDER BY ALL")
    assert set(leaks(before)) == set(tables)

    released.ssa("report")
    assert leaks(texts := shared(released)) == {}
    assert "never saw: 'nurse'" in texts["data_findings"]
    assert released.rows("SELECT batch, variable, status FROM drift ORDER BY ALL") == statuses
    assert released.rows("FROM bins WHERE batch = '2026-02-20'") == []
    assert os.name != "posix" or open_to_others(store) == {"dashboard"}
    with duckdb.connect(store / "store.duckdb", read_only=True) as private:
        kept = dict(
            private.sql("SELECT source, string_agg(original) FROM private.originals GROUP BY 1").fetchall()
        )
    for name in tables:
        assert set(MARKER.findall(before[name])) <= set(MARKER.findall(kept[name])), name

    # The month is judged again from the stored profiles, and the release's unsent message is sent.
    released.deliver("late.csv", book(400, 30, "2026-03-25"))
    released.run("--cadence", "monthly")
    assert hook.got
    assert leaks(shared(released) | {"sent": repr(hook.got)}) == {}
    named = (
        "SELECT variable, segment FROM reason_mix UNION SELECT variable, bin FROM bins WHERE baseline_rows"
    )
    unknown = released.rows(f"({named}) EXCEPT SELECT variable, segment FROM segments")
    assert {variable for variable, _ in unknown} == {"(forecast)"}


def test_a_baseline_that_the_release_saved_keeps_its_verdicts_and_wording_under_new_names(released):
    baseline = ssa.Baseline.load(released.folder / "ssa-data/baselines/loans/1", model=model)
    result = baseline.compare(book(400, 7, "2026-03-07").assign(note=lambda frame: "zqa" + frame["note"]))
    stored = released.rows(
        "SELECT variable, psi FROM drift WHERE batch = '2026-03-07' AND variable <> 'busy'"
    )
    assert dict(zip(result.drift["variable"], result.drift["psi"], strict=True)) == pytest.approx(
        dict(stored)
    )
    frames = {name: getattr(baseline, name) for name in ["segments", "interactions", "clusters", "findings"]}
    frames |= {"bins": result.bins, "drift": result.drift}
    assert leaks({name: frame.to_csv() for name, frame in frames.items()}) == {}

    [(pool,)] = released.rows("SELECT segment FROM segments WHERE variable = 'note' AND position = 1")
    wording = {
        "note": {"segments": {pool: {"code": "R1"}}},
        "job": {"segments": {"zqastronaut": {"code": "R2"}}},
    }
    assert "R1" in set(baseline.explain(book(100, 1, "2026-01-01"), wording=wording)["code"])
