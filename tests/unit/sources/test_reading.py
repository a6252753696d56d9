"""Files as people save them give the clean file's result, or a message that names the cause."""

import gzip
import unicodedata
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from ssa import Baseline, DataError
from ssa.config import Config
from ssa.config.recipe import Reading
from ssa.sources import delimited, tables, times
from ssa.sources.columns import Column
from ssa.sources.values import Unreadable
from tests.loans import loans, risk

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
    "far-down.csv": (",,,\n" * 60 + CLEAN).encode(),
    "units.csv": CLEAN.replace("owner\n", "owner\nEUR,-,,\n").encode(),
    "spaced-header.csv": CLEAN.replace("count,city", " count ,city\u00a0").encode(),
    "last-delimiter.csv": TABLE.assign(**{"": None}).to_csv(index=False).encode(),
    "packed.csv.gz": gzip.compress(CLEAN.encode()),
    **{
        f"{name}.jsonl": TABLE.to_json(orient="records", lines=True, force_ascii=False).encode(name)
        for name in ["utf-8-sig", "utf-16", "cp1252"]
    },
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
        (
            CLEAN + '1,2,"Bern,True\n1,2,Chur,True\n\n1,2,Sion",True\n',
            "'city', row 121: the quote before 'Bern'",
        ),
        (CLEAN + '"1,2,Bern,True\r\n"1,2,Chur,True\r\n', "'Loan Size', row 121: .* one value of 2 rows"),
        (CLEAN + '1,2,Bern,"True\n1,2,Chur,True\n', "'owner', row 121: the quote before 'True'"),
        (CLEAN.replace("Besançon", "x" * 40_000, 1), "'city', row 2: 'xx.* more than 32,767 characters"),
        ("", "it is empty"),
        (CLEAN + "1,2\n", "Expected 4 columns, got 2"),
        ('Loan Size,count,city,owner\n"1,200",1,a,True\n', "'1,200' leaves the decimal mark in doubt"),
    ],
    ids=lambda text: text[-20:],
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


@pytest.mark.parametrize("given", [[-999, 5], [-999.0, 5.0], ["-999.00", "5"]])
def test_a_number_that_means_blank_does_so_in_any_format(given):
    found = Column("v", "number", "float64").read(pa.array(given), Reading(blanks=["-999"]))
    assert (np.isnan(found[0]), found[1]) == (True, 5)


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
    for size in range(1000, 1060, 2):
        monkeypatch.setattr("ssa.sources.encoding.SAMPLE_BYTES", size)
        pd.testing.assert_frame_equal(read(tmp_path / "batch.csv"), table)


def training(path, text, **reading):
    path.write_text(text, encoding="utf-8")
    return tables.read_training(path, Reading(**reading), {})


@pytest.mark.parametrize("rows", ["Total,,1\nPart,,2\nTotal,,3\n", "Part,a,1\nPart,a,2\nTotal,a,3\n"])
def test_a_level_named_total_is_a_record(rows, tmp_path):
    assert training(tmp_path / "train.csv", f"loss,kind,n\n{rows}")["n"].tolist() == [1, 2, 3]


@pytest.mark.parametrize(
    "text",
    [
        "39,Male,Own\n50,Male,Rent\n39,Female,Own\n",
        "0.31,-1.2,7e3\n0.52,0.4,8e3\n0.11,-2.6,1e3\n",
        "ann;1,5;;2026-01-03\nbob;2,25;3;2026-01-04\ncy;0,5;4;2026-01-05\n",
    ],
)
def test_training_needs_a_header(text, tmp_path):
    with pytest.raises(DataError, match="add a header row"):
        training(tmp_path / "train.csv", text)


@pytest.mark.parametrize("names", ["0,1,2", "2024,2025,2026", "0.5,0.75,y", "400.5,401.5,402.5"])
def test_numbers_may_be_names(names, tmp_path):
    assert ",".join(training(tmp_path / "train.csv", f"{names}\n0,0,0\n1,1,2\n3,2,5\n")) == names


def test_training_takes_the_configs_spelling_of_its_columns(tmp_path):
    (tmp_path / "train.csv").write_text("CODE ,Bad,bad,PRÊT\n1,0,1,5\n", encoding="utf-8")
    found = tables.read_training(tmp_path / "train.csv", Reading(), {"code": "text"}, ["bad", "pre\u0302t"])
    assert found.to_dict("records") == [{"code": "1", "Bad": 0, "bad": 1, "pre\u0302t": 5}]


