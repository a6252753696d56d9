"""A folder of Parquet files as one table."""

import re
from collections.abc import Collection, Iterator
from pathlib import Path

from ssa.errors import DataError
from ssa.sources import parquet

_BOOKKEEPING = re.compile(r"\..*|_[^=]*|.*\$folder\$")


def members(folder: Path) -> list[Path]:
    """Its files, with part-2 before part-10, and without what writers leave beside them."""
    if (folder / "_delta_log").exists():
        raise DataError("it is a Delta table, whose files include deleted rows; export it as plain Parquet")
    found = sorted(_walk(folder), key=lambda file: re.sub(r"\d+", lambda n: n[0].zfill(20), file.as_posix()))
    for file in found:
        if file.suffix.lower() not in parquet.SUFFIXES:
            raise DataError(
                f"{name_of(file, folder)} is not Parquet, as every file in a table's folder must be"
            )
    if not found:
        raise DataError("the folder holds no Parquet files")
    return found


def _walk(folder: Path) -> Iterator[Path]:
    for entry in folder.iterdir():
        if not _BOOKKEEPING.fullmatch(entry.name):
            yield from _walk(entry) if entry.is_dir() else [entry]


def name_of(file: Path, folder: Path) -> str:
    return file.relative_to(folder).as_posix()


def require_same(names: Collection[str], first: Collection[str]) -> None:
    if odd := sorted(set(names) ^ set(first)):
        raise DataError(f"column {odd[0]!r} is in only some of the folder's files", odd[0])
