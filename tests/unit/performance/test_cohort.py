"""Measured metrics and their intervals, against scikit-learn and SciPy."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import special, stats
from sklearn import metrics as sk

from ssa.performance.cohort import Cohort, paired


def cohort(task, forecasts, outcomes, classes=(), **money):
    shaped = (np.asarray(array, float).reshape(len(forecasts), -1) for array in (forecasts, outcomes))
    return Cohort(task, classes, 0.5, *shaped, np.ones(len(forecasts)), **money)


def values(cohort):
    return {name: measure.value for name, measure in cohort.measures.items()}


@given(st.integers(0, 1000))
def test_every_metric_equals_scikit_learns(seed):
    rng = np.random.default_rng(seed)
    scores = np.append([0.7, 0.2], rng.integers(0, 21, 60) / 20)
    events = np.append([1, 0], rng.random(60) < 0.1 + 0.8 * scores[2:])
    expected = {
        n: getattr(sk, f"{n}_score")(events, scores >= 0.5) for n in ["accuracy", "precision", "recall", "f1"]
    }
    expected |= {
        "roc_auc": sk.roc_auc_score(events, scores),
        "pr_auc": sk.average_precision_score(events, scores),
        "log_loss": sk.log_loss(events, scores),
        "brier": sk.brier_score_loss(events, scores),
        "ks": stats.ks_2samp(scores[events == 1], scores[events == 0], method="asymp").statistic,
    }
    binary = cohort("binary", scores, events)
    assert {name: values(binary)[name] for name in expected} == pytest.approx(expected)
    wilson = stats.binomtest(int(events[scores >= 0.5].sum()), int((scores >= 0.5).sum())).proportion_ci(
        method="wilson"
    )
    assert (binary.measures["precision"].low, binary.measures["precision"].high) == pytest.approx(
        tuple(wilson)
    )

    truth = scores + rng.normal(size=62)
    errors = (
        sk.mean_absolute_error(truth, scores),
        sk.root_mean_squared_error(truth, scores),
        (scores - truth).mean(),
    )
    assert tuple(values(cohort("regression", scores, truth)).values()) == pytest.approx(errors)

    chances, classes = rng.dirichlet([1, 1, 1], 62), np.arange(62) % 3
    many = values(cohort("multiclass", chances, np.eye(3)[classes], "abc"))
    assert many["log_loss"] == pytest.approx(sk.log_loss(classes, chances))
    assert many["accuracy"] == pytest.approx(sk.accuracy_score(classes, chances.argmax(1)))
    by_class = [[many[f"{name}: {c}"] for c in "abc"] for name in ["precision", "recall", "f1"]]
    np.testing.assert_allclose(by_class, sk.precision_recall_fscore_support(classes, chances.argmax(1))[:3])
    assert many["roc_auc: b"] == pytest.approx(sk.roc_auc_score(classes == 1, chances[:, 1]))


def test_money_by_hand_and_a_paired_difference():
    money = {"gains": np.array([100.0, 100, 50, 100]), "prices": np.full(4, 20.0)}
    champion = cohort("binary", [0.9, 0.6, 0.4, 0.1], [1, 0, 1, 0], **money)
    assert values(champion)["roi"] == 1.5
    assert champion.hindsight() == {"net_value": 60, "best_threshold": 0.4, "left_on_table": 30}
    same = paired(champion, champion)["roc_auc"]
    assert (same.value, same.low, same.high) == (0, 0, 0)


def test_a_few_misses_are_no_certainty():
    scores, events = [0.9, 0.8, 0.7, 0.2, 0.1], [0, 0, 0, 0, 1]
    measures = cohort("binary", scores, events, gains=np.full(5, 50.0), prices=np.full(5, 20.0)).measures
    assert (measures["roi"].value, measures["roc_auc"].value) == (-1, 0)
    assert measures["roi"].high > 0
    assert measures["roc_auc"].high > 0.5
    assert (measures["f1"].value, measures["f1"].high > 0.5) == (0, True)
    assert cohort("binary", scores, [0] * 5).measures["event_rate"].high > 0.4


def test_the_subsample_gives_the_errors_of_the_whole_cohort():
    """Against textbook standard errors: DeLong's for a rare class's AUC, and that of a long-tailed mean."""
    rng, rows = np.random.default_rng(0), 100_000
    classes = rng.choice(3, rows, p=[0.699, 0.3, 0.001])
    chances = special.softmax(rng.normal(size=(rows, 3)) + np.eye(3)[classes] + [0, 0, -5], axis=1)
    rare, others = chances[classes == 2, 2], np.sort(chances[classes != 2, 2])
    delong = stats.sem(np.searchsorted(others, rare) / len(others))
    many = cohort("multiclass", chances, np.eye(3)[classes], "abc")
    assert many.measures["roc_auc: c"].error == pytest.approx(delong, rel=0.15)
    errors = rng.lognormal(0, 2.5, rows)
    mae = cohort("regression", errors, np.zeros(rows)).measures["mae"]
    assert mae.error == pytest.approx(stats.sem(errors), rel=0.25)


def test_large_cohorts_stay_paired():
    rng = np.random.default_rng(0)
    scores = rng.random(20_000)
    events, nudged = rng.random(20_000) < scores, scores * rng.uniform(0.99, 1, 20_000)
    champion = cohort("binary", scores, events)
    gap = paired(champion, cohort("binary", nudged, events))["roc_auc"]
    assert 0 < gap.high - gap.low < champion.measures["roc_auc"].error / 4
