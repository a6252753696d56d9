"""Spreadsheets."""

import pandas as pd

from ssa.config.recipe import Reading
from ssa.sources import tables
from tests.unit.sources.samples import TABLE


def test_a_sheet_of_notes_is_not_the_training_table(tmp_path):
    with pd.ExcelWriter(tmp_path / "train.xlsx") as book:
        pd.DataFrame({"Notes": ["Exported in March"]}).to_excel(book, sheet_name="Read me", index=False)
        TABLE.to_excel(book, index=False)
    pd.testing.assert_frame_equal(tables.read_training(tmp_path / "train.xlsx", Reading(), {}), TABLE)
