"""Whole rows with their forecasts: the baseline's samples, and the sample that each profile carries."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, TypeGuard

import numpy as np
import pandas as pd
import pyarrow as pa

from ssa.arrays import Array, Columns, Floats, Ints, Values, columns_of, compact

_ARRAYS = ["forecasts", "outcomes", "days", "keys"]


@dataclass(frozen=True, eq=False)
class Rows:
    """Records as bare arrays, with their forecasts as (records, outputs)."""

    columns: Columns
    forecasts: Floats
    outcomes: Floats | None = None
    """Shaped like the forecasts: 0 or 1 for each class, or the quantity."""
    days: Array | None = None
    keys: Array | None = None
    """What `sampling` picks a batch's rows by."""

    def __len__(self) -> int:
        return len(self.forecasts)

    @cached_property
    def frame(self) -> pd.DataFrame:
        """The columns as a DataFrame, without a copy."""
        return pd.DataFrame(dict(self.columns), copy=False)

    def take(self, rows: Ints) -> "Rows":
        """The records at these positions."""
        arrays = (None if array is None else array[rows] for array in (self.outcomes, self.days, self.keys))
        columns = {name: values[rows] for name, values in self.columns.items()}
        return Rows(columns, self.forecasts[rows], *arrays)

    def slim(self) -> "Rows":
        """Without the many labels of the chunk that these few rows came from."""
        return replace(self, columns={name: trimmed(values) for name, values in self.columns.items()})

    @classmethod
    def joined(cls, parts: Sequence["Rows"]) -> "Rows":
        """Several batches' samples, one after another."""
        keys = np.concatenate([part.keys for part in parts if part.keys is not None])
        forecasts = np.concatenate([part.forecasts for part in parts])
        return cls(_joined([part.columns for part in parts]), forecasts, keys=keys)

    def to_arrow(self) -> pa.Table:
        """The frame's columns, then the arrays in columns whose names are in brackets."""
        compacted = {n: compact(v) if isinstance(v, pd.Categorical) else v for n, v in self.columns.items()}
        columns = {name: pa.array(values, from_pandas=True) for name, values in compacted.items()}
        for name in _ARRAYS:
            if (array := getattr(self, name)) is not None:
                column = pa.array(array.ravel())
                if array.ndim > 1:
                    column = pa.FixedSizeListArray.from_arrays(column, array.shape[1])
                columns[f"({name})"] = column
        return pa.table(columns)

    @classmethod
    def from_arrow(cls, table: pa.Table) -> "Rows":
        """The inverse of `to_arrow`."""
        arrays = {}
        for name in _ARRAYS:
            if f"({name})" in table.column_names:
                column, table = table[f"({name})"].combine_chunks(), table.drop_columns(f"({name})")
                width = getattr(column.type, "list_size", None)
                flat = (column.flatten() if width else column).to_numpy(zero_copy_only=False)
                arrays[name] = flat.reshape(-1, width) if width else flat
        return cls(columns_of(table.to_pandas(split_blocks=True)), **arrays)


def slim(frame: pd.DataFrame) -> pd.DataFrame:
    """A few rows, without the many labels of the chunk that they came from."""
    crowded = {name: compact(values) for name, values in columns_of(frame).items() if _is_crowded(values)}
    return frame.assign(**crowded) if crowded else frame


def trimmed(values: Any) -> Any:
    """A column without its unused labels, if it has more labels than rows."""
    return compact(values) if _is_crowded(values) else values


def _is_crowded(values: Values) -> TypeGuard["pd.Categorical[str]"]:
    return isinstance(values, pd.Categorical) and len(values.categories) > len(values)


def concatenate(frames: Sequence[pd.DataFrame]) -> pd.DataFrame:
    """Frames one after another, with the union of each column's labels."""
    return frames[0] if len(frames) == 1 else pd.DataFrame(_joined(list(map(columns_of, frames))), copy=False)


def _joined(parts: Sequence[Columns]) -> dict[str, Values]:
    return {
        name: pd.api.types.union_categoricals([_as_text(part[name]) for part in parts])
        if isinstance(first, pd.Categorical)
        else np.concatenate([part[name] for part in parts])
        for name, first in parts[0].items()
    }


def _as_text(labels: Any) -> Any:
    """A column with no labels at all comes back from storage with no dtype for them."""
    labels = compact(labels)
    return labels if len(labels.categories) else labels.set_categories(pd.Index([], dtype="str"))
