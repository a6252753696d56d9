"""Side tables."""

import re

import pytest

import ssa
from tests.unit.detectors.samples import at, fuzzy, scores


def test_an_empty_side_table_matches_nothing(tmp_path):
    (tmp_path / "staff.csv").write_text("name\n")
    outsider = fuzzy(1, when="user NOT IN (SELECT name FROM staff)")
    assert scores(at([0]), outsider, side_tables={"staff": tmp_path / "staff.csv"}) == [1]


def test_the_public_message_quotes_no_side_table(tmp_path):
    (tmp_path / "staff.csv").write_text("grade\nSECRET\n")
    with pytest.raises(ssa.ConfigError, match="SECRET") as caught:
        scores(at([0]), fuzzy(1), side_tables={"staff": tmp_path / "staff.csv"}, types={"grade": "number"})
    assert re.match(
        r"side_tables\.staff: .*staff\.csv: column 'grade', row 1: the value", caught.value.public
    )
