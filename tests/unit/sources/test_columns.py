"""Values reach the model as training had them."""

from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from ssa.config.recipe import Reading
from ssa.sources import tables
from ssa.sources.columns import Column


def test_text_takes_trainings_spelling_or_is_tidied():
    column = Column.of("v", pd.Series(["a ", "b", " b", "NULL", "é"]))
    given = ["a", "\u00a0a", "b", " b", "NULL", "e\u0301", " new ", " N/A", " ?", None]
    result = pd.Series(column.read(pa.array(given), Reading(blanks=("?",))))
    assert result[:7].tolist() == ["a ", "a ", "b", " b", "NULL", "é", "new"]
    assert result[7:].isna().all()


def backed(array):
    return pd.Series(array, dtype=pd.ArrowDtype(array.type))


@pytest.mark.parametrize(
    ("column", "first"),
    [
        (backed(pa.array(["a", "b"]).dictionary_encode()), "a"),
        (backed(pa.array([Decimal("1.5"), Decimal(2)])), 1.5),
        (backed(pa.array(["a", "b"], pa.string_view())), "a"),
        (backed(pa.nulls(2)), np.nan),
        (pd.Series(pd.period_range("2026-01", periods=2, freq="M")), pd.Period("2026-01")),
        (pd.Series(pd.cut([1, 3], [0, 2, 4])), "(0, 2]"),
    ],
)
def test_rarer_dtypes_reach_the_model(column, first):
    kept = Column.of("v", column)
    frame = tables.read_frame(pd.DataFrame({"v": column}), [kept], Reading())
    np.testing.assert_equal(pd.Series(kept.for_model(frame["v"]))[0], first)
