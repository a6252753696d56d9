import numpy as np
import pytest

from ssa.impact.reweighting import effective_sample_size, rake


def test_raking_gives_the_known_rows_the_batchs_shares_and_keeps_ratios_within_a_bin():
    rng = np.random.default_rng(0)
    known, weights = rng.choice(3, 2000), rng.uniform(1, 5, 2000)
    raked = rake(weights, known, np.repeat([0, 1, 2], [700, 200, 100]))
    assert np.bincount(known, raked) / raked.sum() == pytest.approx([0.7, 0.2, 0.1], abs=0.002)
    assert np.ptp((raked / weights)[known == 0]) == pytest.approx(0)


def test_a_bin_that_one_side_lacks_leaves_every_weight_finite_and_positive():
    vanished, kept = rake(np.ones(2), np.array([0, 1]), np.repeat([1, 2], 500))
    assert 0 < vanished < 0.01
    assert kept == pytest.approx(1)


@pytest.mark.parametrize(("weights", "size"), [([3, 3, 3, 3], 4), ([1, 1, 0, 0], 2), ([1, 3], 1.6)])
def test_effective_sample_size(weights, size):
    assert effective_sample_size(np.array(weights, float)) == pytest.approx(size)
