"""The coverage of intervals, by simulation."""

import numpy as np
import pytest
from scipy import special

from ssa.performance.estimates import Calibration, confidence_based
from tests.unit.performance.test_cohort import cohort


@pytest.mark.parametrize("rows", [400, 12_000])
def test_intervals_cover_the_truth_about_as_often_as_they_say(rows):
    rng, covered = np.random.default_rng(0), []
    for _ in range(60):
        scores = rng.random(rows)
        auc = cohort("binary", scores, rng.random(rows) < scores).measures["roc_auc"]
        covered.append(auc.low < 5 / 6 < auc.high)
    assert 0.85 <= np.mean(covered) < 1


def fraud(rng, rows, rate):
    """Calibrated forecasts and their events. The classes are normal, and two standard deviations apart."""
    events = (rng.random(rows) < rate).astype(float)
    return special.expit(special.logit(rate) + 2 * rng.normal(2 * events) - 2), events


@pytest.mark.parametrize(("rows", "events", "trials"), [(400_000, 200, 40), (1000, 10, 100)])
def test_auc_is_covered_when_events_are_rare(rows, events, trials):
    rng, truth = np.random.default_rng(0), special.ndtr(np.sqrt(2))
    aucs = [cohort("binary", *fraud(rng, rows, events / rows)).measures["roc_auc"] for _ in range(trials)]
    assert np.mean([auc.low < truth < auc.high for auc in aucs]) >= 0.9
    assert np.median([auc.high - auc.low for auc in aucs]) < 6 * np.std([auc.value for auc in aucs])


@pytest.mark.parametrize("holdout", [3000, 20_000])
def test_the_estimated_rate_of_fraud_has_a_useful_interval(holdout):
    rng, covered = np.random.default_rng(0), []
    for _ in range(100):
        known, (scores, events) = fraud(rng, holdout, 0.001), fraud(rng, 5000, 0.001)
        curve = Calibration(known[0], known[1] if known[1].any() else None)  # as a baseline does
        _, low, high = confidence_based(curve, np.sort(scores), np.ones(5000, int), 0.5)["event_rate"]
        covered.append(round(low, 9) <= events.mean() <= round(high, 9))
        assert high < 0.01
    assert np.mean(covered) >= 0.9
