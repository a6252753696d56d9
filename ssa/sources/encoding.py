"""Which encoding a text file is in."""

from itertools import chain
from pathlib import Path

from ssa.errors import DataError
from ssa.sources.compression import open_bytes

SAMPLE_BYTES = 64 << 10


def encoding_of(path: Path) -> str:
    from charset_normalizer import from_bytes

    with open_bytes(path) as stream:
        # ASCII is the same in UTF-8 and Windows-1252, so the sample is the first stretch with anything else.
        first = stream.read(SAMPLE_BYTES)
        stretches = chain([first], iter(lambda: stream.read(SAMPLE_BYTES), b""))
        sample = next((stretch for stretch in stretches if not stretch.isascii()), first)
        while not sample[-2:].isascii() and (more := stream.read(2)):  # cut no character in two
            sample += more
    decoded = from_bytes(sample, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1).best()
    if decoded is None:
        raise DataError("it is not text; save it in UTF-8, or give it the ending of its format")
    return decoded.encoding
