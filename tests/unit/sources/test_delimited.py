"""Delimited text that spans many blocks."""

import pandas as pd

from ssa import Baseline
from ssa.sources import delimited
from tests.unit.sources.samples import training


def test_types_come_from_the_baseline_however_late_the_odd_value(tmp_path, monkeypatch):
    monkeypatch.setattr(delimited, "BLOCK_BYTES", 1 << 16)
    given = []
    training = pd.DataFrame({"n": [1, 2] * 10, "code": ["7", "x"] * 10})
    baseline = Baseline.fit(training, model=lambda frame: given.append(frame) or frame["n"])
    (tmp_path / "batch.csv").write_text("n,code\n" + "1,7\n" * 100_000 + "1.7,007\n")
    assert baseline.compare(tmp_path / "batch.csv").rows == 100_001
    assert given[-1].iloc[-1].tolist() == [1.7, "007"]


def test_a_row_named_total_is_dropped_only_at_the_end(tmp_path, monkeypatch):
    monkeypatch.setattr(delimited, "BLOCK_BYTES", 32)
    rows = [f"{'Total' if n % 5 == 4 else 'Parts'},{n}" for n in range(101)]
    assert training(tmp_path / "a.csv", "\n".join(["kind,n", *rows]))["n"].tolist() == list(range(101))
