"""Batches and outcomes from partitioned folders and from an object store."""

import errno
from pathlib import Path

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


def states(report):
    return {entry["file"].rpartition("/")[2]: entry["state"] for entry in report["files"]}


def test_a_file_that_cannot_be_opened_waits_while_the_others_are_read(project, monkeypatch):
    project.start(labels="outcomes/*", **SETTINGS)
    for name, rows in {"a.csv": BOOK[:600], "b.csv": BOOK[600:]}.items():
        project.deliver(name, rows.drop(columns="bad"))
        project.tell(name, rows[["ref", "bad"]])
    opened = Path.open

    def refusing(path, *arguments, **options):  # no mode would keep root out
        if path.name == "a.csv":
            raise PermissionError(errno.EACCES, "Permission denied")
        return opened(path, *arguments, **options)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "open", refusing)
        for command in "run", "evaluate":
            assert states(project.json(command, status=1)) == {"a.csv": "rejected", "b.csv": "processed"}
        assert "Still cannot read incoming/a.csv" in project.ssa("run").stderr
        assert ("schema", None, "open") in project.alerts()
    assert states(project.run()) == states(project.json("evaluate")) == {"a.csv": "processed"}
    assert ("schema", None, "open") not in project.alerts()


def test_folder_markers_and_cold_storage_hold_up_no_other_object(project, bucket):
    def put(key, rows=None, **options):
        body = b"" if rows is None else rows.to_parquet()
        bucket.call_s3("put_object", Bucket="bank", Key=key, Body=body, **options)

    for marker in "scored/", "scored/empty/", "scored/march/", "scored/march_$folder$", "train/":
        put(marker)
    put("train/part.parquet", loans(3000, seed=1001))
    put("scored/march/a.parquet", BOOK[:600])
    put("scored/march/b.parquet", BOOK[600:], StorageClass="GLACIER")
    report = project.start(training="s3://bank/train", batches="s3://bank/scored", **SETTINGS).run(status=1)
    assert states(report) == {"a.parquet": "processed", "b.parquet": "rejected"}
    assert "cold storage" in report["files"][1]["message"]

    put("scored/march/a.parquet", BOOK[:600], StorageClass="GLACIER")
    bucket.call_s3("restore_object", Bucket="bank", Key="scored/march/b.parquet", RestoreRequest={"Days": 1})
    assert states(project.run()) == {"b.parquet": "processed"}


@pytest.mark.parametrize(("root", "pattern"), [("", "incoming"), ("s3://bank/", "incoming/**/*.parquet")])
def test_a_delta_tables_files_are_refused_and_the_others_are_read(project, bucket, root, pattern):
    for name, contents in {
        "table/_delta_log/00000000000000000000.json": b"{}",
        "table/job=self/part-0.parquet": BOOK[:600].to_parquet(),
        "plain.parquet": BOOK[600:].to_parquet(),
    }.items():
        with fsspec.open(
            f"{root or project.folder}/incoming/{name}".replace("bank//", "bank/"), "wb"
        ) as file:
            file.write(contents)
    report = project.start(batches=root + pattern, **SETTINGS).run(status=1)
    assert states(report) == {"plain.parquet": "processed", "part-0.parquet": "rejected"}
    assert "Delta table" in report["files"][1]["message"]
    assert project.run()["files"] == []
