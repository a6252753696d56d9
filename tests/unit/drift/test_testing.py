from dataclasses import replace

import numpy as np
import pytest
from scipy import special, stats

from ssa.config.thresholds import Thresholds
from ssa.drift.testing import run_tests
from ssa.policy import POLICY
from ssa.profiling.distribution import FORECAST
from tests.unit.batches import changed, customers, drift_tests, fitted, profile, score

DEBT, FORECASTS = customers()["debt"], score(customers())


def flags(test):
    return {name for name in ["significant", "drifted", "large", "outside"] if getattr(test, name)}


@pytest.mark.parametrize(
    ("debt", "expected"),
    [
        (DEBT, set()),
        (DEBT + 10, {"significant", "drifted", "large"}),
        (DEBT + 100, {"significant", "drifted", "large", "outside"}),
        (np.nan, {"significant", "drifted", "large", "outside"}),
    ],
)
def test_a_change_is_graded_and_other_inputs_are_left_out_of_it(debt, expected):
    tests = drift_tests(changed(debt=debt))
    assert (flags(tests["debt"]), flags(tests["income"])) == (expected, set())


def test_drift_must_be_both_significant_and_material():
    slight = drift_tests(customers(10_000).assign(debt=lambda frame: frame["debt"] + 1.5))["debt"]
    assert flags(slight) == {"significant"}
    unsure = drift_tests(changed(debt=DEBT + 10))["debt"]
    assert flags(replace(unsure, ks_p_adjusted=0.5, chi2_p_adjusted=0.5)) == set()


def test_ks_is_scipys_and_its_p_value_is_adjusted_upwards():
    test = drift_tests(changed(debt=DEBT + 2))["debt"]
    expected = stats.ks_2samp(fitted().labelled.training.columns["debt"], DEBT + 2, method="asymp")
    assert test.drift.ks == pytest.approx(expected.statistic, abs=0.002)
    assert test.drift.ks_p < test.ks_p_adjusted <= 12 * test.drift.ks_p  # two tests of six variables


def test_alpha_bounds_the_chance_that_any_variable_of_a_healthy_batch_is_significant():
    thresholds, batches = Thresholds(alpha=0.2), [profile(customers(150, seed)) for seed in range(200, 350)]
    tested = [run_tests(fitted(), batch, thresholds, POLICY.min_rows) for batch in batches]
    corrected = np.mean([any(test.significant for test in tests) for tests in tested])
    uncorrected = np.mean([any(test.drift.chi2_p < 0.2 for test in tests) for tests in tested])
    assert 0.05 < corrected <= 0.2 < uncorrected / 2


def test_slices_share_alpha_and_a_variable_may_have_its_own():
    thresholds = Thresholds(alpha=0.06, variables={"debt": {"alpha": 0.12}})
    tests = drift_tests(customers(), thresholds, slices=2)
    assert (tests["income"].alpha, tests["debt"].alpha, tests["debt"].level) == pytest.approx(
        (0.03, 0.06, 0.01)
    )


def test_watched_inputs_come_first_by_size_of_change_and_the_forecast_last():
    frame = changed(income=lambda f: f["income"] + 20, debt=DEBT + 5, noise=np.nan)
    assert list(drift_tests(frame)) == ["income", "debt", "region", "noise", "spending", FORECAST]


def test_nothing_is_believed_of_too_few_rows():
    tests = drift_tests(customers(POLICY.min_rows - 1).assign(debt=1e6)).values()
    assert [(test.suppressed, flags(test)) for test in tests] == [("too_few_rows", set())] * 6


@pytest.mark.parametrize(("ratio", "drifted"), [(0.3, False), (3, True)])
def test_a_seasonal_variable_drifts_only_beyond_trainings_own_days(ratio, drifted):
    test = replace(drift_tests(changed(debt=DEBT + 10))["debt"], seasonal_ratio=ratio)
    assert (test.drifted, test.drifted_before_allowance) == (drifted, True)


NARROWER = FORECASTS.mean() + (FORECASTS - FORECASTS.mean()) / 3
HALF = np.arange(len(FORECASTS))[:, None] % 2 == 0


@pytest.mark.parametrize(
    ("frame", "forecasts", "held_out", "believed"),
    [
        (customers(), NARROWER, True, True),
        (customers(), NARROWER, False, False),
        (changed(debt=DEBT + 10), NARROWER, False, True),
        (customers(), special.expit(special.logit(FORECASTS) + 2), False, True),
        (customers(), np.full_like(FORECASTS, FORECASTS.mean()), False, True),
        (customers(), np.where(HALF, np.nan, FORECASTS), False, True),
    ],
    ids=["hold-out", "spread alone", "input moved", "mean moved", "one value", "missing"],
)
def test_forecasts_judged_against_training_rows_need_more_than_a_new_spread(
    frame, forecasts, held_out, believed
):
    test = drift_tests(frame, forecasts=forecasts, held_out=held_out)[FORECAST]
    assert (test.drifted, test.suppressed) == (believed, None if believed else "overconfident_baseline")
