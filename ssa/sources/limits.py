"""The sizes beyond which a table is refused."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from ssa.config.recipe import TypeName
from ssa.errors import DataError

COLUMNS = 5_000
INPUTS = 1_000
LEVELS = 100_000
CELL_CHARACTERS = 32_767  # what a spreadsheet's cell holds


def require_few_columns(count: int) -> None:
    """Refuse a table that is read whole and has too many columns."""
    if count > COLUMNS:
        raise DataError(f"it has more than {COLUMNS:,} columns, which is the limit; save those that are used")


def has_too_many_levels(column: "pd.Series[Any]", declared: TypeName | None) -> bool:
    """Whether a column is categorical, with more distinct values than an input may have."""
    if len(column) <= LEVELS or declared == "number":
        return False
    labels = declared is not None or pd.api.types.infer_dtype(column) in {"string", "categorical"}
    return labels and column.nunique() > LEVELS


def require_testable(inputs: pd.DataFrame, types: Mapping[str, TypeName]) -> None:
    """Refuse too many inputs, or a categorical one with too many levels."""
    if (count := len(inputs.columns)) > INPUTS:
        raise DataError(f"it has {count:,} inputs, and the limit is {INPUTS:,}; list fewer under `inputs`")
    for name in inputs.columns:
        if has_too_many_levels(inputs[name], types.get(name)):
            limit = f"{LEVELS:,} distinct values, the limit for an input that is not a number"
            raise DataError(f"column {name!r} has more than {limit}; add it to `ignore`", name)
