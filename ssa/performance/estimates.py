"""Methods that estimate performance before outcomes arrive.

They are the ones that NannyML calls confidence-based performance estimation (CBPE), for classifiers, and
direct loss estimation (DLE), for regression. Both follow a covariate shift. Neither can see concept drift:
they assume that outcomes follow forecasts as they did on the hold-out or, with `Tracked`, as they have since.
"""

from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
from scipy import special

from ssa.arrays import Floats, Ints
from ssa.performance import metrics, tracking
from ssa.performance.metrics import TAILS
from ssa.performance.tracking import Past, Shift
from ssa.profiling.binning import Binning

ESTIMATED_METRICS = ["roc_auc", "precision", "recall", "f1", "accuracy", "event_rate"]
DRAWS = 200
SIMULATED_GROUPS = 40
LIKELIHOOD_GROUPS, METROPOLIS_STEPS = 60, 100
HINGE_QUANTILES = [0.4, 0.85]
# A Gaussian prior on the intercept, the slope and the two hinges, centred on a calibrated score.
PRIOR_MEAN, PRIOR_PRECISION = np.array([0, 1.0, 0, 0]), np.array([0.01, 0.01, 4, 4])
SHIFT_PRECISION = np.full(2, 10.0)
RIDGE_PENALTY = 20


@dataclass(frozen=True)
class Estimate:
    """An estimated metric with its 95% interval, and its measured value on the hold-out, or NaN."""

    metric: str
    value: float
    low: float
    high: float
    baseline_value: float


class Calibration:
    """Platt scaling (Platt, 1999) with two hinges: a smooth curve from a score to the chance of the event.

    It is a Bayesian logistic regression on the score's log odds, or on the standardised score if that is no
    probability. With no `events`, the coefficients are the prior mean: the scores are taken as calibrated.
    """

    def __init__(self, scores: Floats, events: Floats | None) -> None:
        self._is_probability = metrics.are_probabilities(scores)
        self._mean, self._std = scores.mean(), scores.std() or 1
        self._hinges = np.quantile(self._log_odds(scores), HINGE_QUANTILES)
        self._fitted_on = None if events is None else self._design(scores)
        self._mode = PRIOR_MEAN
        if events is not None:
            self._mode = _mode(self._design(scores), events, 0, PRIOR_MEAN, PRIOR_PRECISION)
        # Weighted as the likelihood weights them, a shift's intercept and slope are uncorrelated.
        chances, odds = self.chances(scores, 1)[0], self._log_odds(scores)
        weights = chances * (1 - chances) + 1e-12
        self._centre = np.average(odds, weights=weights)
        self._spread = np.sqrt(np.average((odds - self._centre) ** 2, weights=weights)).round(9) or 1
        self.variance = 1 / (1 + (0 if events is None else float(weights.sum())))

    @cached_property
    def coefficients(self) -> Floats:
        """The posterior mode, and then draws from the posterior."""
        if self._fitted_on is None:
            return np.tile(self._mode, (DRAWS, 1))
        return np.vstack([self._mode, _draws(self._fitted_on, self._mode)[1:]])

    def chances(self, scores: Floats, draws: int = DRAWS) -> Floats:
        """The calibrated probabilities, as (draws, scores). The first row is the best estimate."""
        coefficients = self._mode[None] if draws == 1 else self.coefficients[:draws]
        return np.asarray(special.expit(coefficients @ self._design(scores).T))

    def shift(self, scores: Floats, events: Floats) -> Shift:
        """How later outcomes differ from the curve, by a normal approximation of their likelihood.

        It is taken at a penalised mode, since a small batch's own maximum is biased, or does not exist. The
        penalty is then taken out again.
        """
        odds, design = self._shiftable(scores)
        mode = _mode(design, events, odds, np.zeros(2), SHIFT_PRECISION)
        hessian = _hessian(design, mode, odds, SHIFT_PRECISION)
        return Shift(hessian - np.diag(SHIFT_PRECISION), hessian @ mode)

    def shifted(self, shifts: Floats, scores: Floats, draws: int = DRAWS) -> Floats:
        """`chances`, where each draw is the best estimate moved by a row of `shifts`."""
        odds, design = self._shiftable(scores)
        return np.asarray(special.expit(odds + shifts[:draws] @ design.T))

    def _shiftable(self, scores: Floats) -> tuple[Floats, Floats]:
        """The calibrated log odds, and the design of a shift in their intercept and slope."""
        standardised = (self._log_odds(scores) - self._centre) / self._spread
        return self._design(scores) @ self._mode, np.column_stack([np.ones(len(scores)), standardised])

    def _log_odds(self, scores: Floats) -> Floats:
        if self._is_probability:
            return special.logit(scores.clip(1e-6, 1 - 1e-6))
        return np.asarray((scores - self._mean) / self._std).clip(-10, 10)

    def _design(self, scores: Floats) -> Floats:
        odds = self._log_odds(scores)
        return np.column_stack([np.ones(len(odds)), odds, np.abs(odds[:, None] - self._hinges)])


class Tracked:
    """The curve to expect for a batch, given the outcomes since the hold-out's."""

    def __init__(self, curve: Calibration, past: Past) -> None:
        self.chances = partial(curve.shifted, tracking.forecast(past, curve.variance, DRAWS))


def _mode(design: Floats, events: Floats, offsets: Floats | float, mean: Floats, precision: Floats) -> Floats:
    """The mode of a logistic regression's posterior, under a normal prior of that mean and precision."""
    from scipy import optimize  # slow to import, and not every command needs it

    def loss_and_gradient(beta: Floats) -> tuple[float, Floats]:
        odds, shrinkage = offsets + design @ beta, precision * (beta - mean)
        loss = np.logaddexp(0, odds).sum() - events @ odds + shrinkage @ (beta - mean) / 2
        return loss, design.T @ (special.expit(odds) - events) + shrinkage

    hessian = partial(_hessian, design, offsets=offsets, precision=precision)
    return optimize.minimize(loss_and_gradient, mean, method="trust-exact", jac=True, hess=hessian).x