@pytest.mark.parametrize(
    ("first", "rows"),
    [(",kg,[m]", 2), ("-,-,-", 2), ("c,-,-", 3), (",NULL,NULL", 3), (",,3", 3), (",inf,", 3)],
)
def test_only_a_row_of_units_is_skipped_and_that_is_told(first, rows, tmp_path, caplog):
    assert len(training(tmp_path / "train.csv", f"name,mass,size\n{first}\na,1,2\nb,3,4\n")) == rows
    assert ("train.csv: the row under the header" in caplog.text) == (rows == 2)


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
@pytest.mark.parametrize("city", ["Zürich", "é", "€5 – “Çà”"])  # noqa: RUF001
def test_the_first_accent_may_come_late(encoding, city, tmp_path):
    for padding in "", " ":
        text = "Loan Size,count,city,owner\n" + "1,2,Bern,True\n" * 30_000 + f"1,2{padding},{city},True\n"
        (tmp_path / "batch.csv").write_text(text, encoding=encoding)
        assert read(tmp_path / "batch.csv")["city"].unique().tolist() == ["Bern", city]


def test_amounts_that_become_text_are_told(tmp_path, caplog):
    rows = [f"{n}.5,{n:02}.03.2026,0{n}" for n in range(1, 30)]
    found = training(tmp_path / "train.csv", "\n".join(["fee,day,code", *rows, "about 3,30.03.2026,01"]))
    assert list(found.dtypes) == ["str"] * 3
    (told,) = caplog.messages
    assert "train.csv: column 'fee' is read as text, since it has 'about 3'" in told


def test_a_row_named_total_is_dropped_only_at_the_end(tmp_path, monkeypatch):
    monkeypatch.setattr(delimited, "BLOCK_BYTES", 32)
    rows = [f"{'Total' if n % 5 == 4 else 'Parts'},{n}" for n in range(101)]
    assert training(tmp_path / "a.csv", "\n".join(["kind,n", *rows]))["n"].tolist() == list(range(101))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_config_as_an_editor_saves_it(encoding, tmp_path):
    (tmp_path / "m.yaml").write_text(
        "name:\u00a0prêts\r\ntraining: a.csv\r\nforecast: f\r\n", encoding=encoding
    )
    assert Config.load(tmp_path / "m.yaml").name == "prêts"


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


def test_text_takes_trainings_spelling_or_is_tidied():
    column = Column.of("v", pd.Series(["a ", "b", " b", "NULL", "é"]))
    given = ["a", "\u00a0a", "b", " b", "NULL", "e\u0301", " new ", " N/A", " ?", None]
    found = pd.Series(column.read(pa.array(given), Reading(blanks=("?",))))
    assert found[:7].tolist() == ["a ", "a ", "b", " b", "NULL", "é", "new"]
    assert found[7:].isna().all()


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
     "14.03.2026 09:00", "14 March 2026", "Mar 14, 2026", "14-Mar-26", 46095, "46095,99",
     "2026-03-15T01:00:00+02:00"],
)  # fmt: skip
def test_spellings_of_one_day(stamp):
    assert days([stamp]) == ["2026-03-14"]


def test_offsets_are_converted_and_bare_times_are_local():
    stamps = ["2026-03-14T23:30:00Z", "2026-03-14 23:30:00", "2026-03-14T23:30:00+09:00"]
    assert days(stamps, "Asia/Tokyo") == ["2026-03-15", "2026-03-14", "2026-03-14"]
    assert days([1773531000], "Asia/Tokyo", "s") == ["2026-03-15"]


def test_serial_dates_of_another_century_need_the_setting():
    with pytest.raises(Unreadable) as caught:
        days([25569])
    assert "`excel`" in caught.value.reason
    assert days(["25569", "2026-03-14"], form="excel") == ["1970-01-01", "2026-03-14"]
    assert days([41226], form="%d%m%y") == ["2026-12-04"]
    assert times.local_times(pa.array([46095.4166666667]), "UTC", None)[0] == pd.Timestamp("2026-03-14 10:00")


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
        [24000],
    ):
        with pytest.raises(Unreadable):
            days(stamps)


def test_training_may_have_an_empty_column(tmp_path):
    table = loans(300, seed=1).assign(spare=None)
    table.to_csv(tmp_path / "train.csv", index=False)
    baseline = Baseline.fit(tmp_path / "train.csv", model=risk, target="bad", sensitivity={"rows": 20})
    assert baseline.importance.set_index("variable")["importance"]["spare"] == 0
