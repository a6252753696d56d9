"""One-hot bins and contingency tables."""

import numpy as np
import pandas as pd

from ssa.profiling.binning import Binning
from ssa.profiling.bins import Variable


def test_shares_and_pairs_are_moments_of_the_one_hot_matrix():
    rng = np.random.default_rng(0)
    columns = {"a": rng.random(300), "b": pd.Categorical(rng.choice(["x", "y"], 300))}
    binning = Binning([Variable.fit(name, values) for name, values in columns.items()])
    codes, weights = binning.codes(columns), rng.random(300)
    one_hot = binning.indicators(codes).toarray()
    np.testing.assert_allclose(binning.shares(codes, weights), np.average(one_hot, 0, weights))
    np.testing.assert_allclose(binning.pairs(codes, weights), (one_hot.T * weights) @ one_hot / weights.sum())
