"""Files as people save them give the clean file's result, or a message that names the cause."""

import gzip
import unicodedata

import pandas as pd
import pytest

from ssa import DataError
from ssa.config.recipe import Reading
from ssa.sources import tables
from tests.unit.sources.samples import CLEAN, TABLE, read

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
    "far-dlocal.csv": (",,,\n" * 60 + CLEAN).encode(),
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


@pytest.mark.parametrize("name", SAVED)
def test_saved_forms_read_as_the_clean_table(name, tmp_path):
    (tmp_path / name).write_bytes(SAVED[name])
    pd.testing.assert_frame_equal(read(tmp_path / name), TABLE)


@pytest.mark.parametrize("name", sorted(set(SAVED) - {"decomposed.csv", "truths.csv", "padded.csv"}))
def test_saved_forms_of_training_get_the_same_types(name, tmp_path):
    (tmp_path / name).write_bytes(SAVED[name])
    pd.testing.assert_frame_equal(tables.read_training(tmp_path / name, Reading(), {}), TABLE)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN.replace("count", "cuont"), "column 'count' is missing. Did you mean 'cuont'"),
        (CLEAN.replace("owner", "count"), "2 columns named 'count'"),
        (CLEAN.replace("99.25", "many"), "column 'Loan Size', row 2: 'many' is not a number.*reading.blanks"),
        (CLEAN.replace("99.25", "99 kg"), "row 2: '99 kg' is not a plain number; save it with no unit"),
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
