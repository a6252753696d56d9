"""JSON Lines."""

import json

import pytest

from ssa import DataError
from ssa.config.recipe import Reading
from ssa.sources import tables
from ssa.sources.columns import Column
from tests.unit.sources.samples import training


def test_broken_json_names_its_line(tmp_path):
    with pytest.raises(DataError, match="line 3 is not one JSON object"):
        training(tmp_path / "train.jsonl", '{"a": 1}\n\n{"a":')


def test_values_are_kept_as_written(tmp_path):
    lines = [{"id": 10**17 + 1, "size": 1, "at": "2026-03-14T23:30:00Z"}, {"size": "N/A", "at": "2026-03-14"}]
    (tmp_path / "a.jsonl").write_text("\n".join(map(json.dumps, lines)))
    size = Column("size", "number", "float64")
    (chunk,) = tables.read_chunks(
        tmp_path / "a.jsonl", [size], Reading(), key="id", time="at", zone="Asia/Tokyo"
    )
    assert chunk.key_text().to_pylist() == [str(10**17 + 1), None]
    assert chunk.frame["size"].isna().tolist() == [False, True]
    assert chunk.days.astype(str).tolist() == ["2026-03-15", "2026-03-14"]
