"""What a release stored opens whole, and goes on running. `releases/write.py` wrote the archive."""

import json
import re
import shutil
import tarfile
import time
from pathlib import Path

import duckdb
import pandas as pd
import pytest

import ssa
from tests import logins
from tests.loans import drifted, loans
from tests.project import Project

ARCHIVE = Path(__file__).with_name("releases") / "0.1.0.tar.xz"
SOURCES = ["incoming", "outcomes", "events"]
BOOKKEEPING = {"published_at", "stamp", "attempts"}


@pytest.fixture
def folder(tmp_path, wait):
    """An hour after the release last ran, so that no data is overdue."""
    with tarfile.open(ARCHIVE) as archive:
        archive.extractall(tmp_path, filter="data")
    wait(hours=1, seconds=(tmp_path / "ssa-data/monitoring.duckdb").stat().st_mtime - time.time())
    shutil.copy(tmp_path / "ssa-data/monitoring.duckdb", tmp_path / "released.duckdb")
    return tmp_path


@pytest.fixture
def without_sources(folder):
    """The rejected file stays, since removing it resolves its alert."""
    for path in [path for source in SOURCES for path in (folder / source).iterdir()]:
        if path.name != "bad.csv":
            path.unlink()
    for name in "train.csv", "holdout.csv", "logins.csv", "staff.csv":
        (folder / name).unlink()
    return folder


def lost_rows(folder):
    """For each table, the released rows that are neither published nor kept as they were."""
    with duckdb.connect() as connection:
        connection.execute(f"ATTACH '{folder / 'released.duckdb'}' AS released (READ_ONLY)")
        connection.execute(f"ATTACH '{folder / 'ssa-data/monitoring.duckdb'}' AS today (READ_ONLY)")
        connection.execute(f"ATTACH '{folder / 'ssa-data/store.duckdb'}' AS store (READ_ONLY)")
        tables = connection.sql(
            "SELECT table_name, list(column_name) FROM duckdb_columns() "
            "WHERE database_name = 'released' AND NOT internal AND table_name IN "
            "(SELECT table_name FROM duckdb_tables()) GROUP BY ALL"
        ).fetchall()
        lost = {}
        for table, names in tables:
            columns = ", ".join(f'"{name}"' for name in names if name not in BOOKKEEPING)
            types = json.dumps(
                {row[0]: row[1] for row in connection.sql(f"DESCRIBE released.{table}").fetchall()}
            )
            kept = f"FROM store.private.originals WHERE source = '{table}'"
            originals = f"(SELECT unnest(from_json(original, '{types}')) {kept})"
            sources = f"released.{table}", f"today.{table}", originals
            query = " EXCEPT ALL ".join(f"SELECT {columns} FROM {source}" for source in sources)
            lost[table] = connection.sql(query).to_arrow_table().to_pylist()
    return {table: rows for table, rows in lost.items() if rows}


def run_both(folder):
    monitors = Project(folder, "loans.yaml"), Project(folder, "logins.yaml")
    assert [project.run()["batches"] for project in monitors] == [[], []]
    assert monitors[0].json("evaluate")["batches"] == []
    return monitors


def test_every_row_survives_without_the_source_files(without_sources):
    project, _ = run_both(without_sources)
    assert lost_rows(without_sources) == {}
    for table in "performance", "slice_drift", "slice_performance", "detector_hits", "notifications":
        assert project.sql(f"FROM {table}"), table
    assert ("refresh", None, "acknowledged") in project.alerts()


def test_files_that_are_still_there_are_not_read_again(folder):
    run_both(folder)
    assert lost_rows(folder) == {}


def test_reading_commands_work_before_any_run(without_sources):
    project = Project(without_sources, "loans.yaml")
    assert ("refresh", None, "acknowledged") in project.alerts()
    messages = "SELECT message FROM alerts UNION SELECT message FROM data_findings"
    stored = repr(project.rows(messages))
    project.ssa("report")
    pages = "".join(path.read_text() for path in (without_sources / "ssa-data").rglob("*.html"))
    assert "Retrain the model" in pages
    assert "reached its alert level" in pages
    for record_value in "a secret", "98,765", r", for (ann|bob|cy|dee)":
        assert re.search(record_value, stored)
        assert not re.search(record_value, pages + repr(project.rows(messages)))


def test_new_rows_join_the_stored_days_months_and_alerts(without_sources):
    project = Project(without_sources, "loans.yaml")
    before = project.alerts("id", "kind", "state")
    for name, rows in ("late.csv", loans(200, 50, "2026-03-01")), ("7.csv", drifted(300, 7, "2026-03-07")):
        rows = rows.assign(id=[f"{name}-{row}" for row in range(len(rows))])
        project.deliver(name, rows.drop(columns="bad"))
        project.tell(name, rows[["id", "bad"]])
    project.run()
    assert set(before) <= set(project.alerts("id", "kind", "state"))
    assert ("refresh", "acknowledged") in project.alerts("kind", "state")
    project.ssa("evaluate")

    rows = dict(project.rows("SELECT batch, rows FROM batches WHERE monitor = 'loans'"))
    assert (rows["2026-03-01"], rows["2026-03-07"], rows["2026-03"]) == (500, 300, 2300)
    # The month is now measured without the 300 records of its day with a feed fault.
    assert project.rows("SELECT labelled FROM evaluations WHERE batch = '2026-03'") == [(2000,)]
    assert {alert[:2] for alert in before} <= set(project.alerts("id", "kind"))
    assert ("drift", "debt", "2026-03-07") in project.alerts("kind", "variable", "last_batch")


