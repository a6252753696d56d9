"""Open a file's bytes, under any compression."""

import bz2
import gzip
import lzma
import zipfile
from collections.abc import Callable
from pathlib import Path
from typing import IO, Any

import pyarrow as pa

from ssa.errors import DataError


def _unzip(path: Path) -> IO[bytes]:
    archive = zipfile.ZipFile(path)
    members = [name for name in archive.namelist() if not name.endswith("/") and "__MACOSX" not in name]
    if len(members) != 1:
        raise DataError(f"the archive holds {len(members)} files; unpack it, or deliver one file in each")
    return archive.open(members[0])


def open_bytes(path: Path) -> IO[bytes]:
    decompress = DECOMPRESS.get(path.suffix.lower())
    return decompress(path) if decompress else path.open("rb")


DECOMPRESS: dict[str, Callable[[Path], Any]] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
    ".zip": _unzip,
    ".zst": pa.input_stream,
}
