"""Open a file's bytes under any compression, and find the encoding of its text."""

import lzma
import math
import zipfile
from itertools import chain
from pathlib import Path
from typing import Any

import pyarrow as pa

from ssa.errors import DataError

_ARROW_CODECS = {".gz": "gzip", ".bz2": "bz2", ".zst": "zstd"}
COMPRESSED = {*_ARROW_CODECS, ".xz", ".zip"}
SAMPLE_BYTES = 64 << 10


def open_bytes(path: Path) -> Any:
    """A binary stream, decompressed as the file's ending says. A zip archive must hold one file."""
    ending = path.suffix.lower()
    if ending == ".zip":
        archive = zipfile.ZipFile(path)
        members = [name for name in archive.namelist() if not name.endswith("/") and "__MACOSX" not in name]
        if len(members) != 1:
            raise DataError(f"the archive holds {len(members)} files; unpack it, or deliver one file in each")
        return archive.open(members[0])
    return lzma.open(path) if ending == ".xz" else pa.input_stream(path, _ARROW_CODECS.get(ending))


def encoding_of(path: Path) -> str:
    """UTF-8 if the text is valid as that; otherwise UTF-16 or Windows-1252, by charset-normalizer."""
    from charset_normalizer import from_bytes

    with open_bytes(path) as stream:
        # ASCII is the same in UTF-8 and Windows-1252, so the sample is the first block with anything else.
        first = stream.read(SAMPLE_BYTES)
        blocks = chain([first], iter(lambda: stream.read(SAMPLE_BYTES), b""))
        sample = next((block for block in blocks if not block.isascii()), first)
        while not sample[-2:].isascii() and (more := stream.read(2)):  # cut no character in two
            sample += more
    matches = from_bytes(sample, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=math.inf)
    if not matches:
        raise DataError("it is not text; save it in UTF-8, or give it the ending of its format")
    return min(matches, key=lambda match: match.encoding != "utf_8").encoding
