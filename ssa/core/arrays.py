"""Names for the array types that the core passes around."""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Floats: TypeAlias = NDArray[np.float64]
Ints: TypeAlias = NDArray[np.int64]
Values: TypeAlias = "Floats | pd.Categorical[str]"

Score: TypeAlias = Callable[[pd.DataFrame], Floats]
"""A model as the core sees it: a frame in, and a (records, outputs) array out."""


def values_of(column: "pd.Series[Any]") -> Values:
    """A frame's column as a bare array."""
    return column.array if isinstance(column.array, pd.Categorical) else column.to_numpy()
