"""Bottom-k samples."""

import numpy as np
from scipy import stats

from ssa.profiling import sampling
from ssa.profiling.rows import Rows


def test_the_samples_of_parts_merge_into_the_sample_of_the_whole():
    positions, forecasts = np.arange(20_000), np.full((20_000, 1), 0.5)
    rows = Rows({"x": positions.astype(float)}, forecasts, keys=sampling.random_keys(positions, forecasts))
    parts = [sampling.sample(rows.take(part)) for part in np.split(positions, [100, 12_000])]
    merged = sampling.sample(Rows.joined(parts)).columns["x"]
    assert merged.tolist() == sampling.sample(rows).columns["x"].tolist()
    assert stats.kstest(merged / 20_000, "uniform").pvalue > 0.01
