"""Is the model wrong on some rows, or are they only hard? Recalibrating gains nothing on hard rows."""

import numpy as np
from scipy import special

from ssa.arrays import Array, Floats
from ssa.performance import metrics
from ssa.profiling.distribution import Task


class Miscalibration:
    """How much loss a recalibration would remove from reweighted rows.

    Each output first gets an intercept and a slope under the `usual` weights (Platt scaling, or least squares
    for a quantity). So a score in points, or a model fitted with class weights, starts with nothing to gain.
    """

    def __init__(self, task: Task, forecasts: Floats, outcomes: Floats, usual: Floats) -> None:
        self._is_quantity, self._outcomes = task == "regression", outcomes
        if not self._is_quantity and metrics.are_probabilities(forecasts):
            forecasts = special.logit(forecasts.clip(1e-4, 1 - 1e-4))
        self._scores = (forecasts - forecasts.mean(0)) / (forecasts.std(0) + 1e-12)
        fit = _least_squares if self._is_quantity else _platt
        pairs = zip(self._scores.T, outcomes.T, strict=True)
        self._expected = np.column_stack([fit(x, y, usual / usual.sum()) for x, y in pairs])

    def excess_loss(self, weights: Floats) -> Floats:
        """For each row of weights, the share of the loss that a new intercept and slope would remove.

        The gain is half of Rao's score statistic, which is one Newton step's.
        """
        expected, outcomes = self._expected, self._outcomes
        residuals = outcomes - expected
        losses: Array
        if self._is_quantity:
            curvatures, losses = np.ones_like(expected), residuals**2 / 2
        else:
            curvatures = expected * (1 - expected)
            losses = -special.xlogy(outcomes, expected) - special.xlogy(1 - outcomes, 1 - expected)
        g0, g1 = (weights @ (residuals * self._scores**power) for power in range(2))
        h0, h1, h2 = (weights @ (curvatures * self._scores**power) for power in range(3))
        by_slope = (g1 - g0 * h1 / h0) ** 2 / (h2 - h1**2 / h0 + 1e-9 * h0)
        share = ((g0**2 / h0 + by_slope).sum(1) / 2 / (weights @ losses.sum(1) + 1e-12)).clip(0, 1)
        # A quantity's loss is its error, and not the square of it.
        return np.asarray(1 - np.sqrt(1 - share) if self._is_quantity else share)


def _least_squares(scores: Floats, outcomes: Floats, weights: Floats) -> Floats:
    design, root = np.column_stack([np.ones(len(scores)), scores]), np.sqrt(weights)
    return np.asarray(design @ np.linalg.lstsq(design * root[:, None], outcomes * root, rcond=None)[0])


def _platt(scores: Floats, outcomes: Floats, weights: Floats) -> Floats:
    from scipy import optimize  # slow to import, and not every command needs it

    design = np.column_stack([np.ones(len(scores)), scores])

    def loss_and_gradient(beta: Floats) -> tuple[float, Floats]:
        odds = design @ beta
        loss = weights @ (np.logaddexp(0, odds) - outcomes * odds)
        return float(loss), (weights * (special.expit(odds) - outcomes)) @ design

    beta = optimize.minimize(loss_and_gradient, np.zeros(2), jac=True).x
    return np.asarray(special.expit(design @ beta).clip(1e-4, 1 - 1e-4))
