"""Bottom-k sampling: a sample is the rows with the lowest random keys, so samples merge into a sample."""

import numpy as np
import pandas as pd

from ssa.arrays import Array, Floats, Ints
from ssa.profiling.rows import Rows

MOST_ROWS, FEWEST_ROWS, MOST_CELLS = 5_000, 500, 500_000
LONG_TEXT, TEXT_BUDGET = 256, 4_000_000  # characters


def random_keys(positions: Ints, forecasts: Floats) -> Array:
    """A hash of each row's place in its file and its forecast, so the keys do not depend on chunking."""
    keys = positions.astype(np.uint64) * np.uint64(0x9E3779B97F4A7C15)
    keys += np.nan_to_num(forecasts[:, 0]).view(np.uint64)
    for _ in range(2):
        keys ^= keys >> np.uint64(31)
        keys *= np.uint64(0xD6E8FEB86659FD93)
    return keys


def sample(rows: Rows) -> Rows:
    """The rows with the lowest keys, in their order. A wide table keeps fewer."""
    assert rows.keys is not None
    count = min(MOST_ROWS, max(MOST_CELLS // len(rows.columns), FEWEST_ROWS))
    kept = rows if len(rows) <= count else rows.take(np.sort(np.argpartition(rows.keys, count)[:count]))
    return _within_text_budget(kept.slim())


def _within_text_budget(rows: Rows) -> Rows:
    """Long texts make a sample shorter. The row that spends the budget stays, so samples still merge."""
    excess = np.zeros(len(rows), np.int64)
    for values in rows.columns.values():
        if isinstance(values, pd.Categorical) and values.categories.nbytes > LONG_TEXT:
            excess += np.maximum(np.append(values.categories.str.len(), 0) - LONG_TEXT, 0)[values.codes]
    if rows.keys is None or excess.sum() <= TEXT_BUDGET:
        return rows
    order = np.argsort(rows.keys)
    count = np.searchsorted(excess[order].cumsum(), TEXT_BUDGET, "right") + 1
    return rows.take(np.sort(order[:count])).slim()
