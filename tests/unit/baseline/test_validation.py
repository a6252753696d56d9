"""The validation rows, with and without a hold-out."""

import numpy as np
import pytest
from scipy import stats

from ssa.baseline import validation
from ssa.baseline.forecasting import Forecaster
from ssa.baseline.training import Training
from ssa.config.recipe import Recipe
from ssa.models.loading import resolve
from ssa.sources.tables import TrainingTable
from tests.loans import loans, risk


def split(holdout=None):
    model = resolve(risk)
    recipe = Recipe(target="bad")
    table = TrainingTable.read(loans(600), recipe.reading, recipe.types, recipe.named)
    training = Training(table, model, recipe)
    forecaster = Forecaster(training, model)
    scored = forecaster.scored(training.table if holdout is None else training.read(holdout))
    return validation.split(forecaster, scored, is_holdout=holdout is not None)


@pytest.mark.parametrize(("outcomes", "rows", "measured"), [(120, 120, True), (49, 200, False)])
def test_a_holdout_is_measured_if_it_has_enough_outcomes(outcomes, rows, measured):
    holdout = loans(200, 1)
    labelled = split(holdout.assign(bad=holdout["bad"].where(holdout.index < outcomes)))
    assert (len(labelled.validation), labelled.measured, labelled.fitting_rows) == (rows, measured, 600)


def test_with_no_holdout_half_of_training_is_perturbed_and_pseudo_labelled():
    labelled = split()
    set_aside, rows = labelled.training.frame[300:], labelled.validation
    assert (labelled.fitting_rows, labelled.measured) == (300, False)
    assert sorted(rows.columns["debt"]) == sorted(set_aside["debt"])
    assert 0.95 < stats.spearmanr(rows.columns["debt"], set_aside["debt"]).statistic < 1
    np.testing.assert_allclose(rows.forecasts[:, 0], risk(rows.frame))
    assert stats.pearsonr(rows.outcomes[:, 0], rows.forecasts[:, 0]).statistic > 0.5
