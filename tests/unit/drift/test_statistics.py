"""The statistics against SciPy, as seeded properties."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from ssa.drift import statistics
from ssa.drift.univariate import Drift
from ssa.profiling.bins import Variable

seeds = st.integers(0, 2**32 - 1)
numbers = st.lists(st.floats(allow_nan=False) | st.integers(-3, 3).map(float), min_size=1, max_size=200)


def measure(baseline, batch):
    variable = Variable.fit("x", np.asarray(baseline, float))
    return Drift.measure(variable, variable.grid.count(np.asarray(batch, float)))


def sample(rng, size):
    shape = rng.choice([rng.normal, rng.exponential, rng.standard_cauchy])
    values = shape(size=size) * rng.uniform(0.8, 1.2) + rng.normal(0, 0.05)
    values[rng.random(size) < rng.choice([0, 0.3])] = 0
    return values


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@given(numbers, numbers)
def test_ks_equals_scipy_on_any_numbers(baseline, batch):
    expected = stats.ks_2samp(baseline, batch, method="asymp").statistic
    assert measure(baseline, batch).ks == pytest.approx(expected, abs=1e-12)


@given(seeds, st.sampled_from([500, 4095, 4096]), st.integers(1, 20_000))
def test_ks_equals_scipy_up_to_4096_distinct_values(seed, distinct, rows):
    rng = np.random.default_rng(seed)
    baseline = np.repeat(rng.normal(size=distinct), rng.integers(1, 4, distinct))
    batch = np.append(sample(rng, rows), rng.choice(baseline, rows))
    expected = stats.ks_2samp(baseline, batch, method="asymp").statistic
    assert measure(baseline, batch).ks == pytest.approx(expected, abs=1e-12)


@given(seeds, st.integers(4097, 60_000), st.integers(1, 20_000))
def test_ks_is_always_within_a_4000th_of_scipy(seed, size, rows):
    rng = np.random.default_rng(seed)
    baseline, batch = sample(rng, size), sample(rng, rows)
    expected = stats.ks_2samp(baseline, batch, method="asymp").statistic
    assert abs(measure(baseline, batch).ks - expected) <= 1 / 4000


@given(seeds)
def test_the_ks_p_value_is_near_scipys_exact_one(seed):
    rng = np.random.default_rng(seed)
    baseline, batch = rng.normal(size=2000), rng.normal(0.05, size=1000)
    assert measure(baseline, batch).ks_p == pytest.approx(stats.ks_2samp(baseline, batch).pvalue, abs=0.01)


@given(seeds, st.integers(30, 3000), st.integers(30, 3000))
def test_chi_square_equals_scipy_on_the_pooled_bins(seed, size, rows):
    rng = np.random.default_rng(seed)
    baseline, batch = sample(rng, size), sample(rng, rows)
    batch[: rng.integers(0, 20)] = np.nan
    drift = measure(baseline, batch)
    table = pd.DataFrame([drift.variable.counts, drift.bin_counts]).T.groupby(drift.chi2_cells).sum()
    expected = stats.chi2_contingency(table, correction=False)
    assert (drift.chi2, drift.chi2_p) == pytest.approx((expected.statistic, expected.pvalue))


def test_pooling_does_not_hide_a_rare_value_that_became_common():
    assert measure([0] * 9900 + [1] * 100, [0] * 50 + [1] * 50).chi2_p < 1e-20


def test_psi_by_hand():
    value, noise = statistics.psi(np.array([500, 500]), np.array([25, 75]))
    assert value == pytest.approx(0.25 * np.log(3))
    assert noise == pytest.approx(0.011)


def test_holm_by_hand():
    adjusted = statistics.holm(np.array([[0.01, np.nan], [0.04, 0.03], [0.005, 0.9]]))
    np.testing.assert_allclose(adjusted, [[0.04, np.nan], [0.09, 0.09], [0.025, 0.9]])


def test_the_rate_test_equals_scipys_binomial_test():
    expected = stats.binomtest(12, 15, 0.4, alternative="greater").pvalue
    assert statistics.excess_p(12, 400, 3, 600) == pytest.approx(expected)
