"""Statistical disclosure control: a value that few rows hold is counted, and never quoted.

Summaries are shared, so whatever puts a value of the data into one takes it through this module.
"""

import math
from collections.abc import Mapping
from typing import NamedTuple, TypeVar

from ssa.formatting import number

T = TypeVar("T")
MIN_GROUP = 10
"""The threshold rule: the fewest rows that a quoted value, a mean or a chart may rest on."""
MIN_TAIL = 50
"""A quantile is some row's value. With this many rows on each side, it tells of the table and not the row."""
TOO_FEW = "too few rows to describe"


def quotable(rows_by_value: Mapping[T, int]) -> list[T]:
    """The values that enough rows hold, the commonest first."""
    common = (value for value, rows in rows_by_value.items() if rows >= MIN_GROUP)
    return sorted(common, key=lambda value: -rows_by_value[value])


def rounded(value: float) -> float:
    """To two significant digits."""
    return float(f"{value:.2g}")


class Extent(NamedTuple):
    """A column's range, as it may be shown."""

    low: float
    high: float
    exact: bool = True

    @classmethod
    def of(cls, low: float, high: float, rows_at_low: int, rows_at_high: int) -> "Extent":
        """An end that few rows hold is rounded outwards."""
        width = high - low if math.isfinite(high - low) else 0
        low = low if rows_at_low >= MIN_GROUP else 0 - _rounded_up(-low, width)
        high = high if rows_at_high >= MIN_GROUP else _rounded_up(high, width)
        return cls(low, high, min(rows_at_low, rows_at_high) >= MIN_GROUP)

    def __str__(self) -> str:
        return f"{'' if self.exact else 'about '}{number(self.low)} to {number(self.high)}"


def _rounded_up(value: float, width: float) -> float:
    """To the first digit of a range's width, and to at most two of its own."""
    if not value or math.isinf(value):
        return value
    step = 10.0 ** math.floor(math.log10(max(width, abs(value) / 10)))
    return math.ceil(value / step) * step
