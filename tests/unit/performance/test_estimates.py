"""Calibration, CBPE and DLE against scikit-learn."""

import numpy as np
import pytest
from scipy import special
from sklearn import metrics as sk
from sklearn.linear_model import LogisticRegression, Ridge

from ssa.performance import estimates
from ssa.performance.estimates import Calibration, LossModel, confidence_based
from ssa.profiling.binning import Binning
from ssa.profiling.bins import Variable


def overconfident(rows):
    rng = np.random.default_rng(0)
    odds = rng.normal(-1, 1, rows)
    return special.expit(2 * odds + 1), (rng.random(rows) < special.expit(odds)).astype(float)


def test_calibration_with_a_flat_prior_equals_logistic_regression(monkeypatch):
    monkeypatch.setattr(estimates, "PRIOR_PRECISION", np.zeros(4))
    scores, events = overconfident(3000)
    odds = special.logit(scores)
    design = np.column_stack([odds, *(abs(odds - hinge) for hinge in np.quantile(odds, [0.4, 0.85]))])
    expected = LogisticRegression(C=1e12, solver="newton-cholesky", tol=1e-10).fit(design, events)
    chances = Calibration(scores, events).chances(scores, 1)[0]
    np.testing.assert_allclose(chances, expected.predict_proba(design)[:, 1], atol=1e-4)


def test_with_no_outcomes_a_probability_is_taken_as_calibrated():
    scores = np.array([0.1, 0.4, 0.9])
    np.testing.assert_allclose(Calibration(scores, None).chances(scores), np.tile(scores, (200, 1)))


@pytest.mark.parametrize("scores", [np.linspace(0, 1, 400), np.repeat([0.0, 1], 200), np.arange(300.0, 700)])
def test_calibration_converges_when_the_classes_are_separable(scores):
    events = np.repeat([0.0, 1], 200)
    chances = Calibration(scores, events).chances(scores)
    assert np.isfinite(chances).all()
    assert sk.brier_score_loss(events, chances[0]) < 0.01


def test_cbpe_is_the_metric_with_each_row_weighted_by_its_chance():
    curve = Calibration(*overconfident(3000))
    scores, rows = np.linspace(0.05, 0.95, 10), np.arange(10, 110, 10)
    chances = curve.chances(scores, 1)[0]
    events, weights = np.repeat([1, 0], 10), np.append(rows * chances, rows * (1 - chances))
    expected = {
        "roc_auc": sk.roc_auc_score(events, np.tile(scores, 2), sample_weight=weights),
        "f1": sk.f1_score(events, np.tile(scores, 2) >= 0.5, sample_weight=weights),
    }
    for name, truth in expected.items():
        value, low, high = confidence_based(curve, scores, rows, 0.5)[name]
        assert low < value < high
        assert value == pytest.approx(truth)


def test_dle_equals_ridge_regression():
    rng = np.random.default_rng(0)
    columns = {"a": rng.random(800), "b": rng.random(800)}
    errors = rng.normal(size=800) * (1 + 3 * columns["a"])
    binning = Binning([Variable.fit(name, values) for name, values in columns.items()])
    codes, batch = binning.codes(columns), columns["a"] > 0.5
    design = binning.indicators(codes).toarray()
    ridge = Ridge(estimates.RIDGE_PENALTY).fit(design, np.column_stack([abs(errors), errors**2]))
    estimate = LossModel(binning, codes, errors).estimate(codes[:, batch], batch.sum())
    assert (estimate["mae"][0], estimate["rmse"][0] ** 2) == pytest.approx(
        ridge.predict(design[batch]).mean(0)
    )
