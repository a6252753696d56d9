from functools import cache
from itertools import product

import numpy as np
import pytest
from scipy import special, stats
from sklearn.linear_model import LogisticRegression

from ssa.performance.estimates import Calibration
from ssa.performance.tracking import NOISES, SCALES, STEPS, WALKS, Past, Shift, forecast


def observed(intercept, slope=0.0, error=0.05):
    return Shift(np.eye(2) / error**2, np.array([intercept, slope]) / error**2)


def past(*intercepts, start=None, length=1):
    shifts = {time: observed(intercept) for time, intercept in enumerate(intercepts, 1)}
    return Past(shifts, start or len(intercepts) + 1, length)


def test_the_filters_equal_an_average_of_gaussian_process_regressions():
    times, seen, now = np.array([1, 2, 5]), np.array([[0.1, 0.0], [0.5, -0.3], [0.6, 0.1]]), 7

    @cache
    def regression(column, *rungs):
        walk, noise, step = SCALES[list(rungs)] ** 2
        kernel = 0.01 + step + walk * np.minimum.outer(times, times) / now + (noise + 0.1**2) * np.eye(3)
        mean = (0.01 + step + walk * times / now) @ np.linalg.solve(kernel, seen[:, column])
        return stats.multivariate_normal(cov=kernel).pdf(seen[:, column]), mean

    models = list(product(WALKS, WALKS, NOISES, NOISES, STEPS))
    fits = np.array([[regression(i, m[i], m[2 + i], m[4]) for i in (0, 1)] for m in models])
    prior = 0.5 ** np.sum(models, 1)
    prior[0] = prior[1:].sum()
    expected = np.average(fits[..., 1], 0, prior * fits[..., 0].prod(1))
    shifts = {time: observed(*pair, error=0.1) for time, pair in zip(times, seen, strict=True)}
    assert forecast(Past(shifts, now), 0.01, 2)[0] == pytest.approx(expected, abs=1e-6)


def test_a_lasting_shift_is_followed_and_noise_only_widens_the_draws():
    calm, lasting, noisy = (
        forecast(past(*intercepts), 0.002, 2000)[:, 0]
        for intercepts in ([0] * 8, [0] * 4 + [1] * 4, [-0.5, 0.5] * 4)
    )
    assert (calm[0], lasting[0], noisy[0]) == pytest.approx((0, 1, 0), abs=0.1)
    assert calm.std() < 0.05 < 0.3 < noisy.std()


def test_old_outcomes_leave_more_doubt_and_a_month_of_noisy_days_less():
    def spread(*intercepts, **when):
        return forecast(past(*intercepts, **when), 0.002, 2000)[:, 0].std()

    trend, noisy = np.linspace(0, 1, 8), [-0.5, 0.5] * 4
    assert spread(*trend, start=20) > 2 * spread(*trend)
    assert spread(*noisy, length=30) < spread(*noisy) / 1.5


def test_a_large_batchs_shift_is_that_of_logistic_regression():
    rng = np.random.default_rng(0)
    odds = rng.normal(-1, 1, 20_000)
    scores, events = special.expit(odds), rng.random(20_000) < special.expit(0.5 * odds + 0.3)
    curve = Calibration(scores, None)
    shift = np.linalg.solve(*curve.shift(scores, events.astype(float)))
    fitted = LogisticRegression(C=1e9, tol=1e-8).fit(odds[:, None], events).predict_proba(odds[:, None])
    assert curve.shifted(shift[None], scores)[0] == pytest.approx(fitted[:, 1], abs=1e-3)


@pytest.mark.parametrize(("scores", "events"), [([0.2], [1]), ([0.3] * 50, [0] * 50), ([0, 1], [1, 0])])
@pytest.mark.parametrize("known", [[0.3, 0.3], [0, 1], [0.1, 0.6]])
def test_degenerate_batches_and_holdouts_give_finite_forecasts(scores, events, known):
    curve = Calibration(np.array(known * 50, float), np.array([0, 1.0] * 50))
    shift = curve.shift(np.array(scores, float), np.array(events, float))
    assert np.isfinite(forecast(Past({1: shift}, 2), curve.variance, 50)).all()
