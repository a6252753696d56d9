"""Parquet as data platforms lay it out: row groups, and folders that hold columns."""

import pickle
import uuid

import duckdb
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from ssa import Baseline, DataError
from ssa.config.recipe import Reading
from ssa.sources import files, hive, tables
from ssa.sources.columns import Column
from tests.loans import loans, risk
from tests.project import ssa

TABLE = pd.DataFrame({"n": range(100), "city": ["Bern", "São Paulo/SP"] * 50})
COLUMNS = [Column.of(name, column) for name, column in TABLE.items()]


def chunks(table, columns=COLUMNS, **roles):
    return list(tables.read_chunks(table, columns, Reading(), **roles))


def saved(frame, path):
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.suffix == ".jsonl":
        frame.to_json(path, orient="records", lines=True)
    else:
        (frame.to_csv if path.suffix == ".csv" else frame.to_parquet)(path, index=False)
    return path


def test_row_groups_count_rows_from_the_start_of_the_file(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "CHUNK_CELLS", 60)
    TABLE.to_parquet(tmp_path / "a.parquet", row_group_size=15)
    parts = pickle.loads(pickle.dumps(files.split(tmp_path / "a.parquet")))
    assert [part.groups for part in parts] == [(0, 1), (2, 3), (4, 5), (6,)]
    read = [chunk for part in parts for chunk in chunks(part)]
    assert [chunk.start for chunk in read] == [chunk.frame["n"][0] for chunk in read]
    assert [n for chunk in read for n in chunk.frame["n"]] == list(range(100))

    TABLE.astype(str).replace("70", "many").to_parquet(tmp_path / "a.parquet", row_group_size=15)
    with pytest.raises(DataError, match=r"a.parquet: column 'n', row 71"), tables.naming(parts[2], ""):
        chunks(parts[2])


def test_what_cannot_be_split_stays_whole(tmp_path):
    (tmp_path / "damaged.parquet").write_bytes(b"PAR1")
    for path in saved(TABLE, tmp_path / "a.csv"), tmp_path / "damaged.parquet", tmp_path / "gone.parquet":
        assert files.split(path) == [path]
    (empty,) = files.split(saved(TABLE[:0], tmp_path / "empty.parquet"))
    assert [len(chunk.frame) for chunk in chunks(empty)] == [0]


@pytest.mark.parametrize("name", ["a.parquet", "a.csv", "a.jsonl"])
def test_folders_give_the_columns_that_a_file_lacks(name, tmp_path):
    path = saved(TABLE[["n"]], tmp_path / "n=-1/Day=2026-03-14/id=007/city=S%C3%A3o Paulo%2FSP" / name)
    (chunk,) = chunks(files.split(path)[0], key="id", time="day")
    assert chunk.frame.to_dict("list") == {"n": list(range(100)), "city": ["São Paulo/SP"] * 100}
    assert (list(map(str, chunk.dates)), set(chunk.key_text().to_pylist())) == (["2026-03-14"], {"007"})
    assert list(tables.read_training(path, Reading(), {})) == ["n"]


def test_a_folder_is_typed_by_the_baseline(tmp_path):
    path = saved(pd.DataFrame({"other": [1, 2]}), tmp_path / "n=07/city=__HIVE_DEFAULT_PARTITION__/a=b.pq")
    assert hive.partition(path) == {"n": "07", "city": None}
    (chunk,) = chunks(path)
    assert (chunk.frame["n"].tolist(), chunk.frame["city"].isna().all()) == ([7, 7], True)


def test_uuids_bytes_and_sparks_times(tmp_path):
    key, late = uuid.UUID(int=7), pd.Timestamp("2026-03-14 23:30")
    table = pa.table(
        {"n": [1], "city": ["Zürich".encode()], "id": pa.array([key.bytes], pa.uuid()), "at": [late]}
    )
    pq.write_table(table, tmp_path / "a.parquet", use_deprecated_int96_timestamps=True, store_schema=False)
    (chunk,) = chunks(tmp_path / "a.parquet", key="id", time="at", zone="Asia/Tokyo")
    assert (chunk.frame["city"][0], chunk.key_text().to_pylist()) == ("Zürich", [str(key)])
    assert list(map(str, chunk.dates)) == ["2026-03-15"]


