"""Kinds of table, and damaged files."""

import duckdb
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from ssa import Baseline, DataError, detect
from ssa.sources import files, tables
from tests.loans import loans, risk
from tests.unit.sources.samples import CLEAN, TABLE, read


@pytest.mark.parametrize("name", ["a.parquet", "a.xlsx", "a.csv.gz", "a.csv.zip", "a.jsonl", "a.csv"])
def test_a_damaged_file_is_a_data_error(name, tmp_path):
    (tmp_path / name).write_bytes(np.random.default_rng(0).bytes(3000))
    with pytest.raises(DataError):
        read(tmp_path / name)


class Stream:
    """Like a Polars frame: only the stream interface, with text and categories as string views."""

    def __init__(self, frame, coded=False):
        table = pa.table(frame)
        for i, column in enumerate(table.columns):
            if column.type == pa.large_string():
                views = column.combine_chunks().cast(pa.string_view())
                table = table.set_column(
                    i, table.field(i).name, views.dictionary_encode() if coded else views
                )
        self.__arrow_c_stream__ = table.replace_schema_metadata().__arrow_c_stream__


@pytest.mark.parametrize(
    "stream",
    [
        Stream,
        lambda frame: Stream(frame, coded=True),
        duckdb.from_df,
        lambda frame: pa.table(frame).to_reader(),
    ],
    ids=["views", "coded views", "duckdb", "read once"],
)
def test_a_table_may_be_any_arrow_stream(stream):
    table = loans(300).assign(ref=[f"A{n}" for n in range(300)], at="2026-03-14")
    options = {"model": risk, "target": "bad", "id": "ref", "time": "at", "sensitivity": {"rows": 20}}
    expected = Baseline.fit(table, holdout=table, **options)
    baseline = Baseline.fit(stream(table), holdout=stream(table), **options)
    pd.testing.assert_frame_equal(baseline.importance, expected.importance)
    pd.testing.assert_frame_equal(baseline.compare(stream(table)).drift, expected.compare(table).drift)
    pd.testing.assert_frame_equal(baseline.explain(stream(table)), expected.explain(table))
    scored = detect(stream(table), {"it": {"kind": "fuzzy", "when": "job = 'self'", "score": 1}})
    assert scored["it"].tolist() == (table["job"] == "self").tolist()


@pytest.mark.parametrize("given", [[1, 2], TABLE["count"]])
def test_what_is_not_a_table_is_refused(given):
    with pytest.raises(DataError, match="a table must be"):
        read(given)


@pytest.mark.parametrize(
    ("name", "text", "public"),
    [
        (
            "a.csv",
            CLEAN.replace("99.25", "SECRET"),
            "row 2: the value is not a number",
        ),
        (
            "a.csv",
            CLEAN + '1,2,"SECRET,True\n1,2,Sion",True\n',
            "row 121: the quote makes one value",
        ),
        ("a.csv", "1,2,SECRET,True\n", "'city' and 'owner' are missing."),
        ("a.jsonl", "SECRET", "a.jsonl: line 1 is not one JSON object, as JSON Lines needs"),
    ],
    ids=["value", "quote", "no header", "json"],
)
def test_the_public_message_quotes_no_record(name, text, public, tmp_path):
    (tmp_path / name).write_text(text, encoding="utf-8")
    with pytest.raises(DataError, match="SECRET") as caught, tables.naming(tmp_path / name, ""):
        read(tmp_path / name)
    assert public in caught.value.public
    assert "SECRET" not in caught.value.public


def test_the_public_message_quotes_no_other_library():
    with pytest.raises(DataError, match="SECRET") as caught, files.readable():
        raise ValueError("SECRET")
    assert caught.value.public == "it cannot be read."
