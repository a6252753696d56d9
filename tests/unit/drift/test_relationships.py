import numpy as np
import pytest
from sklearn.linear_model import Ridge

from ssa.arrays import columns_of
from tests.unit.batches import changed, customers, fitted

RELATIONSHIPS = fitted().relationships
BINNING = RELATIONSHIPS.binning


def mean_fits(frame):
    fits = RELATIONSHIPS.fits(BINNING.codes(columns_of(frame)))
    return dict(zip(RELATIONSHIPS.names, fits.mean(1), strict=True))


@pytest.mark.parametrize("j", range(len(BINNING.variables)))
def test_the_predictor_is_scikit_learns_ridge_regression_on_the_other_inputs(j):
    bins = BINNING.indicators(BINNING.codes(fitted().labelled.training.columns)).toarray()
    penalties = np.diag(np.linalg.inv(RELATIONSHIPS.precision) - np.cov(bins.T, bias=True))
    others = BINNING.owners != j
    scales = np.sqrt(penalties[others])  # which turn each bin's own penalty into one for all
    ridge = Ridge(alpha=len(bins)).fit(bins[:, others] / scales, bins[:, ~others])
    slopes = RELATIONSHIPS.predictor[:, ~others]
    assert slopes[others] == pytest.approx((ridge.coef_ / scales).T, abs=1e-6)
    assert not slopes[~others].any()


def test_related_inputs_fit_their_rows_and_unrelated_ones_say_nothing():
    fits = mean_fits(customers())
    assert min(fits["debt"], fits["income"], fits["spending"]) > 0.1
    assert [fits["region"], fits["noise"]] == pytest.approx([0, 0], abs=0.1)


def test_a_shuffled_column_fits_worst():
    fits = mean_fits(changed(debt=lambda frame: frame["debt"].to_numpy()[::-1]))
    assert min(fits, key=fits.get) == "debt"
    assert fits["debt"] < -0.1


def test_a_rows_fit_does_not_depend_on_its_place():
    codes = BINNING.codes(columns_of(customers()))
    assert np.array_equal(RELATIONSHIPS.fits(codes)[:, :100:-1], RELATIONSHIPS.fits(codes[:, :100:-1]))