@pytest.mark.parametrize("key", ["id", None])
def test_what_the_release_holds_is_not_counted_again_however_it_comes(folder, key):
    project, incoming = Project(folder, "loans.yaml"), folder / "incoming"
    days = [pd.read_csv(incoming / f"{day}.csv") for day in range(1, 7)]
    for day in range(2, 7):
        (incoming / f"{day}.csv").unlink()
    (incoming / "1.csv").rename(incoming / "renamed.csv")
    days[1] = loans(300, 2, "2026-03-02").assign(id=days[1]["id"]).drop(columns="bad")  # its blanks, mended
    days.append(loans(20, 8, "2026-03-06").assign(id=range(20)).drop(columns="bad"))
    pd.concat(days[1:]).drop(columns=[] if key else "id").to_csv(incoming / "all.csv.gz", index=False)
    project.deliver("some.csv", days[2][:50] if key else days[2])
    counts = [(f["new"], f["repeated"], f["corrected"]) for f in project.run()["files"] if f["rows"]]
    assert counts == [(20, 1200, 300), (0, 300, 0), (0, 50 if key else 300, 0)]
    daily = "SELECT rows FROM batches WHERE monitor = 'loans' AND cadence = 'daily' ORDER BY batch"
    assert project.rows(daily) == [(300,)] * 5 + [(320,)]


def test_a_late_file_mends_the_scores_of_events_that_the_release_stored(without_sources):
    project, stored = Project(without_sources, "logins.yaml"), logins.logins(360, 1, days=3)
    late = logins.logins(120, 2, days=1)
    late.to_csv(without_sources / "events/late.csv", index=False)
    project.run()
    events = pd.concat([stored, late], ignore_index=True)
    risks = logins.risk(events.join(logins.by_hand(events)["burst"], on="event"))
    highest = (
        "SELECT round(max(forecast), 9) FROM reasons WHERE monitor = 'logins' GROUP BY batch ORDER BY batch"
    )
    assert project.rows(highest) == [(top,) for top in risks.groupby(events["ts"].dt.date).max().round(9)]
    assert project.rows("SELECT sum(rows)::INTEGER FROM batches WHERE monitor = 'logins'") == [(480,)]
    assert len(list(without_sources.glob("ssa-data/records/logins/*/*"))) > 1


def test_an_alert_that_the_release_told_of_is_not_told_again_and_its_end_is(without_sources):
    project, _ = run_both(without_sources)
    assert project.rows("SELECT count(*) FROM notifications") == [(1,)]
    (without_sources / "incoming/bad.csv").unlink()
    project.run()
    assert project.rows("SELECT body FROM notifications WHERE id > 1") == [
        ("Alert 5 is over (schema: debt). The file was mended or removed.",)
    ]


def test_detectors_look_back_on_the_stored_events(without_sources):
    project, stored = Project(without_sources, "logins.yaml"), logins.logins(360, 1, days=3)
    later = logins.logins(120, 2, days=1)
    later["ts"] += pd.Timedelta(days=3)
    later.to_csv(without_sources / "events/later.csv", index=False)
    project.run()

    expected = logins.by_hand(pd.concat([stored, later], ignore_index=True)).stack().round(9)
    hits = project.rows("SELECT id, detector, round(score, 9) FROM detector_hits")
    assert sorted(hits) == sorted((*key, score) for key, score in expected[expected > 0].items())


def test_the_baseline_opens_and_gives_the_stored_results(folder, monkeypatch):
    monkeypatch.chdir(folder)
    project = Project(folder, "loans.yaml")
    baseline = ssa.Baseline.load("ssa-data/baselines/loans/1", model="loans_model:risk")
    assert baseline.importance["variable"].tolist()[:2] == ["debt", "late"]
    for day in 1, 2, 4:
        drift = baseline.compare(f"incoming/{day}.csv").drift.sort_values("variable")
        where = f"monitor = 'loans' AND batch = '2026-03-0{day}'"
        stored = project.rows(f"SELECT status, psi FROM drift WHERE {where} ORDER BY variable")
        assert list(zip(drift["status"], drift["psi"].map(pytest.approx), strict=True)) == stored
    assert len(baseline.explain("incoming/1.csv"))


def test_the_released_store_is_sound_and_can_be_rebuilt(without_sources):
    for project in run_both(without_sources):
        assert project.json("check")["damage"] == []
    with duckdb.connect(without_sources / "ssa-data/store.duckdb") as store:  # it alone has the originals
        redacted = dict(store.sql("SELECT source, count(*) FROM private.originals GROUP BY ALL").fetchall())
    (without_sources / "ssa-data/store.duckdb").unlink()
    project.ssa("check", "--repair")
    for project in Project(without_sources, "loans.yaml"), Project(without_sources, "logins.yaml"):
        assert project.run()["batches"] == []
    lost = {table for table, rows in lost_rows(without_sources).items() if len(rows) != redacted.get(table)}
    assert lost == {"outcome_files"}  # whose settings make them due again
