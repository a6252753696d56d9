"""The fine grid and its histograms."""

import numpy as np
import pandas as pd
from hypothesis import given
from hypothesis import strategies as st

from ssa.profiling.bins import Variable
from ssa.profiling.grid import Histogram


@given(st.integers(0, 2**32 - 1), st.integers(1, 12), st.booleans())
def test_any_chunking_gives_the_same_counts(seed, chunks, labelled):
    rng = np.random.default_rng(seed)
    baseline, batch = rng.normal(size=300).round(2), rng.normal(0, 3, 2000).round(2)
    batch[rng.random(2000) < 0.1] = np.nan

    def values(numbers):
        return pd.Categorical(pd.Series(numbers).astype("str")) if labelled else numbers

    grid = Variable.fit("x", values(baseline)).grid
    parts = np.split(rng.permutation(batch), np.sort(rng.integers(0, 2000, chunks)))
    whole, summed = grid.count(values(batch)), Histogram.total([grid.count(values(part)) for part in parts])
    assert whole.dense(grid.size).tolist() == summed.dense(grid.size).tolist()
    assert whole.novel == summed.novel
    assert (
        whole.dense(grid.size).tolist()
        == np.bincount(grid.locate(values(batch)), minlength=grid.size).tolist()
    )
