"""Bulky tables, each in a file that a row names. Inside DuckDB, each checkpoint would rewrite them all."""

import os
from collections.abc import Collection
from pathlib import Path
from uuid import uuid4

import pyarrow as pa

from ssa import permissions

_TABLES = ["profiles", "events", "held_files"]
NAMED = " UNION ALL ".join(f"SELECT bulk FROM private.{table}" for table in _TABLES)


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
    return unpacked((folder / name).read_bytes())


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
