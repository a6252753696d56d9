"""Names for the array types that the methods pass around."""

from collections.abc import Callable, Mapping
from typing import Any, TypeAlias, cast

import numpy as np
import pandas as pd
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Floats: TypeAlias = NDArray[np.float64]
Ints: TypeAlias = NDArray[np.int64]
Values: TypeAlias = "Floats | pd.Categorical[str]"
Columns: TypeAlias = Mapping[str, Values]
"""A frame's columns as bare arrays, which are far quicker to reach."""

Score: TypeAlias = Callable[[pd.DataFrame], Floats]
"""A model as the methods see it: a frame in, and a (records, outputs) array out."""


def values_of(column: "pd.Series[Any]") -> Values:
    """A frame's column as a bare array."""
    return column.to_numpy() if isinstance(column.dtype, np.dtype) else cast(Values, column.array)


def columns_of(frame: pd.DataFrame) -> dict[str, Values]:
    """All of a frame's columns as bare arrays."""
    return {str(name): values_of(column) for name, column in frame.items()}


def compact(labels: "pd.Categorical[str]") -> "pd.Categorical[str]":
    """Without the levels that no row has, of which a sample may inherit thousands."""
    used = np.bincount(labels.codes.astype(np.intp) + 1, minlength=len(labels.categories) + 1)[1:] > 0
    if used.all():
        return labels
    codes = np.append(used.cumsum() - 1, -1)[labels.codes]
    return pd.Categorical.from_codes(codes, labels.categories[used], validate=False)
