import numpy as np
import pytest
from scipy import stats

from ssa.performance.calibration import calibration_test


@pytest.mark.parametrize("events", [0, 12, 20, 35])
def test_events_get_the_binomial_test(events):
    test = calibration_test((np.arange(200) < events) * 1.0, np.full(200, 0.1), events=True)
    tails = (stats.binomtest(events, 200, 0.1, side).pvalue for side in ("less", "greater"))
    assert test.p_value == pytest.approx(min(2 * min(tails), 1))


def test_a_quantity_gets_the_paired_t_test():
    outcomes, expected = np.random.default_rng(0).normal([[0.3], [0]], 1, (2, 80))
    test = calibration_test(outcomes, expected, events=False)
    assert test.p_value == pytest.approx(stats.ttest_rel(outcomes, expected).pvalue)
