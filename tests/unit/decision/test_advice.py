import numpy as np
import pytest

from ssa.decision.advice import ADVICE_RULES, advise


def period(
    recalibrated=0.0, retrained=0.0, noise=0.002, rows=500, learner=0.0, skill=0.2, excess=0.0, seed=0
):
    """A forward test in which each shadow removes a share of the loss. `learner` needs no drift."""
    gains = np.array(
        [0, 0, learner, recalibrated, retrained, recalibrated, retrained, recalibrated - skill, excess]
    )
    errors = np.random.default_rng(seed).normal(0, noise, (10, 1))
    errors = (errors - errors.mean()) * [0, 0, 0, 1, 1, 1, 1, 1, 1]
    return np.column_stack([np.full(10, rows / 10), rows / 10 * (1 - gains + errors)])


CASES = [
    ([period(0.3, 0.3, rows=20)], "too_few_outcomes"),
    ([period(0.3, 0.3, rows=20)] * 3, "recalibration_pays"),
    ([period(0.10, 0.12)], "recalibration_pays"),
    ([period(0.10, 0.28, learner=0.2)], "recalibration_pays"),
    ([period(0.10, 0.20)], "retraining_pays"),
    ([period(0.3, 0.3, skill=-0.001)], "retraining_pays"),
    ([period(0, 0.03)], "retraining_pays"),
    ([period(0, 0.03, noise=0.2)], "gain_uncertain"),
    ([period(0, 0.03, noise=0.2, seed=seed) for seed in range(20)], "retraining_pays"),
    ([period(-1, -1, noise=3)], "gain_uncertain"),
    ([period(excess=0.3)], "loss_unexplained"),
    ([period(0.01, 0.01)], "nothing_to_gain"),
    ([period(0, 0.24, learner=0.2)], "nothing_to_gain"),
    ([period(0, 0.35, learner=0.2)], "retraining_pays"),
    ([period(0.3, 0.3), period()], "nothing_to_gain"),
    ([*[period()] * 4, period(0.05, 0.05)], "recalibration_pays"),
]


@pytest.mark.parametrize(("periods", "rule"), CASES)
def test_the_first_rule_that_applies_advises(periods, rule):
    assert advise(periods).rule.name == rule


def test_every_rule_has_a_case():
    assert {rule for _, rule in CASES} == {rule.name for rule in ADVICE_RULES}


def test_with_no_holdout_the_gain_must_be_larger():
    assert [advise([period(0, 0.03)], measured=measured).action for measured in (True, False)] == [
        "retrain",
        "keep",
    ]


def test_clearing_a_model_can_take_several_periods_and_asking_for_a_refresh_takes_one():
    assert advise([*[period(0.3, 0.3)] * 3, period()], least=4).action == "wait"
    assert advise([period(0.3, 0.3), *[period()] * 4], least=4).action == "keep"
    assert advise([*[period()] * 3, period(0.05, 0.05)], least=4).action == "recalibrate"


def test_loss_that_the_forecasts_do_not_imply_is_not_put_down_to_the_mix():
    parts = advise([period(excess=0.5, noise=0)]).tests.decompose(usual_loss=0.5)
    assert parts == pytest.approx((0, 0, 1), abs=1e-5)


def test_a_shift_in_the_odds_is_all_calibration():
    parts = advise([period(0.1, 0.1, excess=0.5, noise=0)]).tests.decompose(usual_loss=0.5)
    assert parts == pytest.approx((0, 1, 0), abs=1e-5)


def test_the_parts_add_up_to_the_change_in_loss():
    parts = advise([period(0.1, 0.25)]).tests.decompose(usual_loss=0.5)
    assert parts == pytest.approx((0.5, 0.2, 0.3))
