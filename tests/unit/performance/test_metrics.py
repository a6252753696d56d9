"""Weighted metrics against scikit-learn."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics as sk

from ssa.performance import metrics


@given(st.integers(0, 1000))
def test_weighted_metrics_equal_scikit_learns(seed):
    rng = np.random.default_rng(seed)
    scores, weights = rng.integers(1, 10, 80) / 10, rng.random(80)
    events = np.append([0.0, 1.0], rng.random(78) < scores[2:])
    assert metrics.auc(scores, events, weights)[0] == pytest.approx(
        sk.roc_auc_score(events, scores, sample_weight=weights)
    )
    assert metrics.losses("binary", scores[:, None], events[:, None]).mean() == pytest.approx(
        sk.log_loss(events, scores)
    )
    distinct, *totals = metrics.by_score(scores, events, weights)
    values = metrics.binary(*totals, distinct >= 0.5)
    for name in "precision", "recall", "f1", "accuracy":
        assert values[name] == pytest.approx(
            getattr(sk, f"{name}_score")(events, scores >= 0.5, sample_weight=weights)
        )


def test_tails_skip_replicates_that_are_not_finite():
    assert metrics.tails(np.append(np.arange(1.0, 200), [np.nan, np.inf])) == pytest.approx([5, 195])
    assert np.isnan(metrics.tails(np.array([np.nan]))).all()
