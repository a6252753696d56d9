"""Blanks and decimal marks."""

from decimal import Decimal

import numpy as np
import pyarrow as pa
import pytest

from ssa.config.recipe import Reading
from ssa.sources.columns import Column
from tests.unit.sources.samples import TABLE, read


def test_settings_settle_what_is_ambiguous(tmp_path):
    (tmp_path / "batch.csv").write_text('Loan Size,count,city,owner\n"1,200",-1,?,True\n')
    assert read(tmp_path / "batch.csv", Reading(decimal="."))["Loan Size"][0] == 1200
    result = read(tmp_path / "batch.csv", Reading(decimal=",", blanks=["-1", "?"])).iloc[0]
    assert (result["Loan Size"], result.isna().tolist()) == (1.2, [False, True, True, False])


@pytest.mark.parametrize("given", [[-999, 5], [-999.0, 5.0], ["-999.00", "5"]])
def test_a_number_that_means_blank_does_so_in_any_format(given):
    result = Column("v", "number", "float64").read(pa.array(given), Reading(blanks=["-999"]))
    assert (np.isnan(result[0]), result[1]) == (True, 5)


@pytest.mark.parametrize(
    ("name", "cells", "decimal"),
    [
        ("a.xlsx", [1.125, 0.5, 1140], ","),
        ("a.xlsx", [1.125, "0,5", "1.140"], None),
        ("a.parquet", [Decimal("1.125"), Decimal("0.5"), Decimal(1140)], ","),
    ],
)
def test_a_decimal_comma_leaves_stored_numbers_alone(name, cells, decimal, tmp_path):
    table = TABLE[:3].assign(**{"Loan Size": cells})
    (table.to_excel if name == "a.xlsx" else table.to_parquet)(tmp_path / name, index=False)
    assert read(tmp_path / name, Reading(decimal=decimal))["Loan Size"].tolist() == [1.125, 0.5, 1140]
