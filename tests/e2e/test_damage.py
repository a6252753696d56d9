"""Files of the store that are lost or broken, and `ssa check`."""

import shutil

import pytest

import ssa
from ssa.store.database import Store
from tests.loans import drifted, loans
from tests.project import Project

DAYS = ["2026-03-01", "2026-03-02", "2026-03-03", "2026-03-04"]
TABLES = ["batches", "drift", "bins", "alerts", "evaluations", "performance", "refresh_advice", "reasons"]


def deliver(project, day, make=loans):
    rows = make(500, seed=int(day[-2:]), day=day).assign(ref=[f"{day} {i}" for i in range(500)])
    project.deliver(f"{day}.csv", rows.drop(columns="bad"))
    project.tell(f"{day}.csv", rows[["ref", "bad"]])


def results(project):
    return project.results(["evaluated_at"], TABLES)


def work(project):
    project.run()
    project.ssa("evaluate")
    return results(project)


def copy(project, folder):
    shutil.copytree(project.folder, folder, dirs_exist_ok=True)
    return Project(folder)


def stored(project, pattern):
    return sorted((project.folder / "ssa-data").glob(pattern), key=lambda path: path.stat().st_mtime_ns)


def states(project, *arguments, status):
    return [each["state"] for each in project.json("check", *arguments, status=status)["damage"]]


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    """Three days that were judged, and whose outcomes wait to be read."""
    project = Project(tmp_path_factory.mktemp("read"))
    project.start(time="at", id="ref", labels="outcomes/*", reasons={"records": 2})
    for day in DAYS[:3]:
        deliver(project, day)
    project.run()
    return project


@pytest.fixture(scope="module")
def evaluated(read, tmp_path_factory):
    project = copy(read, tmp_path_factory.mktemp("evaluated"))
    work(project)
    return project


@pytest.fixture(scope="module")
def undamaged(evaluated, tmp_path_factory):
    """The tables after a fourth day."""
    project = copy(evaluated, tmp_path_factory.mktemp("undamaged"))
    deliver(project, DAYS[3])
    return work(project)


HARM = {
    "deleted": lambda path: path.unlink(),
    "emptied": lambda path: path.write_bytes(b""),
    "cut short": lambda path: path.write_bytes(path.read_bytes()[:999]),
}


@pytest.mark.parametrize(
    ("pattern", "harm"),
    [("records/*/*/*", "deleted"), ("*/**/*.*", "emptied"), ("bulk/*", "cut short")],
)
def test_a_run_rebuilds_what_is_lost(evaluated, undamaged, tmp_path, pattern, harm):
    project = copy(evaluated, tmp_path)
    for path in stored(project, pattern):
        if {"bulk", "records"} & set(path.parts):
            HARM[harm](path)
    if pattern == "bulk/*":  # counts need only their records
        for day in DAYS[:3]:
            (project.folder / f"incoming/{day}.csv").unlink()
    assert set(states(project, status=1)) == {"damaged"}
    deliver(project, DAYS[3])
    assert work(project) == undamaged
    assert states(project, status=0) == []


def test_a_repair_finds_and_mends_damage_inside_a_file(evaluated, tmp_path):
    project = copy(evaluated, tmp_path)
    before = results(project)
    for path in stored(project, "records/*/*/*")[0], stored(project, "bulk/*")[-1]:
        whole = path.read_bytes()
        path.write_bytes(whole[:200] + b"x" * 2000 + whole[2200:])
    (project.folder / "ssa-data/monitoring.duckdb").write_text("not a database")
    assert "500 rows from incoming/2026-03-01.csv" in project.ssa("check", status=1).stdout
    assert states(project, "--repair", status=0) == ["rebuilt"] * 3
    assert ssa.Monitor(project.config).check().damage == ()
    assert work(project) == before


def test_records_of_overlapping_and_corrected_extracts_are_rebuilt_once(read, tmp_path):
    project = copy(read, tmp_path)
    rows = loans(500, seed=3, day=DAYS[2]).assign(ref=[f"{DAYS[2]} {i}" for i in range(500)])
    project.deliver("a-correction.csv", rows.drop(columns="bad")[:100].assign(age=33))
    before = work(project)
    shutil.rmtree(project.folder / "ssa-data/records")
    project.ssa("evaluate")
    assert states(project, status=0) == []
    assert project.rows("SELECT sum(rows) FROM batches WHERE cadence = 'daily'") == [(1500,)]
    assert (ssa.Monitor(project.config).labelled()["age"] == 33).sum() >= 100
    assert work(project)["bins"] == before["bins"]


