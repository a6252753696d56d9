from dataclasses import replace

import numpy as np
import pytest
from sklearn import metrics

from ssa.config.thresholds import Limits
from ssa.impact.replay import Harm, ReplaySet
from tests.unit.batches import fitted, score

REPLAY = ReplaySet(fitted(), score)
ROWS, EVEN = REPLAY.rows, REPLAY.weights
NEAR_THRESHOLD = np.where(np.abs(ROWS.columns["debt"] - 52) < 4, 5.0, 1.0)


def shuffled(name):
    return REPLAY.rescored({name: np.random.default_rng(0).permutation(ROWS.columns[name])})


def measured(metric, forecasts, weights):
    return metric(ROWS.outcomes[:, 0], forecasts[:, 0], sample_weight=weights)


def expected(before, after):
    auc, loss = (
        [measured(m, *side) for side in (before, after)] for m in (metrics.roc_auc_score, metrics.log_loss)
    )
    return pytest.approx((auc[0] - auc[1], loss[1] / loss[0] - 1), abs=1e-3)


def test_the_harm_of_damage_is_scikit_learns_fall_in_auc_and_rise_in_log_loss():
    damaged = shuffled("debt")
    harm = REPLAY.harm_of_damage(damaged, NEAR_THRESHOLD)
    assert (harm.auc_fall, harm.loss_rise) == expected(
        (ROWS.forecasts, NEAR_THRESHOLD), (damaged, NEAR_THRESHOLD)
    )
    assert (harm.metric, harm.auc_error) == ("roc_auc", 0)


def test_the_harm_of_a_population_is_that_of_reweighting_and_is_less_sure_on_fewer_rows():
    harm = REPLAY.harm_of_population(NEAR_THRESHOLD)
    assert (harm.auc_fall, harm.loss_rise) == expected(
        (ROWS.forecasts, EVEN), (ROWS.forecasts, NEAR_THRESHOLD)
    )
    few = REPLAY.harm_of_population(NEAR_THRESHOLD * (np.arange(len(ROWS)) < 100))
    assert 0 < 3 * harm.auc_error < few.auc_error


def test_an_unused_column_costs_nothing_and_sways_nothing():
    assert REPLAY.harm_of_damage(shuffled("income"), EVEN) == Harm("roc_auc", 0, 0)
    assert [REPLAY.sways(shuffled(name), Limits()) for name in ("income", "debt")] == [False, True]


def test_a_regression_is_measured_by_its_mean_error_or_without_outcomes_by_its_forecasts():
    distribution, labelled = replace(fitted().distribution, task="regression"), fitted().labelled
    moved = ROWS.forecasts + 0.5

    def harm(validation):
        regression = replace(
            fitted(), distribution=distribution, labelled=replace(labelled, validation=validation)
        )
        cost = ReplaySet(regression, score).harm_of_forecasts(moved, EVEN)
        return cost.metric, pytest.approx(cost.value, abs=1e-3)

    before, after = (measured(metrics.mean_absolute_error, each, EVEN) for each in (ROWS.forecasts, moved))
    assert harm(labelled.validation) == ("mae", after / before - 1)
    spread = np.abs(ROWS.forecasts - np.median(ROWS.forecasts)).mean()
    assert harm(replace(labelled.validation, outcomes=None)) == ("forecast_change", 0.5 / spread)


def test_rows_that_cannot_be_scored_get_the_mean_forecast():
    failing = ReplaySet(fitted(), lambda frame: np.full((len(frame), 1), np.nan))
    assert np.unique(failing.rescored({})) == pytest.approx([ROWS.forecasts.mean()])


def test_repeated_rows_count_once():
    few = replace(fitted().labelled, validation=ROWS.take(np.arange(200)))
    replay = ReplaySet(replace(fitted(), labelled=few), score)
    assert replay.effective_size(replay.weights) == pytest.approx(200)


@pytest.mark.parametrize(
    ("harm", "ratio"),
    [
        (Harm("roc_auc", 0.03, 0.05), 3),
        (Harm("roc_auc", 0.01, 0.2), 4),
        (Harm("roc_auc", 0.03, 0, auc_error=0.01), 2),
        (Harm("mae", np.nan, 0.1), 2),
        (Harm("mae", np.nan, np.nan), 0),
    ],
)
def test_the_ratio_is_the_larger_harm_less_its_error_over_the_material_size(harm, ratio):
    assert harm.ratio(Limits(harm_auc=0.01, harm_loss=0.05)) == pytest.approx(ratio)
