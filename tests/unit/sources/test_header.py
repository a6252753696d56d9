"""Names that are spelled differently from file to file."""

import pandas as pd
import pytest

from ssa.config.recipe import Reading
from ssa.sources import tables
from tests.unit.sources.samples import TABLE, read


@pytest.mark.parametrize("name", ["a.xlsx", "a.parquet", "a.csv.zip", "a.csv.bz2", "a.csv.xz"])
def test_other_formats_with_another_header(name, tmp_path):
    table = TABLE.rename(columns={"Loan Size": "loan_size", "city": " CITY"}).iloc[:, ::-1]
    write = {"a.xlsx": table.to_excel, "a.parquet": table.to_parquet}.get(name, table.to_csv)
    write(tmp_path / name, index=False)
    pd.testing.assert_frame_equal(read(tmp_path / name), TABLE)


def test_training_takes_the_configs_spelling_of_its_columns(tmp_path):
    (tmp_path / "train.csv").write_text("CODE ,Bad,bad,PRÊT\n1,0,1,5\n", encoding="utf-8")
    result = tables.read_training(tmp_path / "train.csv", Reading(), {"code": "text"}, ["bad", "pre\u0302t"])
    assert result.to_dict("records") == [{"code": "1", "Bad": 0, "bad": 1, "pre\u0302t": 5}]
