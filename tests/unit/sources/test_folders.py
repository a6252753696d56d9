"""Folders of Parquet files, and columns in their paths."""

import duckdb
import pandas as pd
import pytest

from ssa import Baseline, DataError
from ssa.config.recipe import Reading
from ssa.sources import files, folders, tables
from tests.loans import loans, risk
from tests.project import ssa
from tests.unit.sources.layouts import TABLE, chunks, saved


@pytest.mark.parametrize("name", ["a.parquet", "a.csv", "a.jsonl"])
def test_folders_give_the_columns_that_a_file_lacks(name, tmp_path):
    path = saved(TABLE[["n"]], tmp_path / "n=-1/Day=2026-03-14/id=007/city=S%C3%A3o Paulo%2FSP" / name)
    (chunk,) = chunks(files.split(path)[0], key="id", time="day")
    assert chunk.frame.to_dict("list") == {"n": list(range(100)), "city": ["São Paulo/SP"] * 100}
    assert (list(map(str, chunk.dates)), set(chunk.key_text().to_pylist())) == (["2026-03-14"], {"007"})
    assert list(tables.read_training(path, Reading(), {})) == ["n"]


def test_a_folder_is_typed_by_the_baseline(tmp_path):
    path = saved(pd.DataFrame({"other": [1, 2]}), tmp_path / "n=07/city=__HIVE_DEFAULT_PARTITION__/a=b.pq")
    assert folders.partition_keys(path) == {"n": "07", "city": None}
    (chunk,) = chunks(path)
    assert (chunk.frame["n"].tolist(), chunk.frame["city"].isna().all()) == ([7, 7], True)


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
