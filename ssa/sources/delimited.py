"""Read CSV files and their kin."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import pyarrow as pa
import pyarrow.csv

from ssa.errors import DataError
from ssa.sources import header
from ssa.sources.compression import open_bytes
from ssa.sources.raw import Raw, nothing, records

BLOCK_BYTES = 16 << 20
HEAD_BYTES = 256 << 10


def read(path: Path, wanted: Sequence[str] | None) -> Iterator[Raw]:
    from charset_normalizer import from_bytes

    with open_bytes(path) as stream:
        head = stream.read(HEAD_BYTES)
    if len(head) == HEAD_BYTES:  # end at a line, and for UTF-16 at an even byte, so that no character is cut
        head = head[: (head.rfind(b"\n") + 1) // 2 * 2 or None]
    decoded = from_bytes(head, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1).best()
    if decoded is None:
        raise DataError("it is not text; save it as CSV in UTF-8")
    layout = header.sniff(str(decoded), wanted)
    if not layout.names:
        yield nothing(wanted)
        return
    found = header.match(layout.names, wanted)
    keys = [str(i) for i in range(len(layout.names))]
    with open_bytes(path) as stream:
        reader = pyarrow.csv.open_csv(
            stream,
            pyarrow.csv.ReadOptions(
                column_names=keys, skip_rows=layout.lines, encoding=decoded.encoding, block_size=BLOCK_BYTES
            ),
            pyarrow.csv.ParseOptions(
                delimiter=layout.delimiter,
                newlines_in_values=True,
                invalid_row_handler=lambda row: "error" if row.text.strip(' \t,;|"') else "skip",
            ),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(keys, pa.string())),
        ) if layout.has_rows else []  # fmt: skip
        empty = True
        for part in reader:
            empty = False
            columns = records(part.columns, layout.names)
            yield Raw({name: columns[i] for name, i in found.items()}, True, layout.decimal)
        if empty:
            yield nothing(list(found))