def test_chunks_follow_bytes_and_not_row_groups(tmp_path, monkeypatch):
    TABLE.to_parquet(tmp_path / "tiny.parquet", row_group_size=2)
    assert len(chunks(tmp_path / "tiny.parquet")) == 1
    monkeypatch.setattr(files, "CHUNK_CELLS", 200_000)
    TABLE.assign(city=[f"{n:020000}" for n in range(100)]).to_parquet(tmp_path / "long.parquet")
    assert [len(chunk.frame["city"].cat.categories) for chunk in chunks(tmp_path / "long.parquet")] == [
        19
    ] * 5 + [5]


def as_pandas(frame, folder):
    frame.to_parquet(folder, partition_cols=["late", "job"])


def as_duckdb(frame, folder):
    duckdb.from_df(frame).write_parquet(str(folder), partition_by=["late", "job"])


def as_spark(frame, folder):
    for (late, job), rows in frame.groupby(["late", "job"]):
        path = folder / f"late={late}/job={job}/part-00000-c000.snappy.parquet"
        saved(rows.drop(columns=["late", "job"]), path).with_name(f".{path.name}.crc").write_bytes(b"crc")
    (folder / "_SUCCESS").touch()
    saved(frame, folder / "_temporary/0/part-00001.parquet")


ORDER = ["late", "job", "debt", "noise"]
LOANS = loans(400).sort_values(ORDER, ignore_index=True)


@pytest.mark.parametrize("write", [as_pandas, as_duckdb, as_spark])
def test_a_folder_is_a_table(write, tmp_path):
    folder = tmp_path / "env=prod" / "age=1"
    folder.parent.mkdir()
    write(LOANS, folder)
    read = tables.read_training(folder, Reading(), {})  # DuckDB keeps no order of rows
    pd.testing.assert_frame_equal(read.sort_values(ORDER, ignore_index=True), LOANS, check_like=True)
    baseline = Baseline.fit(folder, model=risk, target="bad", holdout=folder, sensitivity={"rows": 50})
    pd.testing.assert_frame_equal(baseline.compare(folder).drift, baseline.compare(read).drift)
    pd.testing.assert_frame_equal(baseline.explain(folder), baseline.explain(read))


def test_the_commands_take_a_folder(tmp_path):
    folder, config, output = tmp_path / "loans", tmp_path / "monitor.yaml", tmp_path / "out.parquet"
    as_spark(LOANS, folder)
    ssa("init", folder, "--holdout", folder, "--model", "tests.loans:risk", "--target", "bad", "-o", config)
    ssa("baseline", config)
    assert "for 400 records" in ssa("explain", config, folder, "-o", output).stdout
    assert "Give -o another" in ssa("explain", config, folder, "-o", folder / "a.parquet", status=2).stderr
    config.write_text("detectors: {tardy: {kind: fuzzy, when: late > 1, score: 1}}")
    ssa("detect", config, folder, "-o", output)
    assert pd.read_parquet(output)["tardy"].tolist() == (LOANS["late"] > 1).tolist()


@pytest.mark.parametrize(
    ("name", "second", "message"),
    [
        (
            "part-10.parquet",
            TABLE.astype(str).replace("2", "two"),
            "part-10.parquet: column 'n', row 3:|types",
        ),
        ("part-10.parquet", TABLE[["n"]], "part-10.parquet: column 'city' is"),
        ("part-10.csv", TABLE, "part-10.csv is not Parquet"),
        ("_delta_log/0.jsonl", TABLE, "Delta table"),
    ],
)
def test_a_fault_in_a_folder_names_its_file(name, second, message, tmp_path):
    saved(TABLE, tmp_path / "part-2.parquet")
    saved(second, tmp_path / name)
    for read in chunks, lambda folder: tables.read_training(folder, Reading(), {}):
        with pytest.raises(DataError, match=message):
            read(tmp_path)
