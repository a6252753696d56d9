"""Row groups, and the types that data platforms write."""

import pickle
import uuid
from datetime import datetime

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from ssa import DataError
from ssa.config.recipe import Reading
from ssa.sources import files, tables
from ssa.sources.columns import Column
from tests.unit.sources.layouts import TABLE, chunks, saved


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


def test_sparks_end_of_time_is_kept(tmp_path):
    ends = [datetime(2026, 3, 14), datetime(9999, 12, 31)]
    for name, rows in ("usual", 1), ("open", 2):
        table = pa.table({"end": pa.array(ends[:rows], pa.timestamp("us"))})
        pq.write_table(table, tmp_path / f"{name}.parquet", use_deprecated_int96_timestamps=True)
    for name, dtype in ("usual", "datetime64[ns]"), ("open", "datetime64[us]"):
        column = Column.of("end", tables.read_training(tmp_path / f"{name}.parquet", Reading(), {})["end"])
        frame = tables.read_frame(tmp_path / "open.parquet", [column], Reading())
        assert (column.dtype, column.for_model(frame["end"]).tolist()) == (dtype, ends)
