"""Columns that a file's path holds, in folders such as `day=2026-03-14`."""

import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from urllib.parse import unquote

import pyarrow as pa

from ssa.sources import header
from ssa.sources.header import IfPresent
from ssa.sources.raw import RawChunk

_BLANK = "__HIVE_DEFAULT_PARTITION__"


def partition(path: str | os.PathLike[str]) -> dict[str, str | None]:
    """What each `name=value` folder above a file says. Of two with one name, the inner one counts."""
    return named_by(Path(os.path.abspath(path)).parent)  # noqa: PTH100


def named_by(folder: Path) -> dict[str, str | None]:
    folders = (part.partition("=") for part in folder.parts)
    return {
        unquote(name): None if value == _BLANK else unquote(value)
        for name, equals, value in folders
        if name and equals
    }


def completed(
    path: Path, wanted: Sequence[str] | None, read: Callable[[Sequence[str] | None], Iterator[RawChunk]]
) -> Iterator[RawChunk]:
    """What `read` finds in a file, and from its path the wanted columns that the file lacks."""
    folders = {header.plain(name): value for name, value in partition(path).items()}
    known = {name: folders[header.plain(name)] for name in wanted or () if header.plain(name) in folders}
    if not wanted or not known:
        yield from read(wanted)
        return
    asked = [IfPresent(name) if name in known else name for name in wanted]
    # If the path may hold all that is wanted, only the file's other columns can count its rows.
    for raw in read(None if all(isinstance(name, IfPresent) for name in asked) else asked):
        own = raw.select(asked).columns
        absent = (name for name in known if name not in own)
        added = {name: pa.repeat(pa.scalar(known[name], pa.string()), raw.rows) for name in absent}
        yield replace(raw, columns=own | added)
