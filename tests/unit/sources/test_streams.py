"""Compression and encodings."""

import bz2
import gzip
import lzma
import zipfile
from functools import partial

import pandas as pd
import pyarrow as pa
import pytest

from ssa import DataError
from tests.unit.sources.samples import CLEAN, TABLE, read, training


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_the_sampled_head_may_end_inside_a_character(encoding, tmp_path, monkeypatch):
    table = TABLE.assign(city="Zürich 🏠")
    table.to_csv(tmp_path / "batch.csv", index=False, encoding=encoding)
    for size in range(1000, 1060, 2):
        monkeypatch.setattr("ssa.sources.streams.SAMPLE_BYTES", size)
        pd.testing.assert_frame_equal(read(tmp_path / "batch.csv"), table)


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
@pytest.mark.parametrize("city", ["Zürich", "é", "€5 – “Çà”"])  # noqa: RUF001
def test_the_first_accent_may_come_late(encoding, city, tmp_path):
    for padding in "", " ":
        text = "Loan Size,count,city,owner\n" + "1,2,Bern,True\n" * 30_000 + f"1,2{padding},{city},True\n"
        (tmp_path / "batch.csv").write_text(text, encoding=encoding)
        assert read(tmp_path / "batch.csv")["city"].unique().tolist() == ["Bern", city]


@pytest.mark.parametrize("text", ["«vpx\nybiŴ\nrylŵ\nŨfôn", "Ã©", "€50k+", "É", "\u2212", "¤¤§§¶¶ ÿÐ"])
def test_valid_utf8_is_read_as_utf8_however_odd(text, tmp_path):
    rows = "".join(f"{n},{city}\n" for n, city in enumerate(text.split("\n")))
    assert training(tmp_path / "a.csv", f"name,city\n{rows}")["city"].tolist() == text.split("\n")


@pytest.mark.parametrize("name", ["a.csv", "a.jsonl", "a.parquet", "a.xlsx"])
@pytest.mark.parametrize("ending", [".gz", ".GZ", ".bz2", ".xz", ".zst"])
def test_any_format_may_be_compressed(name, ending, tmp_path):
    plain = tmp_path / name
    if name == "a.jsonl":
        TABLE.to_json(plain, orient="records", lines=True)
    else:
        {"a.csv": TABLE.to_csv, "a.xlsx": TABLE.to_excel}.get(name, TABLE.to_parquet)(plain, index=False)
    zstd = partial(pa.compress, codec="zstd", asbytes=True)
    compress = {".bz2": bz2.compress, ".xz": lzma.compress, ".zst": zstd}.get(ending, gzip.compress)
    path, packed = tmp_path / (name + ending), compress(plain.read_bytes())
    path.write_bytes(packed)
    pd.testing.assert_frame_equal(read(path), TABLE)
    path.write_bytes(packed[:-20])
    with pytest.raises(DataError, match="cannot be read"):
        read(path)


def test_an_archive_holds_one_file_beside_what_macos_adds(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.csv.zip", "w") as archive:
        archive.writestr("__MACOSX/._a.csv", "\0")
        archive.writestr("a.csv", CLEAN)
    pd.testing.assert_frame_equal(read(tmp_path / "a.csv.zip"), TABLE)
    with zipfile.ZipFile(tmp_path / "a.csv.zip", "a") as archive:
        archive.writestr("b.csv", CLEAN)
    with pytest.raises(DataError, match="holds 2 files"):
        read(tmp_path / "a.csv.zip")
