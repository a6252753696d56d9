"""Score many variants of some records in few model calls."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from ssa.core.arrays import Array, Floats, Ints, Score

CELLS_PER_CALL = 4_000_000

Variant = Mapping[str, float | str | None]
"""New values for some columns. None is a blank."""


def departures(
    score: Score, frame: pd.DataFrame, forecasts: Floats, variants: Sequence[Variant], wanted: Array
) -> Floats:
    """Each record's forecast minus each variant's, as (records, variants, outputs); 0 where not wanted."""
    changes: dict[Any, dict[int, Any]] = defaultdict(dict)
    for number, variant in enumerate(variants):
        for name, value in variant.items():
            changes[name][number] = value
    found = np.zeros((*wanted.shape, forecasts.shape[1]))
    # A record's variants stay side by side. They take the same paths through trees, which is far quicker.
    records, numbers = np.nonzero(wanted)
    step = max(CELLS_PER_CALL // frame.shape[1], 1)
    for start in range(0, len(records), step):
        rows, which = records[start : start + step], numbers[start : start + step]
        columns = {
            name: _varied(column, rows, which, changes[name], len(variants)) for name, column in frame.items()
        }
        found[rows, which] = forecasts[rows] - score(pd.DataFrame(columns, copy=False))
    return found


def _varied(column: "pd.Series[Any]", rows: Ints, which: Ints, changes: dict[int, Any], variants: int) -> Any:
    if not changes:
        return column.array.take(rows)
    if not isinstance(column.array, pd.Categorical):
        return _replaced(column.to_numpy(), rows, which, changes, variants)
    code_of: dict[str | None, int] = {None: -1}
    for label in [*column.array.categories, *changes.values()]:
        code_of.setdefault(label, len(code_of) - 1)
    new_codes = {number: code_of[label] for number, label in changes.items()}
    codes = _replaced(column.array.codes.astype(np.int32), rows, which, new_codes, variants)
    return pd.Categorical.from_codes(codes, pd.Index(list(code_of)[1:], dtype="str"), validate=False)


def _replaced(values: Array, rows: Ints, which: Ints, changes: dict[int, Any], variants: int) -> Array:
    changed, new = np.zeros(variants, bool), np.zeros(variants, values.dtype)
    changed[list(changes)], new[list(changes)] = True, list(changes.values())
    taken, at = values[rows], np.flatnonzero(changed[which])
    taken[at] = new[which[at]]
    return taken
