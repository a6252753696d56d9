"""Score many variants of some records in few model calls."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from ssa.arrays import Array, Floats, Score, Values, columns_of, compact

CELLS_PER_CALL, ROWS_PER_CALL = 10_000_000, 200_000

Variant = Mapping[str, float | str | Floats | None]
"""New values for some columns. None is a blank, and an array holds a value for each record."""


def departures(
    score: Score, frame: pd.DataFrame, forecasts: Floats, variants: Sequence[Variant], wanted: Array
) -> Floats:
    """Each record's forecast minus each variant's, as (records, variants, outputs); 0 where not wanted."""
    changes = defaultdict(list)
    for variant in variants:
        for name, value in variant.items():
            changes[name].append(value)
    columns = {name: _with_levels(values, changes[name]) for name, values in columns_of(frame).items()}
    differences = np.zeros((*wanted.shape, forecasts.shape[1]))
    # A record's variants stay side by side. They take the same paths through trees, which is far quicker.
    records, numbers = np.nonzero(wanted)
    step = min(max(CELLS_PER_CALL // frame.shape[1], 1), ROWS_PER_CALL)
    for start in range(0, len(records), step):
        rows, which = records[start : start + step], numbers[start : start + step]
        places = np.split(np.argsort(which), np.bincount(which, minlength=len(variants)).cumsum()[:-1])
        varied = {name: values.take(rows) for name, values in columns.items()}
        for variant, at in zip(variants, places, strict=True):
            for name, value in variant.items():
                varied[name][at] = value[rows[at]] if isinstance(value, np.ndarray) else value
        differences[rows, which] = forecasts[rows] - score(pd.DataFrame(varied, copy=False))
    return differences


def _with_levels(values: Values, changes: Collection[Any]) -> Any:
    """A categorical column with the new levels that the variants set. Numbers are left as they are."""
    if not isinstance(values, pd.Categorical):
        return values
    labels = compact(values)
    new = [label for label in dict.fromkeys(changes) if label is not None and label not in labels.categories]
    return labels.add_categories(pd.Index(new, dtype="str")) if new else labels
