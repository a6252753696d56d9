"""Read the table in a spreadsheet."""

from collections.abc import Sequence
from datetime import date
from io import BytesIO
from pathlib import Path
from typing import Any

import pyarrow as pa

from ssa.errors import DataError
from ssa.sources import header, layout, streams, values
from ssa.sources.raw import RawChunk, empty_chunk, only_records, without_totals


def read(path: Path, wanted: Sequence[str] | None, decimal: str | None) -> RawChunk:
    """The wanted columns of the one sheet that has them, as text."""
    tables, refusals = {}, []
    for sheet, cells in _sheets(path).items():
        top_rows = [[_text(cell, ".") for cell in row] for row in cells[: layout.SAMPLE_ROWS]]
        if (top := layout.header_row(top_rows, wanted)) is not None:
            try:
                tables[sheet] = header.match(top_rows[top], wanted), top_rows, top, cells
            except DataError as refusal:
                refusals.append(refusal)
    # A lone column beside a wider table is a sheet of notes.
    tables = {sheet: table for sheet, table in tables.items() if len(table[1][0]) > 1} or tables
    if len(tables) > 1:
        raise DataError(f"more than one sheet holds a table ({', '.join(tables)}); save each as its own file")
    if refusals and not tables:
        raise refusals[0]
    if not tables:
        return empty_chunk(wanted)
    ((positions, top_rows, top, cells),) = tables.values()
    names, body = top_rows[top], cells[layout.first_record(path, top_rows, top, wanted) :]
    typed = (cell.strip() for row in body[: layout.SAMPLE_ROWS] for cell in row if isinstance(cell, str))
    mark = decimal or values.decimal_mark("\n".join(typed))
    texts = [pa.array([_text(row[i], mark) for row in body], pa.string()) for i in range(len(names))]
    columns = without_totals(only_records(texts, names))
    return RawChunk({name: columns[i] for name, i in positions.items()}, True, mark)


def _sheets(path: Path) -> dict[str, list[list[Any]]]:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        with streams.open_bytes(path) as stream:
            book = CalamineWorkbook.from_filelike(BytesIO(stream.read()))
        return {n: book.get_sheet_by_name(n, load_merged_cells=False).to_python() for n in book.sheet_names}
    except CalamineError as error:
        raise ValueError(error) from None


def _text(cell: Any, mark: str | None) -> str:
    """A cell as text. Stored numbers take the decimal mark of those typed as text, to be read with them."""
    if isinstance(cell, float):
        return values.label(cell).replace(".", mark or ".")
    return cell.isoformat() if isinstance(cell, date) else str(cell)
