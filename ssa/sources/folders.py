"""A folder of Parquet files as one table, and Hive partitioning: columns in folders such as `day=2026-03-14`.

`pyarrow.dataset` is not used. It matches a partition's name only in its exact spelling, and fills a column
that some files lack with blanks.
"""

import os
import re
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import replace
from pathlib import Path, PurePath
from typing import TypeVar
from urllib.parse import unquote

import pyarrow as pa

from ssa.errors import DataError
from ssa.sources import header, parquet
from ssa.sources.header import IfPresent
from ssa.sources.raw import RawChunk

P = TypeVar("P", bound=PurePath)
_DELTA_LOG = "_delta_log"
_DELTA = "a Delta table, whose files include deleted rows; export it as plain Parquet"
_BOOKKEEPING = re.compile(r"\..*|_[^=]*|.*\$folder\$")


def members(folder: Path) -> list[str]:
    """The relative paths of a folder's data files, in natural order: part-2 comes before part-10."""
    if (folder / _DELTA_LOG).exists():
        raise DataError(f"it is {_DELTA}")
    names = [file.relative_to(folder).as_posix() for file in _walk(folder)]
    names.sort(key=lambda name: re.sub(r"\d+", lambda digits: digits[0].zfill(20), name))
    for name in names:
        if Path(name).suffix.lower() not in parquet.SUFFIXES:
            raise DataError(f"{name} is not Parquet, as every file in a table's folder must be")
    if not names:
        raise DataError("the folder holds no Parquet files")
    return names


def refuse_part_of_delta_table(file: P, is_folder: Callable[[P], bool]) -> None:
    """Only its log says which of a Delta table's files count. Its deletion vectors end in .bin."""
    could_be = file.suffix.lower() in {*parquet.SUFFIXES, ".bin"} or _DELTA_LOG in file.parts
    if could_be and any(is_folder(folder / _DELTA_LOG) for folder in reversed(file.parents)):
        raise DataError(f"it is part of {_DELTA}")


def _walk(folder: Path) -> Iterator[Path]:
    for entry in folder.iterdir():
        if not _BOOKKEEPING.fullmatch(entry.name):
            yield from _walk(entry) if entry.is_dir() else [entry]


def require_same_columns(names: Collection[str], first: Collection[str]) -> None:
    """Refuse a file whose columns are not those of the folder's first file."""
    if unshared := sorted(set(names) ^ set(first)):
        raise DataError(f"column {unshared[0]!r} is in only some of the folder's files", unshared[0])


def partition_keys(file: str | Path) -> dict[str, str | None]:
    """What each `name=value` folder in a file's path says. Of two with one name, the inner one counts."""
    return {
        unquote(name): None if value == "__HIVE_DEFAULT_PARTITION__" else unquote(value)
        for name, equals, value in (part.partition("=") for part in Path(file).parent.parts)
        if name and equals
    }


def with_partition_keys(
    path: Path, wanted: Sequence[str] | None, read: Callable[[Sequence[str] | None], Iterator[RawChunk]]
) -> Iterator[RawChunk]:
    """The chunks that `read` gives, with the wanted columns that the file lacks taken from its path."""
    keys = {header.plain(name): key for name, key in partition_keys(os.path.abspath(path)).items()}  # noqa: PTH100
    in_path = {name: keys[header.plain(name)] for name in wanted or () if header.plain(name) in keys}
    if not wanted or not in_path:
        yield from read(wanted)
        return
    asked = [IfPresent(name) if name in in_path else name for name in wanted]
    # If the path may hold all that is wanted, only the file's other columns can count its rows.
    for raw in read(None if all(isinstance(name, IfPresent) for name in asked) else asked):
        stored = raw.select(asked).columns
        absent = (name for name in in_path if name not in stored)
        added = {name: pa.repeat(pa.scalar(in_path[name], pa.string()), raw.rows) for name in absent}
        yield replace(raw, columns=stored | added)
