"""Files as people save them give the clean file's result, or a message that names the cause."""

import gzip
import unicodedata
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from ssa import Baseline, DataError
from ssa.config import Reading
from ssa.sources import delimited, tables, times
from ssa.sources.columns import Column
from ssa.sources.values import Unreadable

TABLE = pd.DataFrame(
    {
        "Loan Size": [1200.5, 99.25, np.nan, 15000.0] * 30,
        "count": [1, 2, 3, 1000] * 30,
        "city": ["Zürich", "Besançon", None, 'a, "b";\nc'] * 30,
        "owner": [True, False, True, True] * 30,
    }
)
CLEAN = TABLE.to_csv(index=False)
SAVED = {
    "semicolons.csv": TABLE.to_csv(index=False, sep=";", decimal=",").encode(),
    "tabs.tsv": TABLE.to_csv(index=False, sep="\t").encode(),
    "bom.csv": CLEAN.encode("utf-8-sig"),
    "utf16.csv": CLEAN.encode("utf-16"),
    "windows.csv": TABLE.to_csv(index=False, lineterminator="\r\n").encode("cp1252"),
    "title.csv": f"Loans for March,,,\n\n{CLEAN}".encode(),
    "empty-rows.csv": f"{CLEAN},,,\n\n  \n".encode(),
    "joined.csv": b"".join(part.to_csv(index=False).encode("utf-8-sig") for part in (TABLE[:7], TABLE[7:])),
    "totals.csv": f"{CLEAN}Total,30180,,\n,,,\n".encode(),
    "blanks.csv": TABLE.to_csv(index=False, na_rep="N/A").encode(),
    "errors.csv": CLEAN.replace("\n,3,", "\n#DIV/0!,3,").encode(),
    "decomposed.csv": unicodedata.normalize("NFD", CLEAN).replace("a, ", "a,\u00a0").encode(),
    "truths.csv": CLEAN.replace("True", "yes").replace("False", "NO").encode(),
    "grouped.csv": CLEAN.replace("15000.0", '"15,000.00"').replace(",1000,", ',"1,000",').encode(),
    "padded.csv": CLEAN.replace("99.25,2,Besançon", " 99.25 , 2, Besançon ").encode(),
    "packed.csv.gz": gzip.compress(CLEAN.encode()),
    "lines.jsonl": TABLE.to_json(orient="records", lines=True).replace('"city":null,', "").encode(),
}


def read(path, reading=None):
    columns = [Column.of(name, column) for name, column in TABLE.items()]
    frame = tables.read_frame(path, columns, reading or Reading())
    return pd.DataFrame({column.name: column.for_model(frame[column.name]) for column in columns})


@pytest.mark.parametrize("name", SAVED)
def test_saved_forms_read_as_the_clean_table(name, tmp_path):
    (tmp_path / name).write_bytes(SAVED[name])
    pd.testing.assert_frame_equal(read(tmp_path / name), TABLE)


@pytest.mark.parametrize("name", sorted(set(SAVED) - {"decomposed.csv", "truths.csv", "padded.csv"}))
def test_saved_forms_of_training_get_the_same_types(name, tmp_path):
    (tmp_path / name).write_bytes(SAVED[name])
    pd.testing.assert_frame_equal(tables.read_training(tmp_path / name, Reading(), {}), TABLE)


@pytest.mark.parametrize("name", ["a.xlsx", "a.parquet", "a.csv.zip", "a.csv.bz2", "a.csv.xz"])
def test_other_formats_with_another_header(name, tmp_path):
    table = TABLE.rename(columns={"Loan Size": "loan_size", "city": " CITY"}).iloc[:, ::-1]
    write = {"a.xlsx": table.to_excel, "a.parquet": table.to_parquet}.get(name, table.to_csv)
    write(tmp_path / name, index=False)
    pd.testing.assert_frame_equal(read(tmp_path / name), TABLE)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN.replace("count", "cuont"), "column 'count' is missing. Did you mean 'cuont'"),
        (CLEAN.replace("owner", "count"), "2 columns named 'count'"),
        (CLEAN.replace("99.25", "many"), "column 'Loan Size', row 2: 'many' is not a number.*reading.blanks"),
        (CLEAN.replace("99.25", "$99.25"), "row 2: '.99.25' is not a plain number; save it with no unit"),
        (CLEAN.replace("False", "maybe"), "column 'owner', row 2: 'maybe' is neither"),
        (CLEAN + "1,2\n", "Expected 4 columns, got 2"),
        ('Loan Size,count,city,owner\n"1,200",1,a,True\n', "'1,200' leaves the decimal mark in doubt"),
    ],
)
def test_what_cannot_be_read_names_its_cause(text, message, tmp_path):
    (tmp_path / "batch.csv").write_text(text, encoding="utf-8")
    with pytest.raises(DataError, match=message):
        read(tmp_path / "batch.csv")


def test_settings_settle_what_is_ambiguous(tmp_path):
    (tmp_path / "batch.csv").write_text('Loan Size,count,city,owner\n"1,200",-1,?,True\n')
    assert read(tmp_path / "batch.csv", Reading(decimal="."))["Loan Size"][0] == 1200
    found = read(tmp_path / "batch.csv", Reading(decimal=",", blanks=["-1", "?"])).iloc[0]
    assert (found["Loan Size"], found.isna().tolist()) == (1.2, [False, True, True, False])


