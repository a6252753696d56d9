"""Percent signs, currency signs and accountants' negatives."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from ssa import DataError
from ssa.config.recipe import Reading
from ssa.sources import amounts, tables
from ssa.sources.amounts import Spelling
from ssa.sources.values import Unreadable
from tests.unit.sources.samples import training


@pytest.mark.parametrize(
    ("cells", "unit", "expected"),
    [
        (["12.92%", " 7.9 %", "-1%", "3", "N/A", None], "", [12.92, 7.9, -1, 3, np.nan, np.nan]),
        (["12,92\u00a0%", "(1,5%)"], "%", [12.92, -1.5]),
        (["12.92%", "0.5%", "0.25"], "fraction", [0.1292, 0.005, 0.25]),
        (["$1,200", "-$5", "$-5", "($1,200,000)", " $(350) ", " $-   "], "", [1200, -5, -5, -1.2e6, -350, 0]),
        (["1.200,50 €", "\u22123 €", "1.200 €"], "", [1200.5, -3, 1200]),
        (["R$ 1.200,50", "R$ 3"], "R$", [1200.5, 3]),
        (["(350)", "350-", "1,200.5", "1e3"], "", [-350, -350, 1200.5, 1000]),
    ],
)
def test_amounts_are_numbers(cells, unit, expected):
    np.testing.assert_array_equal(amounts.numbers(pa.array(cells), None, (), unit), expected)


@pytest.mark.parametrize(
    ("cells", "unit", "reason"),
    [
        (["$5", "€5"], "", "is not in $"),
        (["5", "€5"], "$", "is not in $"),
        (["5 €", "1.200 €"], "", "decimal mark in doubt"),
        (["5 €", "1,200 €"], "", "decimal mark in doubt"),
        (["0.2", "0.45%"], "fraction", "divided by 100"),
        (["€5", "€50k+"], "", "not a plain number"),
        (["(5)", "(-5)"], "", "not a plain number"),
        (["(5)", "(5"], "", "not a plain number"),
    ],
)
def test_what_is_in_doubt_is_named(cells, unit, reason):
    with pytest.raises(Unreadable) as caught:
        amounts.numbers(pa.array(cells), None, (), unit)
    assert (caught.value.position, caught.value.value, reason in caught.value.reason) == (1, cells[1], True)


@pytest.mark.parametrize(
    "cells",
    [
        ["12.90%", "7.05%", "-0.10%"],
        ["$1,200", "$5", "($1,234,567)", "$0.5"],
        ["1.200,50 €", "-3,00 €"],
        ["1200", "350-"],
    ],
)
def test_a_spelling_gives_the_text_back(cells):
    numbers = amounts.numbers(pa.array(cells), None, ())
    assert list(map(Spelling.of(pa.array(cells), None).spell, numbers)) == cells


def test_training_has_amounts_wherever_their_first_mark_comes(tmp_path):
    rows = ["1;5;€0-50k;$5;0,5"] * 200 + ["(1.200);5%;€50k+;€5;0,5"]
    frame = training(tmp_path / "train.csv", "\n".join(["late;rate;band;mixed;clue", *rows]))
    assert frame.iloc[-1].tolist() == [-1200, 5, "€50k+", "€5", 0.5]


def test_declared_types_rule_and_a_frame_is_left_as_it_was():
    given = pd.DataFrame({"a": ["5%", "6%"], "b": ["5%", "6%"], "c": pd.Categorical(["5%", "6%"])})
    before = given.copy()
    assert tables.read_training(given, Reading(), {"b": "text"}).iloc[0].tolist() == [5, "5%", "5%"]
    pd.testing.assert_frame_equal(given, before)
    with pytest.raises(DataError, match="'a', row 2: 'low' is not a number"):
        tables.read_training(given.assign(a=["5%", "low"]), Reading(), {"a": "number"})
