"""The types and times of events."""

import numpy as np
import pytest

import ssa
from tests.unit.detectors.samples import PAIR, at, fuzzy, scores


def test_windows_run_on_real_time_when_the_clocks_change():
    times = ["2026-10-25T02:00+02:00", "2026-10-25T02:59+02:00", "2026-10-25T02:01+01:00"]
    assert scores(at(range(3), ts=times), PAIR, timezone="Europe/Paris") == [0, 0, 1]
    spring = at(range(2), ts=["2026-03-29 01:59", "2026-03-29 03:01"])
    assert scores(spring, PAIR | {"when": "hour(ts) = 3"}, timezone="Europe/Paris") == [0, 1]


@pytest.mark.parametrize("when", ["note = 'x'", "note LIKE 'x%'", "note > 3", "ramp(note, 1, 2) > 0"])
def test_an_empty_column_suits_any_expression(when, tmp_path):
    table = at([0, 1], note=None, failed=[True, False])
    table.to_csv(tmp_path / "a.csv", index=False)
    for given in table, tmp_path / "a.csv":
        assert scores(given, fuzzy(1, when=f"{when} OR failed")) == [1, 0]
        assert scores(given, PAIR | {"per": "note", "where": when}) == [0, 0]
        assert scores(given, PAIR | {"distinct": "note"}) == [0, 1]


def test_a_bad_value_in_a_folder_is_placed_in_its_own_file(tmp_path):
    table = at(range(20), size=np.arange(20), score=np.linspace(0, 1, 20))
    detectors = {"it": fuzzy("size / 20", input=True)}
    baseline = ssa.Baseline.fit(table, forecast="score", time="ts", detectors=detectors)
    table.to_parquet(tmp_path / "a.parquet")
    table.assign(size=["1", "big"] * 10).to_parquet(tmp_path / "b.parquet")
    with pytest.raises(ssa.DataError, match=r"b\.parquet: column 'size', row 2:"):
        baseline.compare(tmp_path)
