import numpy as np
import pandas as pd
import pytest
from scipy import stats

from ssa.performance.calibration import calibration_test, weak_segments


@pytest.mark.parametrize("events", [0, 12, 20, 35])
def test_events_get_the_binomial_test(events):
    test = calibration_test((np.arange(200) < events) * 1.0, np.full(200, 0.1), events=True)
    tails = (stats.binomtest(events, 200, 0.1, side).pvalue for side in ("less", "greater"))
    assert test.p_value == pytest.approx(min(2 * min(tails), 1))


def test_a_quantity_gets_the_paired_t_test():
    outcomes, expected = np.random.default_rng(0).normal([[0.3], [0]], 1, (2, 80))
    test = calibration_test(outcomes, expected, events=False)
    assert test.p_value == pytest.approx(stats.ttest_rel(outcomes, expected).pvalue)


def segments(seed, chance):
    rng = np.random.default_rng(seed)
    inputs = pd.DataFrame(rng.normal(size=(4000, 10))).add_prefix("x")
    inputs["name"] = pd.Categorical([f"person {n:04}" for n in range(4000)])
    inputs["term"] = rng.choice([36.0, 60.0], 4000)
    outcomes = (rng.random(4000) < chance(inputs)) * 1.0
    weak = weak_segments(inputs, outcomes, np.full(4000, 0.2), np.full(4000, outcomes.mean()), events=True)
    return [variable.statement(position) for variable, position, _ in weak]


def test_a_wrong_segment_is_named():
    assert segments(0, lambda inputs: 0.2 + 0.4 * (inputs["x3"] > 0.85))[0].startswith("x3 is Very High")


@pytest.mark.parametrize(
    "chance", [lambda _: 0.2, lambda _: 0.4, lambda rows: 0.2 + 0.5 * (rows.index < 800)]
)
def test_luck_a_shared_error_and_single_records_names_are_not(chance):
    assert [named for seed in range(10) for named in segments(seed, chance)] == []
