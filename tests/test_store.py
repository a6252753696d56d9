"""The private store and its published copy."""

import subprocess
import sys

import duckdb
import pytest

from ssa import StoreError
from ssa.store import results, schema
from ssa.store.database import Store
from tests.loans import drifted, loans
from tests.project import Project

FIXED = {
    "baselines": "baseline created_at",
    "importance": "baseline variable importance rank watched nudge_mean_abs",
    "segments": "baseline variable segment share effect",
    "batches": "batch cadence baseline rows status",
    "drift": "batch variable watched ks ks_p chi2 chi2_p psi missing_share harm status",
    "alerts": "id kind variable severity state message",
    "reports": "batch summary",
    "performance": "batch metric value",
    "findings": "baseline variable grade message",
}


def test_the_published_tables_have_their_fixed_columns_and_comments(project):
    columns = project.start().sql("FROM duckdb_columns() WHERE NOT internal")
    present = {(column["table_name"], column["column_name"]) for column in columns}
    assert {(table, name) for table, names in FIXED.items() for name in names.split()} <= present
    assert {(table, "monitor") for table, _ in present} <= present
    assert all(column["comment"] and column["schema_name"] == "main" for column in columns)
    assert project.rows("SELECT published_at IS NOT NULL FROM monitors") == [(True,)]


def test_it_is_published_in_the_format_that_old_clients_read(project):
    [(tags,)] = project.start().rows("SELECT tags FROM duckdb_databases() WHERE database_name = 'monitoring'")
    assert dict(tags)["storage_version"].startswith("v1.0.0")


def test_a_dashboard_and_a_run_never_block_each_other(project):
    project.start().deliver("a.csv", loans(200))
    code = """
import duckdb, sys
connection = duckdb.connect(sys.argv[1], read_only=True)
for _ in sys.stdin:
    print(connection.sql("SELECT count(*) FROM batches").fetchall()[0][0], flush=True)
"""
    command = [sys.executable, "-c", code, project.folder / "ssa-data/monitoring.duckdb"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as dashboard:

        def batches_seen():
            print(file=dashboard.stdin, flush=True)
            return int(dashboard.stdout.readline())

        assert batches_seen() == 0
        project.run()
        assert batches_seen() == 0
        with Store.open(project.folder / "ssa-data", "loans"):
            assert subprocess.check_output(command, input="\n", text=True) == "1\n"


def test_a_commit_that_fails_leaves_nothing_and_a_rerun_completes_it(tmp_path, monkeypatch):
    undisturbed, disturbed = (Project(tmp_path / name).start() for name in "ab")
    for project in undisturbed, disturbed:
        project.deliver("a.csv", drifted(300))
    undisturbed.run()
    add = results.add

    def full_disk(store, rows):
        add(store, rows)
        raise OSError(28, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(results, "add", full_disk)
        assert "No space left" in disturbed.ssa("run", status=1).stderr
    with Store.open(disturbed.folder / "ssa-data", "loans") as store:
        assert store.select("FROM drift") == []
    disturbed.run()
    assert disturbed.results() == undisturbed.results()


def test_runs_that_are_killed_or_overlap_end_like_an_undisturbed_one(tmp_path):
    undisturbed, disturbed = (Project(tmp_path / name).start(time="at") for name in "ab")
    for project in undisturbed, disturbed:
        for day in range(1, 7):
            project.deliver(f"{day}.csv", (drifted if day > 3 else loans)(300, day, f"2026-03-0{day}"))
    undisturbed.run()
    # Each run dies at its nth statement, so the kills fall all through the writing.
    code = """
import os, sys
from ssa.cli import main
from ssa.store.database import Store
left = [int(sys.argv[1])]
def dying(call):
    def counted(*arguments, **values):
        left[0] -= 1
        return call(*arguments, **values) if left[0] else os.kill(os.getpid(), 9)
    return counted
Store.prepare, Store._publish = dying(Store.prepare), dying(Store._publish)
main(["run", sys.argv[2]])
"""

    def start(statement):
        return subprocess.Popen(
            [sys.executable, "-c", code, str(statement), disturbed.config], stdout=subprocess.DEVNULL
        )

    assert [start(statement).wait() for statement in (5, 9, 8, 12)] == [-9] * 4
    assert [run.wait() for run in (start(-1), start(-1))] == [0, 0]
    assert disturbed.results() == undisturbed.results()


def test_a_lost_published_copy_comes_back(project):
    project.start()
    (project.folder / "ssa-data/monitoring.duckdb").unlink()
    project.run()
    assert project.rows("SELECT baseline FROM baselines") == [(1,)]


def test_monitors_share_a_store_without_touching_each_other(tmp_path):
    first, second = Project(tmp_path).start(), Project(tmp_path, "other.yaml").start(name="other")
    first.deliver("a.csv", drifted(300))
    first.run()
    second.run()
    second.ssa("baseline")
    assert first.rows("SELECT monitor, baseline FROM batches ORDER BY 1") == [("loans", 1), ("other", 1)]
    assert first.alerts("id", "state") == [(1, "open"), (2, "open")]
    assert second.alerts("id", "state") == [(3, "resolved"), (4, "resolved")]


def test_a_migration_keeps_the_rows_and_commits_whole_or_not_at_all(project, monkeypatch):
    folder, released = project.start().folder / "ssa-data", schema.migrations()
    added = "ALTER TABLE baselines ADD COLUMN note VARCHAR;"
    monkeypatch.setattr(schema, "migrations", lambda: [*released, f"{added} SELECT broken"])
    with pytest.raises(duckdb.Error), Store.open(folder, "loans"):
        pass
    monkeypatch.setattr(schema, "migrations", lambda: [*released, added])
    project.run()
    assert project.rows("SELECT baseline, note FROM baselines") == [(1, None)]
    monkeypatch.undo()
    with pytest.raises(StoreError, match="Upgrade"), Store.open(folder, "loans"):
        pass


@pytest.mark.parametrize(
    "query", ["DELETE FROM baselines", "COPY baselines TO '{}/out.csv'", "FROM '{}/train.csv'"]
)
def test_sql_can_only_read_the_published_tables(project, query):
    project.start().ssa("sql", query.format(project.folder), status=2)
    assert len(project.sql("FROM baselines")) == 1
    assert not (project.folder / "out.csv").exists()
