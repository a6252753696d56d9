"""Parquet as data platforms lay it out: row groups, and folders that hold columns."""

import pickle

import pandas as pd
import pytest

from ssa import DataError
from ssa.config import Reading
from ssa.sources import files, hive, tables
from ssa.sources.columns import Column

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
