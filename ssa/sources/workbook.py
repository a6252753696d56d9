"""Read the table in a spreadsheet."""

import io
from collections.abc import Iterator, Sequence
from datetime import date
from pathlib import Path
from typing import Any

import pyarrow as pa

from ssa.errors import DataError
from ssa.sources import header, values
from ssa.sources.compression import open_bytes
from ssa.sources.raw import Raw, nothing, without_empty_rows


def read(path: Path, wanted: Sequence[str] | None) -> Iterator[Raw]:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        with open_bytes(path) as stream:
            book = CalamineWorkbook.from_filelike(io.BytesIO(stream.read()))
        sheets = {
            name: book.get_sheet_by_name(name, load_merged_cells=False).to_python()
            for name in book.sheet_names
        }
    except CalamineError as error:
        raise ValueError(error) from None
    tables, refusals = {}, []
    for sheet, cells in sheets.items():
        rows = [[_cell_text(cell) for cell in row] for row in cells]
        if (top := header.header_row(rows, wanted)) is not None:
            try:
                tables[sheet] = header.match(rows[top], wanted), rows[top + 1 :], len(rows[top])
            except DataError as refusal:
                refusals.append(refusal)
    if len(tables) > 1:
        raise DataError(f"more than one sheet holds a table ({', '.join(tables)}); save each as its own file")
    if refusals and not tables:
        raise refusals[0]
    for found, body, width in tables.values():
        columns = without_empty_rows([pa.array([row[i] for row in body], pa.string()) for i in range(width)])
        yield Raw({name: columns[i] for name, i in found.items()}, spelled=True)
    if not tables:
        yield nothing(wanted)


def _cell_text(cell: Any) -> str:
    return cell.isoformat() if isinstance(cell, date) else values.label(cell)