@pytest.mark.parametrize("name", ["a.parquet", "a.xlsx", "a.csv.gz", "a.csv.zip", "a.jsonl", "a.csv"])
def test_a_damaged_file_is_a_data_error(name, tmp_path):
    (tmp_path / name).write_bytes(np.random.default_rng(0).bytes(3000))
    with pytest.raises(DataError):
        read(tmp_path / name)


def test_types_come_from_the_baseline_however_late_the_odd_value(tmp_path, monkeypatch):
    monkeypatch.setattr(delimited, "BLOCK_BYTES", 1 << 16)
    given = []
    training = pd.DataFrame({"n": [1, 2] * 10, "code": ["7", "x"] * 10})
    baseline = Baseline.fit(training, model=lambda frame: given.append(frame) or frame["n"])
    (tmp_path / "batch.csv").write_text("n,code\n" + "1,7\n" * 100_000 + "1.7,007\n")
    assert baseline.compare(tmp_path / "batch.csv").rows == 100_001
    assert given[-1].iloc[-1].tolist() == [1.7, "007"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_the_sampled_head_may_end_inside_a_character(encoding, tmp_path, monkeypatch):
    table = TABLE.assign(city="Zürich 🏠")
    table.to_csv(tmp_path / "batch.csv", index=False, encoding=encoding)
    for size in range(1000, 1060):
        monkeypatch.setattr(delimited, "HEAD_BYTES", size)
        pd.testing.assert_frame_equal(read(tmp_path / "batch.csv"), table)


def training(path, text, **reading):
    path.write_text(text, encoding="utf-8")
    return tables.read_training(path, Reading(**reading), {})


@pytest.mark.parametrize("rows", ["Total,,1\nPart,,2\nTotal,,3\n", "Part,a,1\nPart,a,2\nTotal,a,3\n"])
def test_a_level_named_total_is_a_record(rows, tmp_path):
    assert training(tmp_path / "train.csv", f"loss,kind,n\n{rows}")["n"].tolist() == [1, 2, 3]


def test_training_needs_a_header(tmp_path):
    with pytest.raises(DataError, match="add a header row"):
        training(tmp_path / "train.csv", "39,Male,Own\n50,Male,Rent\n39,Female,Own\n")
    assert len(training(tmp_path / "train.csv", "0,1\n0,0\n1,1\n0,2\n")) == 3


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


def test_a_sheet_of_notes_is_not_the_training_table(tmp_path):
    with pd.ExcelWriter(tmp_path / "train.xlsx") as book:
        pd.DataFrame({"Notes": ["Exported in March"]}).to_excel(book, sheet_name="Read me", index=False)
        TABLE.to_excel(book, index=False)
    pd.testing.assert_frame_equal(tables.read_training(tmp_path / "train.xlsx", Reading(), {}), TABLE)


def test_broken_json_names_its_line(tmp_path):
    with pytest.raises(DataError, match="line 3 is not one JSON object"):
        training(tmp_path / "train.jsonl", '{"a": 1}\n\n{"a":')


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


def backed(array):
    return pd.Series(array, dtype=pd.ArrowDtype(array.type))


@pytest.mark.parametrize(
    ("column", "first"),
    [
        (backed(pa.array(["a", "b"]).dictionary_encode()), "a"),
        (backed(pa.array([Decimal("1.5"), Decimal(2)])), 1.5),
        (backed(pa.array(["a", "b"], pa.string_view())), "a"),
        (backed(pa.nulls(2)), np.nan),
        (pd.Series(pd.period_range("2026-01", periods=2, freq="M")), pd.Period("2026-01")),
        (pd.Series(pd.cut([1, 3], [0, 2, 4])), "(0, 2]"),
    ],
)
def test_rarer_dtypes_reach_the_model(column, first):
    kept = Column.of("v", column)
    frame = tables.read_frame(pd.DataFrame({"v": column}), [kept], Reading())
    np.testing.assert_equal(pd.Series(kept.for_model(frame["v"]))[0], first)


def days(stamps, zone="UTC", form=None):
    return times.days(pa.array(stamps), zone, form).astype(str).tolist()


@pytest.mark.parametrize(
    "stamp",
    ["2026-03-14", "2026-03-14 23:59:59.5", "20260314", 20260314, "2026/3/14", "14/03/2026",
     "3/14/26 1:05 PM",
     "14.03.2026 09:00", "14 March 2026", "Mar 14, 2026", "14-Mar-26", "2026-03-15T01:00:00+02:00"],
)  # fmt: skip
def test_spellings_of_one_day(stamp):
    assert days([stamp]) == ["2026-03-14"]


def test_offsets_are_converted_and_bare_times_are_local():
    stamps = ["2026-03-14T23:30:00Z", "2026-03-14 23:30:00", "2026-03-14T23:30:00+09:00"]
    assert days(stamps, "Asia/Tokyo") == ["2026-03-15", "2026-03-14", "2026-03-14"]
    assert days([1773531000], "Asia/Tokyo", "s") == ["2026-03-15"]


def test_day_and_month_are_never_guessed():
    with pytest.raises(Unreadable) as caught:
        days(["03/04/2026"])
    assert "reading.time_format" in caught.value.reason
    assert days(["03/04/2026", "13/04/2026"]) == ["2026-04-03", "2026-04-13"]
    assert days(["03/04/2026 10:00", "2026-04-05"], form="%d/%m/%Y") == ["2026-04-03", "2026-04-05"]
    for stamps in (
        ["13/04/2026", "04/13/2026"],
        ["10:30"],
        ["soon"],
        ["2026-02-30"],
        ["2026-01-01", ""],
        [46000],
    ):
        with pytest.raises(Unreadable):
            days(stamps)
