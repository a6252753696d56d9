"""Two Dask workers give the rows of one process."""

import os
import signal
from pathlib import Path

import numpy as np
import pytest
from distributed import LocalCluster, get_worker

from ssa.sources import files
from tests.loans import drifted, loans, risk
from tests.project import Project


def mortal_risk(frame):
    """Kills the first worker that scores a real batch, and notes each one that does."""
    if "WORKER_NOTES" in os.environ and len(frame) > 2500:
        notes = Path(os.environ["WORKER_NOTES"])
        (notes / f"{get_worker().name} {os.getpid()}").touch()
        try:
            (notes / "killed").touch(exist_ok=False)
        except FileExistsError:
            pass
        else:
            os.kill(os.getpid(), signal.SIGKILL)
    return risk(frame)


def book(folder, **settings):
    project = Project(folder).start(
        model=f"{__name__}:mortal_risk", time="at", id="ref", slices="job", expectations=[AT_MOST], **settings
    )
    days = np.repeat(["2026-03-01", "2026-03-02", "2026-03-03"], 8000)
    large = drifted(24_000, 1, days).assign(ref=range(24_000))
    large.to_parquet(folder / "incoming/large.parquet", row_group_size=3000)
    large.assign(debt=large["debt"].astype(str).mask(large["ref"] == 20_000, "?!")).to_parquet(
        folder / "incoming/spoilt.parquet", row_group_size=3000
    )
    for day in 3, 4, 5:
        project.deliver(
            f"{day}.csv", loans(500, day, f"2026-03-0{day}").assign(ref=-day * 1000 - np.arange(500))
        )
    return project


AT_MOST = {"type": "expect_column_values_to_be_between", "kwargs": {"column": "debt", "max_value": 60}}


def finished(project):
    project.run(status=1)
    project.ssa("evaluate")
    return project.everything()


@pytest.fixture(scope="module")
def alone(tmp_path_factory):
    return finished(book(tmp_path_factory.mktemp("alone")))


@pytest.fixture(autouse=True)
def small_parts(alone, monkeypatch):
    monkeypatch.setattr(files, "CHUNK_CELLS", 30_000)


def test_workers_of_its_own_give_the_same_rows(alone, tmp_path):
    assert finished(book(tmp_path, dask=2)) == alone
    assert [row["message"] for row in alone["files"] if "row 20,001" in str(row["message"])]
    assert alone["performance"] and alone["checks"] and alone["reasons"] and alone["slice_drift"]  # noqa: PT018


def test_so_does_a_scheduler_whose_worker_is_killed_midway(alone, tmp_path):
    notes = tmp_path / "notes"
    notes.mkdir()
    local = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "env": {"WORKER_NOTES": str(notes)}}
    with LocalCluster(n_workers=2, threads_per_worker=1, **local) as cluster:
        assert finished(book(tmp_path, dask=cluster.scheduler_address)) == alone
    assert {note.name.split()[0] for note in notes.iterdir()} == {"0", "1", "killed"}
