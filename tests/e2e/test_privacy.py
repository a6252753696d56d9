"""Marker values, planted by every route, reach nothing that is shared. Values that many rows hold do."""

import logging
import os
import re
import stat
import time
from contextlib import suppress

import duckdb
import numpy as np
import pandas as pd
import pytest
from prefect.client.orchestration import get_client
from prefect.logging.handlers import APILogHandler

import ssa
from ssa.config import Config
from ssa.flows import serving
from ssa.flows.server import temporary_server
from ssa.store import bulk, database
from tests.e2e.test_dashboard import pages, said
from tests.e2e.test_unattended import wait as wait
from tests.loans import loans, risk
from tests.project import Project

# Every planted word has "zq", and every planted number starts with 7654, however it is then rounded or cut.
MARKER = re.compile(r"zq\w*|(?<![\w.,])7,?6,?5,?4,?\d,?\d,?\d\b", re.IGNORECASE)
ROW_LEVEL = {"reasons", "detector_hits"}
posix = pytest.mark.skipif(os.name != "posix", reason="modes are POSIX's")


def model(frame):
    if (poisoned := frame["note"].astype(str).str.startswith("zqpoison")).any():
        raise ValueError(f"could not convert {frame['note'][poisoned].iloc[0]!r}")
    return risk(frame) * np.where(frame["note"].astype(str) < "zqnote5", 1, 0.6)


def book(rows, seed, day):
    """Its ids, entities and free text are markers."""
    frame, rng = loans(rows, seed, day), np.random.default_rng(seed)
    notes = [f"zqnote{n}" for n in rng.integers(10**9, 10**10, rows)]
    return frame.assign(key=[f"zqkey{seed}_{n}" for n in range(rows)], user="zquser", note=notes, loan=0)


def start(folder, rows=1500, **settings):
    training, project = book(rows, 1, "2026-01-01"), Project(folder)
    training.loc[0, ["job", "debt", "loan"]] = "zqastronaut", 7_654_321, 7_654_322
    training.loc[1, "noise"] = -7_654_323
    training.to_csv(folder / "train.csv", index=False)
    book(1000, 2, "2026-02-01").to_csv(folder / "holdout.csv", index=False)
    roles = {"id": "key", "time": "at", "ignore": ["user"], "labels": "outcomes/*"}
    project.configure(model=f"{__name__}:model", **roles | settings).ssa("baseline")
    return project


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
    time.sleep(1)  # for the states that the server is still storing
    APILogHandler.flush()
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
    burst = {"kind": "burst", "per": "user", "rules": [{"at_least": 3, "within": "1 hour", "score": 0.7}]}
    days = [book(400, day, f"2026-03-{day:02}") for day in range(3, 11)]
    days[0].loc[:199, "job"] = [f"zq{n}@example.com" for n in range(200)]
    days[1].loc[:299, "job"] = "pilot"
    days[1].loc[300:, "job"] = [f"{'az'[n % 2]}zq{n}@example.com" for n in range(100)]
    days[2].loc[:299, "age"], days[2].loc[300, "age"] = 9999, 7_654_324
    days[3]["debt"] = 7_654_400 + np.arange(400)
    days[4]["note"] = "zqa" + days[4]["note"]  # all in one pool
    days[5].loc[:39, "age"] = 9999
    days[6] = days[6].astype({"debt": str})
    days[6].loc[7, "debt"] = "zqcell"
    days[7].loc[7, "note"] = "zqpoison"

    with temporary_server() as api:
        monkeypatch.setenv("PREFECT_API_URL", api)
        settings = {"slices": "job", "notify": {"env": "CHAT"}, "schedule": {"settle": 0}}
        project = start(tmp_path, detectors={"busy": burst | {"alert": 0.5}}, **settings)
        for number, rows in enumerate(days):
            project.deliver(f"{number}.csv", rows)
        book(50, 20, "2026-03-20").to_csv(tmp_path / "incoming/headless.csv", index=False, header=False)
        (tmp_path / "incoming/lines.jsonl").write_text("zqline")
        project.tell("odd.csv", days[0][["key"]].assign(bad="zqoutcome"))
        terminal = project.ssa("run", "--cadence", "monthly", status=1).stdout
        terminal += project.ssa("evaluate", status=1).stdout
        for (alert,) in project.alerts("id"):
            project.ssa("alerts", "--ack", alert, status=None)

        # The failures of a whole run: one of the model's, and one that nothing foresaw.
        path = str(project.config)
        scheduled = serving.scheduled.with_options(on_failure=[serving._alarm(path, Config.load(path))])
        with monkeypatch.context() as patch, pytest.raises(Exception, match=r"KeyError|zqbug"):
            patch.setattr("ssa.pipeline.monitoring.judging.judge_pending", lambda *_: {}["zqbug"])
            scheduled(path)
        days[7].assign(note="zqpoison_in_training").to_csv(tmp_path / "train.csv", index=False)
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
        "data_findings": ["such as 'pilot'", "the single value 9999", "as far out as 9999", "too few rows to name"],
        "alerts": ["row 8", "failed with ValueError", "reached its alert level", "run failed: KeyError"],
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
        name="small", model=lambda frame: frame["pay"] * 1.0, training=amounts(25, 1), target="due", store=tmp_path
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
    return {p.relative_to(store).parts[0] for p in store.rglob("*") if p.stat().st_mode & 0o077 and p.suffix != ".lock"
            and (p.is_file() or p.parent == store)}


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
    burst = {"kind": "burst", "per": "user", "rules": [{"at_least": 3, "within": "1 hour", "score": 0.7}]}
    project = start(tmp_path, retention=30, detectors={"busy": burst | {"alert": 0.5}})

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
