"""What is too large is refused at once, and what is allowed stays small."""

import numpy as np
import pandas as pd
import pytest

from ssa import Baseline, DataError
from ssa.config import Config
from ssa.config.recipe import Reading
from ssa.profiling import sampling
from ssa.profiling.rows import Rows
from ssa.sources import delimited, limits, tables
from ssa.sources.columns import Column
from tests.loans import loans, risk
from tests.project import ssa

QUICK = {"target": "bad", "sensitivity": {"rows": 20}}


@pytest.mark.parametrize("name", ["a.csv", "a.parquet"])
def test_only_training_is_limited_in_columns(name, tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "COLUMNS", 5)
    (loans(20).to_csv if name == "a.csv" else loans(20).to_parquet)(tmp_path / name)
    with pytest.raises(DataError, match="more than 5 columns"):
        tables.read_training(tmp_path / name, Reading(), {})
    assert len(tables.read_frame(tmp_path / name, [Column("age", "number", "int64")], Reading())) == 20


def test_too_many_inputs_are_refused_before_the_model_runs(monkeypatch):
    monkeypatch.setattr(limits, "INPUTS", 4)
    with pytest.raises(DataError, match="5 inputs, and the limit is 4"):
        Baseline.fit(loans(200), model=lambda _: 1 / 0, **QUICK)


def test_levels_are_limited_only_in_trainings_inputs(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "LEVELS", 50)
    table = loans(200).assign(note=[f"note {n % 150}" for n in range(200)])
    with pytest.raises(DataError, match=r"'note' has more than 50 distinct values.*`ignore`"):
        Baseline.fit(table, model=risk, **QUICK)
    baseline = Baseline.fit(table, model=risk, ignore=["note"], **QUICK)
    assert baseline.compare(table.assign(job=table["note"])).rows == 200

    table.to_csv(tmp_path / "train.csv", index=False)
    ssa("init", tmp_path / "train.csv", "--model", "tests.loans:risk", "-o", tmp_path / "m.yaml")
    assert Config.load(tmp_path / "m.yaml").ignore == ("note",)


def test_a_huge_cell_matters_only_where_it_is_read(tmp_path, monkeypatch):
    path, age = tmp_path / "a.csv", [Column("age", "number", "int64")]
    loans(20).assign(note=["x" * 500_000] + [""] * 19).to_csv(path, index=False)
    assert len(tables.read_frame(path, age, Reading())) == 20
    assert len(tables.read_training(path, Reading(), {})["note"][0]) == 500_000
    with pytest.raises(DataError, match=r"'note', row 1: .* more than 32,767 characters"):
        list(tables.read_chunks(path, age, Reading(), key="note"))
    monkeypatch.setattr(delimited, "BLOCK_BYTES", 1 << 16)
    with pytest.raises(DataError, match="a row is longer than"):
        tables.read_frame(path, age, Reading())


@pytest.mark.parametrize(("length", "kept"), [(10, 50), (1256, 11)])
def test_a_sample_keeps_little_text_however_it_was_cut(length, kept, monkeypatch):
    monkeypatch.setattr(sampling, "TEXT_BUDGET", 10_000)
    monkeypatch.setattr(sampling, "MOST_ROWS", 50)
    columns = {"note": pd.Categorical([str(n).zfill(length) for n in range(1000)])}
    whole = Rows(columns, np.zeros((1000, 1)), keys=np.random.default_rng(0).permutation(1000))
    parts = [sampling.sample(whole.take(indices)) for indices in np.array_split(np.arange(1000), 7)]
    for sample in map(sampling.sample, [whole, Rows.joined(parts)]):
        assert sorted(sample.keys) == list(range(kept))
        assert len(sample.frame["note"].cat.categories) == kept
