"""What an expression may use."""

import numpy as np
import pandas as pd
import pytest

import ssa
from tests.unit.detectors.samples import at, fuzzy, scores


def test_an_expression_cannot_read_a_file(tmp_path):
    (tmp_path / "local.csv").write_text("x\n1\n")
    with pytest.raises(ssa.ConfigError, match="detector it: Permission Error"):
        scores(at([0]), fuzzy(f"(SELECT x FROM read_csv('{tmp_path / 'local.csv'}'))"))


def test_a_baseline_asks_for_the_type_of_an_empty_column():
    table = at(range(20), note=np.nan, score=np.linspace(0, 1, 20))
    with pytest.raises(ssa.ConfigError, match="It reads note as numbers; `types`"):
        ssa.Baseline.fit(table, forecast="score", detectors={"it": fuzzy(1, when="note = 'x'")})


@pytest.mark.parametrize(
    "clock", ["age(ts)", "ago(INTERVAL 1 DAY)", "transaction_timestamp()", "localtimestamp"]
)
def test_the_clock_is_refused_under_its_other_names(clock):
    with pytest.raises(ssa.ConfigError, match="more than its own event"):
        scores(at([0]), fuzzy(1, when=f"{clock} IS NULL"))


def test_an_age_between_columns_needs_no_clock():
    table = at([0], born=pd.Timestamp("2000-01-01"), age=26, today=1)
    assert scores(table, fuzzy("today", when="year(age(ts, born)) = age")) == [1]


def test_the_public_message_quotes_no_event():
    with pytest.raises(ssa.ConfigError, match="SECRET") as caught:
        scores(at([0], user="SECRET"), fuzzy("user"))
    assert caught.value.public.startswith("detector it: it failed with ConversionException.")
    assert "SECRET" not in caught.value.public
