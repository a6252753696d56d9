"""Score many edited copies of some records in few model calls."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ssa.core.arrays import Floats, Ints, Score

CELLS_PER_CALL = 4_000_000


@dataclass(frozen=True, eq=False)
class Edit:
    """Some rows of a frame with new values in some columns: one value for all, or numbers row by row."""

    rows: Ints
    values: Mapping[str, Any]


def rescore(score: Score, frame: pd.DataFrame, edits: Iterable[Edit]) -> Iterator[Floats]:
    """The forecasts for each edit, in order. No edit may be empty."""
    group: list[Edit] = []
    rows = 0
    for edit in edits:
        if group and (rows + len(edit.rows)) * frame.shape[1] > CELLS_PER_CALL:
            yield from _score_together(score, frame, group)
            group, rows = [], 0
        group.append(edit)
        rows += len(edit.rows)
    if group:
        yield from _score_together(score, frame, group)


def _score_together(score: Score, frame: pd.DataFrame, edits: list[Edit]) -> list[Floats]:
    rows = np.concatenate([edit.rows for edit in edits])
    ends = np.cumsum([len(edit.rows) for edit in edits])
    changes: dict[str, list[tuple[slice, Any]]] = {name: [] for name in frame}  # type: ignore[misc]
    for edit, end in zip(edits, ends, strict=True):
        for name, value in edit.values.items():
            changes[name].append((slice(end - len(edit.rows), end), value))
    stacked = {name: _edited(frame[name], rows, own) for name, own in changes.items()}
    return np.split(score(pd.DataFrame(stacked, copy=False)), ends[:-1])


def _edited(column: "pd.Series[Any]", rows: Ints, changes: list[tuple[slice, Any]]) -> Any:
    if not changes:
        return column.array.take(rows)
    if not isinstance(column.array, pd.Categorical):
        numbers = column.to_numpy()[rows]
        for span, value in changes:
            numbers[span] = np.nan if value is None else value
        return numbers
    code_of: dict[str | None, int] = {None: -1}
    for label in [*column.array.categories, *(value for _, value in changes)]:
        code_of.setdefault(label, len(code_of) - 1)
    codes = column.array.codes[rows].astype(np.int32)
    for span, value in changes:
        codes[span] = code_of[value]
    return pd.Categorical.from_codes(codes, pd.Index(list(code_of)[1:], dtype="str"), validate=False)
