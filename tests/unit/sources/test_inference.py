"""The types of a training file's columns."""

import pandas as pd

from ssa import Baseline
from tests.loans import loans, risk
from tests.unit.sources.samples import training


def test_amounts_that_become_text_are_told(tmp_path, caplog):
    rows = [f"{n}.5,{n:02}.03.2026,0{n}" for n in range(1, 30)]
    result = training(tmp_path / "train.csv", "\n".join(["fee,day,code", *rows, "about 3,30.03.2026,01"]))
    assert list(result.dtypes) == ["str"] * 3
    (told,) = caplog.messages
    assert "train.csv: column 'fee' is read as text, since row 30 is not a number" in told


def test_long_codes_stay_apart(tmp_path):
    codes, given = [10**17 + 1, 10**17 + 2] * 60, []
    pd.DataFrame({"account": codes}).to_csv(tmp_path / "train.csv", index=False)
    baseline = Baseline.fit(
        tmp_path / "train.csv",
        model=lambda frame: given.append(frame) or frame["account"] % 10,
        types={"account": "category"},
    )
    assert baseline.segments["segment"].tolist() == [str(code) for code in codes[:2]]
    assert baseline.compare(tmp_path / "train.csv").status == "ok"
    assert given[-1]["account"].tolist() == codes


def test_training_may_have_an_empty_column(tmp_path):
    table = loans(300, seed=1).assign(spare=None)
    table.to_csv(tmp_path / "train.csv", index=False)
    baseline = Baseline.fit(tmp_path / "train.csv", model=risk, target="bad", sensitivity={"rows": 20})
    assert baseline.importance.set_index("variable")["importance"]["spare"] == 0
