"""Headers and rows of units."""

import pytest

from ssa import DataError
from tests.unit.sources.samples import training


@pytest.mark.parametrize(
    "text",
    [
        "39,Male,Own\n50,Male,Rent\n39,Female,Own\n",
        "0.31,-1.2,7e3\n0.52,0.4,8e3\n0.11,-2.6,1e3\n",
        "ann;1,5;;2026-01-03\nbob;2,25;3;2026-01-04\ncy;0,5;4;2026-01-05\n",
    ],
)
def test_training_needs_a_header(text, tmp_path):
    with pytest.raises(DataError, match="add a header row"):
        training(tmp_path / "train.csv", text)


@pytest.mark.parametrize("names", ["0,1,2", "2024,2025,2026", "0.5,0.75,y", "400.5,401.5,402.5"])
def test_numbers_may_be_names(names, tmp_path):
    assert ",".join(training(tmp_path / "train.csv", f"{names}\n0,0,0\n1,1,2\n3,2,5\n")) == names


@pytest.mark.parametrize(
    ("first", "rows"),
    [(",kg,[m]", 2), ("-,-,-", 2), ("c,-,-", 3), (",NULL,NULL", 3), (",,3", 3), (",inf,", 3)],
)
def test_only_a_row_of_units_is_skipped_and_that_is_told(first, rows, tmp_path, caplog):
    assert len(training(tmp_path / "train.csv", f"name,mass,size\n{first}\na,1,2\nb,3,4\n")) == rows
    assert ("train.csv: the row under the header" in caplog.text) == (rows == 2)
