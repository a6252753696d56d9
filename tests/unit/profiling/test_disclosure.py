import math

import pytest

from ssa.profiling.disclosure import Extent, quotable


def test_only_values_of_ten_rows_or_more_are_quotable():
    assert quotable({"a": 9, "b": 10, "c": 300}) == ["c", "b"]


@pytest.mark.parametrize(
    ("ends", "words"),
    [
        ((18, 97, 40, 10), "18 to 97"),
        ((8.3, 63.2, 1, 1), "about 0 to 70"),
        ((18, 97, 40, 1), "about 18 to 100"),
        ((7654321, 7654325, 1, 1), "about 7,600,000 to 7,700,000"),
        ((-0.0123, 0.0456, 1, 1), "about -0.02 to 0.05"),
        ((7654, 7654, 3, 3), "about 7600 to 7700"),
        ((7654, math.inf, 1, 1), "about 7600 to inf"),
    ],
)
def test_an_end_that_few_rows_hold_is_rounded_outwards(ends, words):
    assert str(Extent.of(*ends)) == words
