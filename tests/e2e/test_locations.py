"""Batches and outcomes from partitioned folders and from an object store."""

import fsspec
import numpy as np
import pytest
from moto.server import ThreadedMotoServer

from tests.conftest import SECRET
from tests.loans import drifted, loans
from tests.project import Project

BOOK = drifted(1800, 1, np.repeat(["2026-03-01", "2026-03-02", "2026-03-03"], 600)).assign(ref=range(1800))
SETTINGS = {"time": "at", "id": "ref", "reasons": {"records": 0}}
TABLES = ["batches", "drift", "bins", "alerts", "performance"]


def concluded(project):
    project.run()
    project.ssa("evaluate")
    # The figures of harm and of a refresh's gain rest on the order of rows, which the files decide.
    return project.results(["harm", "loss_rise", "excess_loss", "message", "points", "thin_share"], TABLES)


@pytest.fixture(scope="module")
def from_one_file(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("plain")).start(labels="outcomes/*", **SETTINGS)
    project.deliver("all.csv", BOOK.drop(columns="bad"))
    project.tell("all.csv", BOOK[["ref", "bad"]])
    return concluded(project)


@pytest.fixture
def bucket(monkeypatch):
    server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    settings = {
        "AWS_ENDPOINT_URL": f"http://127.0.0.1:{server.get_host_and_port()[1]}",
        "AWS_ACCESS_KEY_ID": "test",
        "AWS_SECRET_ACCESS_KEY": SECRET,
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_EC2_METADATA_DISABLED": "true",
    }
    for name, value in settings.items():
        monkeypatch.setenv(name, value)
    fsspec.get_filesystem_class("s3").clear_instance_cache()
    store = fsspec.filesystem("s3", skip_instance_cache=True)
    store.mkdirs("bank", exist_ok=True)
    yield store
    store.rm("bank", recursive=True)
    server.stop()


def test_hive_partitions_give_their_columns_and_a_writers_litter_is_left(project, from_one_file):
    project.start(batches="incoming", labels="outcomes/*", **SETTINGS).tell("all.csv", BOOK[["ref", "bad"]])
    BOOK.drop(columns="bad").to_parquet(project.folder / "incoming", partition_cols=["at", "job"])
    BOOK.to_parquet(project.folder / "incoming/_temporary", partition_cols=["at"])
    (project.folder / "incoming/_SUCCESS").touch()
    assert concluded(project) == from_one_file


def test_the_same_bytes_in_another_partition_are_other_rows(project):
    project.start(batches="incoming", time="at")
    for day in "2026-03-01", "2026-03-02":
        (project.folder / f"incoming/at={day}").mkdir()
        project.deliver(f"at={day}/part.csv", loans(300))
    assert [batch["batch"] for batch in project.run()["batches"]] == ["2026-03-01", "2026-03-02"]


def test_an_object_store_is_read_like_a_folder(project, bucket, from_one_file):
    bucket.pipe("bank/train.csv", loans(3000, seed=1001).to_csv(index=False).encode())
    bucket.pipe("bank/outcomes/all.csv", BOOK[["ref", "bad"]].to_csv(index=False).encode())
    for day, rows in BOOK.groupby("at"):
        bucket.pipe(f"bank/scored/at={day}/part.parquet", rows.drop(columns=["at", "bad"]).to_parquet())
    urls = {
        "training": "s3://bank/train.csv",
        "batches": "s3://bank/scored",
        "labels": "s3://bank/outcomes/*.csv",
    }
    assert concluded(project.start(**urls, **SETTINGS)) == from_one_file
    assert project.run()["files"] == []
    assert project.json("challenge", "tests.loans:other_risk")["records"] == 1800

    bucket.pipe("bank/scored/at=2026-03-03/part.parquet", loans(250).to_parquet())
    [entry] = project.run()["files"]
    assert (entry["file"], entry["message"]) == (
        "s3://bank/scored/at=2026-03-03/part.parquet",
        "replaces 600 earlier rows",
    )
    assert list((project.folder / "ssa-data/scratch").iterdir()) == []


def test_a_store_that_cannot_be_used_is_a_clear_error_that_shows_no_secret(project, bucket):
    project.start()
    refused = project.configure(batches=f"s3://test:{SECRET}@bank/*").ssa("run", status=2).stderr
    assert ("in the environment" in refused, SECRET in refused) == (True, False)
    assert "gcsfs" in project.configure(batches="gs://bank/*").ssa("run", status=2).stderr
    assert (
        "s3://bank/none.csv"
        in project.configure(training="s3://bank/none.csv").ssa("baseline", status=1).stderr
    )
