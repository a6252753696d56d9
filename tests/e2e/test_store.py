"""The private store and its published copy."""

import duckdb
import pytest

from ssa import StoreError
from ssa.store import schema
from ssa.store.database import Store
from tests.loans import drifted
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
