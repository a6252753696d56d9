import numpy as np
import pytest
from scipy import special
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.metrics import log_loss, root_mean_squared_error

from ssa.impact.miscalibration import Miscalibration

RNG = np.random.default_rng(0)
ODDS, MISSED, EVEN = RNG.normal(-1, 1, (20_000, 1)), RNG.random((20_000, 1)) < 0.1, np.ones(20_000)
EVENTS = (RNG.random(ODDS.shape) < special.expit(ODDS + MISSED)).astype(float)
RISKY, WRONG = np.exp(ODDS[:, 0]), np.where(MISSED[:, 0], 30.0, 1)


@pytest.mark.parametrize(
    "forecasts",
    [special.expit(ODDS), special.expit(ODDS + 2), 600 + 20 * ODDS],
    ids=["plain", "weighted", "points"],
)
def test_the_excess_is_what_scikit_learns_recalibration_gains(forecasts):
    usual, refitted = (LogisticRegression().fit(ODDS, EVENTS[:, 0], weights) for weights in (EVEN, WRONG))
    before, after = (log_loss(EVENTS, m.predict_proba(ODDS), sample_weight=WRONG) for m in (usual, refitted))
    risky, wrong = Miscalibration("binary", forecasts, EVENTS, EVEN).excess_loss(np.array([RISKY, WRONG]))
    assert risky < 0.001
    assert wrong == pytest.approx(1 - after / before, rel=0.15)


def test_a_quantitys_excess_is_the_fall_in_its_error():
    outcomes = ODDS + 2 * MISSED + np.random.default_rng(1).normal(size=ODDS.shape)
    models = (LinearRegression().fit(ODDS, outcomes, weights) for weights in (EVEN, WRONG))
    before, after = (root_mean_squared_error(outcomes, m.predict(ODDS), sample_weight=WRONG) for m in models)
    [excess] = Miscalibration("regression", ODDS, outcomes, EVEN).excess_loss(WRONG[None])
    assert excess == pytest.approx(1 - after / before, rel=1e-3)
