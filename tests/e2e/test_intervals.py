"""The coverage of intervals, by simulation."""

import numpy as np
import pytest
from scipy import special

from ssa import Baseline
from ssa.config.monitor import Costs
from ssa.config.thresholds import Thresholds
from ssa.performance.degradation import Evaluator
from ssa.performance.estimates import Calibration, Tracked, confidence_based
from ssa.performance.estimation import Estimator
from ssa.performance.tracking import Past
from ssa.profiling.distribution import FORECAST
from tests.e2e.test_advice import book, risk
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


@pytest.mark.parametrize(("rows", "walk", "noise"), [(200, 0, 0), (1000, 0.2, 0), (1000, 0, 0.3)])
def test_estimates_that_learn_still_cover_and_lose_nothing_without_drift(rows, walk, noise):
    rng, covered, errors = np.random.default_rng(0), [], []
    for _ in range(50):
        curve, batches = Calibration(*fraud(rng, 3000, 0.15)), []
        for shift in rng.normal(0, walk, 11).cumsum() + rng.normal(0, noise, 11):
            scores = np.sort(fraud(rng, rows, 0.15)[0])
            batches.append((scores, 1.0 * (rng.random(rows) < special.expit(special.logit(scores) + shift))))
        *earlier, (scores, events) = batches
        tracked = Tracked(curve, Past({t: curve.shift(*batch) for t, batch in enumerate(earlier, 1)}, 11))
        (value, low, high), (alone, *_) = (
            confidence_based(c, scores, np.ones(rows, int), 0.5)["event_rate"] for c in (tracked, curve)
        )
        covered.append(low <= events.mean() <= high)
        errors.append(np.abs(np.array([value, alone]) - events.mean()))
    learnt, unlearnt = np.mean(errors, 0)
    assert np.mean(covered) >= 0.88
    assert learnt < unlearnt * (0.7 if walk else 1.1)


def test_years_of_daily_looks_at_an_unchanged_model_show_no_fall():
    """Only each year's worst days are tested, since no other could show a fall."""
    rng, falls, limits = np.random.default_rng(0), [], Thresholds().of(FORECAST)
    for year in range(12):
        snapshot = Baseline.fit(book(500, 99), model=risk, target="bad", holdout=book(3000, year)).snapshot
        parts = snapshot.distribution, snapshot.labelled
        evaluator = Evaluator(*parts, Estimator(*parts), 0.15, Costs(event=10, action=1))
        scores = risk(book(365 * 150, 100 + year)).to_numpy().reshape(365, 150, 1)
        days = [evaluator.cohort(day, 1.0 * (rng.random(day.shape) < day), None, {}) for day in scores]
        values = [day.metrics(np.ones((1, 150))) for day in days]
        ranked = np.argsort([[v["roc_auc"][0], v["roi"][0], -v["log_loss"][0]] for v in values], axis=0)
        falls.append(any(evaluator.evaluate(days[i], limits, 1).falls for i in np.unique(ranked[:5])))
    assert sum(falls) <= 1

    inverted = evaluator.cohort(1 - days[0].forecasts, days[0].outcomes, None, {})
    assert "roc_auc" in evaluator.evaluate(inverted, limits, 1).falls
