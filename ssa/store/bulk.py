"""Bulky tables, each in a file that a row names. Inside DuckDB, each checkpoint would rewrite them all."""

import errno
import os
from collections.abc import Collection, Mapping
from contextlib import suppress
from pathlib import Path
from typing import TypeVar
from uuid import uuid4

import pyarrow as pa

from ssa import permissions
from ssa.errors import StoreError

_TABLES = ["profiles", "events", "held_files"]
NAMED = " UNION ALL ".join(f"SELECT bulk FROM private.{table}" for table in _TABLES)
HELD = """SELECT file, day, 'counts' AS part, bulk FROM private.profiles WHERE monitor = $monitor
    UNION ALL SELECT file, day, 'events', bulk FROM private.events WHERE monitor = $monitor"""
_END_OF_STREAM = b"\xff\xff\xff\xff\0\0\0\0"
K = TypeVar("K")


def put(folder: Path, table: pa.Table) -> str:
    """Write a table and return its name. It is on the disk before the row that names it is committed."""
    name = f"{uuid4().hex}.arrow"
    (folder / name).touch(permissions.FILE)
    with (folder / name).open("wb") as file:
        file.write(packed(table, "zstd"))
        file.flush()
        os.fsync(file.fileno())
    return name


def get(folder: Path, name: str) -> pa.Table:
    """Read the table that `put` gave this name."""
    try:
        return unpacked((folder / name).read_bytes())
    except (OSError, pa.ArrowException) as error:
        if not is_damage(error):
            raise
        raise StoreError(f"{folder / name} is damaged. Run `ssa check CONFIG --repair`.") from error


def get_each(folder: Path, names: Mapping[K, str]) -> dict[K, pa.Table]:
    """The named tables, less those that are lost."""
    return {key: get(folder, name) for key, name in names.items() if is_intact(folder / name)}


def is_intact(path: Path, ending: bytes = _END_OF_STREAM) -> bool:
    """Whether a file is there, and ends as a whole one does."""
    try:
        with path.open("rb", buffering=0) as file:
            file.seek(max(file.seek(0, os.SEEK_END) - len(ending), 0))
            return file.read(len(ending)) == ending
    except FileNotFoundError:
        return False


def is_readable(path: Path) -> bool:
    """Whether all of a file can be decoded."""
    with suppress(StoreError, pa.ArrowInvalid):
        get(path.parent, path.name).validate(full=True)
        return is_intact(path)
    return False


def is_damage(error: Exception) -> bool:
    """Whether a file is gone or its contents are at fault. Arrow's own I/O errors have no number."""
    return not isinstance(error, MemoryError) and getattr(error, "errno", None) in {None, errno.ENOENT}


def sweep(folder: Path, named: Collection[str]) -> None:
    """Remove those whose rows were deleted, or never committed."""
    for path in folder.glob("*.arrow"):
        if path.name not in named:
            path.unlink()


def packed(table: pa.Table, compression: str | None = None) -> bytes:
    """A table in Arrow's IPC stream format."""
    sink, options = pa.BufferOutputStream(), pa.ipc.IpcWriteOptions(compression=compression)
    with pa.ipc.new_stream(sink, table.schema, options=options) as stream:
        stream.write_table(table)
    return bytes(sink.getvalue())


def unpacked(blob: bytes) -> pa.Table:
    """The inverse of `packed`."""
    return pa.ipc.open_stream(blob).read_all()