def test_a_month_is_not_ok_on_part_of_its_rows_until_they_come_back(read, evaluated, tmp_path):
    project, source = copy(read, tmp_path), f"incoming/{DAYS[0]}.csv"
    for path in project.folder / source, stored(project, "records/*/*/*")[0], stored(project, "bulk/*")[0]:
        path.unlink()
    assert f"is lost. The records of 500 rows from {source}" in project.ssa("run").stderr
    project.ssa("evaluate")
    for table in "batches JOIN reports USING (batch)", "evaluations":
        query = f"SELECT status, summary FROM {table} WHERE batch = '2026-03'"
        [(status, summary)] = project.rows(query)
        assert (evaluated.rows(query)[0][0], status) == ("ok", "insufficient")
        assert "leaves out 500 rows" in summary
    assert states(project, "--repair", status=1) == ["lost", "lost"]

    shutil.copy(read.folder / source, project.folder / source)
    assert work(project) == results(evaluated)


def test_what_was_measured_before_a_loss_stays(evaluated, tmp_path):
    project = copy(evaluated, tmp_path)
    for path in project.folder / f"incoming/{DAYS[1]}.csv", stored(project, "records/*/*/*")[1]:
        path.unlink()
    assert work(project) == results(evaluated)


def test_retention_goes_on_after_a_loss(read, tmp_path):
    project = copy(read, tmp_path)
    for folder in "incoming", "ssa-data/bulk", "ssa-data/records/loans":
        shutil.rmtree(project.folder / folder)
    with Store.open(project.folder / "ssa-data", "loans") as store:
        store.change("UPDATE files SET processed_at = processed_at - INTERVAL 9 DAY")
    ssa.Monitor(project.config, retention=5).run()
    assert project.sql("FROM reasons") == []


@pytest.mark.parametrize("harm", ["deleted", "cut short"])
def test_no_command_touches_what_outlives_the_database(evaluated, undamaged, tmp_path, harm):
    project = copy(evaluated, tmp_path)
    HARM[harm](project.folder / "ssa-data/store.duckdb")
    before = {path: path.read_bytes() for path in stored(project, "**/*.*") if path.suffix != ".lock"}
    for command in ["baseline"], ["run"], ["evaluate"], ["alerts", "--ack", 1]:
        assert "ssa check CONFIG --repair" in project.ssa(*command, status=1).stderr
    assert states(project, status=1) == ["damaged"]
    assert {path: path.read_bytes() for path in stored(project, "**/*.*") if path.suffix != ".lock"} == before

    assert states(project, "--repair", status=0) == ["rebuilt"]
    deliver(project, DAYS[3])
    assert work(project) == undamaged


def test_a_rebuilt_database_keeps_alerts_and_the_results_of_files_that_are_gone(evaluated, tmp_path):
    project = copy(evaluated, tmp_path)
    deliver(project, DAYS[3], drifted)
    work(project)
    project.ssa("alerts", "--ack", 1)
    before = results(project)
    for path in [*project.folder.glob("*/2026-*.csv"), project.folder / "ssa-data/store.duckdb"]:
        path.unlink()
    project.ssa("check", "--repair")
    assert work(project) == before


def test_without_a_backup_what_survived_is_set_aside(evaluated, tmp_path):
    project = copy(evaluated, tmp_path)
    published = (project.folder / "ssa-data/monitoring.duckdb").read_bytes()
    for name in "store.duckdb", "backup.arrow":
        (project.folder / "ssa-data" / name).unlink()
    assert "Run `ssa baseline`" in project.ssa("check", "--repair", status=1).stdout
    assert project.json("baseline")["baseline"] == 2
    assert len(project.run()["batches"]) == 3
    assert stored(project, "salvaged/*/monitoring.duckdb")[0].read_bytes() == published
    assert len(stored(project, "salvaged/*/records/*/*/*")) == len(stored(project, "salvaged/*/bulk/*")) == 3


def test_a_lost_baseline_is_named(read, tmp_path):
    project = copy(read, tmp_path)
    (project.folder / "ssa-data/baselines/loans/1/grids.parquet").write_bytes(b"")
    assert "baselines/loans/1 is lost" in project.ssa("check", "--repair", status=1).stdout


@pytest.mark.parametrize("source", ["there", "gone"])
def test_detectors_go_on_when_their_events_are_lost(project, source):
    burst = {"kind": "burst", "per": "job", "rules": [{"at_least": 20, "within": "2 days", "score": 0.5}]}
    for name, seed in ("train", 1001), ("holdout", 1002):
        loans(2000, seed, "2026-01-01").to_csv(project.folder / f"{name}.csv", index=False)
    project.configure(time="at", detectors={"busy": burst}).ssa("baseline")
    deliver(project, DAYS[1])
    project.run()
    hits = project.rows("SELECT count(*) FROM detector_hits")
    shutil.rmtree(project.folder / "ssa-data/bulk")
    if source == "gone":
        (project.folder / f"incoming/{DAYS[1]}.csv").unlink()
    deliver(project, DAYS[0])
    project.run()
    assert project.rows(f"SELECT count(*) FROM detector_hits WHERE batch = '{DAYS[1]}'") >= hits > [(0,)]
    assert states(project, status=int(source == "gone")) == ["damaged"] * (source == "gone")