def _hessian(design: Floats, beta: Floats, offsets: Floats | float, precision: Floats) -> Floats:
    chances = special.expit(offsets + design @ beta)
    return np.asarray((design.T * (chances * (1 - chances))) @ design + np.diag(precision))


def _draws(design: Floats, mode: Floats) -> Floats:
    """Draws from that posterior: the ends of parallel random-walk Metropolis chains that start at its mode.

    With few events it is far from normal, and a Laplace approximation would draw curves that the many
    non-events rule out. The loss is measured from the mode, where its gradient is zero, so the events cancel
    and rows with like scores can be grouped.
    """
    odds = design[:, 1]
    groups = np.unique(
        np.digitize(odds, np.histogram_bin_edges(odds, LIKELIHOOD_GROUPS)), return_inverse=True
    )[1]
    sizes = np.bincount(groups)
    grouped = np.array([np.bincount(groups, column) for column in design.T]) / sizes
    at_mode = mode @ grouped

    def loss(offsets: Floats) -> Floats:
        moves = offsets @ grouped
        rises = np.logaddexp(0, at_mode + moves) - np.logaddexp(0, at_mode) - special.expit(at_mode) * moves
        return np.asarray(rises @ sizes + offsets**2 @ PRIOR_PRECISION / 2)

    rng, covariance = np.random.default_rng(0), np.linalg.inv(_hessian(design, mode, 0, PRIOR_PRECISION))
    offsets, losses = np.zeros((DRAWS, len(mode))), np.zeros(DRAWS)
    for steps in rng.multivariate_normal(0 * mode, covariance, (METROPOLIS_STEPS, DRAWS), method="cholesky"):
        proposed = loss(offsets + steps)
        taken = proposed - losses < rng.standard_exponential(DRAWS)
        offsets[taken], losses[taken] = (offsets + steps)[taken], proposed[taken]
    return mode + offsets


def confidence_based(
    curve: Calibration | Tracked, scores: Floats, rows: Ints, threshold: float
) -> dict[str, Floats]:
    """CBPE: each metric's value, low and high, from the count of `rows` at each of the rising `scores`.

    Each row counts as an event by its calibrated probability, which gives the expected confusion matrix. The
    interval is from a posterior predictive simulation on coarse groups of scores, so it covers both the
    uncertainty of the curve and the sampling of the outcomes.
    """
    flagged, expected_events = scores >= threshold, curve.chances(scores, 1)[0] * rows
    values = metrics.binary(expected_events, rows - expected_events, flagged)
    # No group holds many of the rows, or many of the events, which may all be among the highest scores.
    by_rows, by_events = (n.cumsum() * SIMULATED_GROUPS // (n.sum() or 1) for n in (rows, expected_events))
    groups = np.unique(by_rows + by_events + flagged, return_inverse=True)[1]
    sizes, flagged_groups = np.bincount(groups, rows), np.bincount(groups, flagged) > 0
    chances = curve.chances(np.bincount(groups, rows * scores) / sizes)
    # A group's mean chance is not quite the chance at its mean score.
    chances = (chances * np.bincount(groups, expected_events) / (sizes * chances[0] + 1e-300)).clip(max=1)
    events = np.random.default_rng(0).binomial(sizes.astype(np.int64), chances)
    simulated, expected = (metrics.binary(e, sizes - e, flagged_groups) for e in (events, chances[0] * sizes))
    return {
        name: (values[name] + np.append(0, metrics.tails(simulated[name]) - expected[name])).clip(0, 1)
        for name in ESTIMATED_METRICS
    }


class LossModel:
    """DLE: a ridge regression from a row's one-hot bins to its absolute and its squared error.

    `codes` are the hold-out's bins in `binning`. The Cholesky factor is kept, since an interval needs the
    batch's leverage as well as the slopes.
    """

    def __init__(self, binning: Binning, codes: Ints, errors: Floats) -> None:
        from scipy import linalg

        losses, design = np.column_stack([np.abs(errors), errors**2]), binning.indicators(codes)
        self.binning, self.mean_losses = binning, losses.mean(0)
        self._rows, self._shares = len(errors), binning.shares(codes)
        gram = self._rows * (binning.pairs(codes) - np.outer(self._shares, self._shares))
        self._solve = partial(linalg.cho_solve, linalg.cho_factor(gram + RIDGE_PENALTY * np.eye(len(gram))))
        self.slopes = self._solve(design.T @ (losses - self.mean_losses))
        self._residual_variances = (losses - design @ self.slopes).var(0)

    def estimate(self, codes: Ints, rows: int) -> dict[str, Floats]:
        """The value, low and high of MAE and RMSE, from the bins of a sample of a batch of `rows`."""
        shift = self.binning.shares(codes) - self._shares
        losses = (self.mean_losses + shift @ self.slopes).clip(min=self.mean_losses / 20)
        variances = (1 / rows + 1 / self._rows + shift @ self._solve(shift)) * self._residual_variances
        # Losses are heteroscedastic: the standard error grows in step with the expected loss.
        errors = np.sqrt(variances) * np.maximum(losses / (self.mean_losses + 1e-300), 1)
        absolute, squared = (losses + special.ndtri([0.5, *TAILS])[:, None] * errors).clip(min=0).T
        return {"mae": absolute, "rmse": np.sqrt(squared)}
