"""Rows that hold no record."""

import pytest

from tests.unit.sources.samples import training


@pytest.mark.parametrize("rows", ["Total,,1\nPart,,2\nTotal,,3\n", "Part,a,1\nPart,a,2\nTotal,a,3\n"])
def test_a_level_named_total_is_a_record(rows, tmp_path):
    assert training(tmp_path / "train.csv", f"loss,kind,n\n{rows}")["n"].tolist() == [1, 2, 3]
