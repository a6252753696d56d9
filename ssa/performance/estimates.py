"""Performance before outcomes arrive. It holds while outcomes follow forecasts as on the hold-out."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from ssa.arrays import Array, Floats, Ints
from ssa.performance import metrics
from ssa.profiling.binning import Binning

DRAWS = 200
GROUPS = 60
TAILS = [0.025, 0.975]
PRIOR = 4.0  # the precision of the belief that a probability is calibrated already


@dataclass(frozen=True)
class Estimate:
    metric: str
    value: float
    low: float
    high: float
    baseline_value: float


@dataclass(frozen=True, eq=False)
class Calibration:
    """A smooth curve from score to chance of the event: a logistic regression, bent at two places."""

    is_probability: bool
    centre: float
    scale: float
    bends: Floats
    draws: Floats
    """Coefficients: the best first, then others that the hold-out leaves as plausible."""

    @classmethod
    def fit(cls, scores: Floats, events: Floats | None) -> "Calibration":
        """With no outcomes, the scores are taken at their word."""
        shape = metrics.are_probabilities(scores), float(scores.mean()), float(scores.std()) or 1
        odds = cls(*shape, np.zeros(0), np.zeros(0))._terms(scores)[:, 1]
        unfitted = cls(*shape, np.quantile(odds, [0.4, 0.85]), np.zeros(0))
        terms, prior = unfitted._terms(scores), np.array([0, 1.0, 0, 0])
        if events is None:
            return cls(*shape, unfitted.bends, np.tile(prior, (DRAWS, 1)))
        strength = np.diag([0.01, 0.01, PRIOR, PRIOR])
        best = np.zeros(4)
        for _ in range(25):
            chances = special.expit(terms @ best)
            curvature = terms.T @ (terms * (chances * (1 - chances))[:, None]) + strength
            best += np.linalg.solve(curvature, terms.T @ (events - chances) - strength @ (best - prior))
        draws = np.random.default_rng(0).multivariate_normal(
            best, np.linalg.inv(curvature), DRAWS, method="cholesky"
        )
        return cls(*shape, unfitted.bends, np.vstack([best, draws[1:]]))

    def chances(self, scores: Floats, draws: int = DRAWS) -> Floats:
        """As (draws, scores)."""
        return np.asarray(special.expit(self.draws[:draws] @ self._terms(scores).T))

    def _terms(self, scores: Floats) -> Floats:
        if self.is_probability:
            odds = special.logit(scores.clip(1e-6, 1 - 1e-6))
        else:
            odds = ((scores - self.centre) / self.scale).clip(-10, 10)
        return np.column_stack([np.ones(len(odds)), odds, *(np.abs(odds - bend) for bend in self.bends)])


def binary_metrics(events: Array, rows: Array, flagged: Array) -> dict[str, Floats]:
    """From the events among the rows at each rising score, over the last axis."""
    caught, total, raised = events[..., flagged].sum(-1), events.sum(-1), rows[flagged].sum()
    with np.errstate(invalid="ignore", divide="ignore"):
        return {
            "roc_auc": metrics.auc_of_groups(events, rows - events),
            "precision": caught / raised,
            "recall": caught / total,
            "f1": 2 * caught / (raised + total),
            "accuracy": 1 - (raised + total - 2 * caught) / rows.sum(),
            "event_rate": total / rows.sum(),
        }


def for_events(curve: Calibration, scores: Floats, rows: Ints, threshold: float) -> dict[str, Floats]:
    """Each metric's value, low and high, from the rows at each rising score."""
    flagged = scores >= threshold
    values = binary_metrics(curve.chances(scores, 1)[0] * rows, rows, flagged)
    # The interval covers both doubt about the curve and the luck of these rows, simulated on coarse groups.
    groups = np.unique(rows.cumsum() * GROUPS // rows.sum() + GROUPS * flagged, return_inverse=True)[1]
    sizes = np.bincount(groups, rows)
    chances = curve.chances(np.bincount(groups, rows * scores) / sizes)
    events = np.random.default_rng(0).binomial(sizes.astype(np.int64), chances)
    raised = np.bincount(groups, flagged) > 0
    simulated, expected = (binary_metrics(own, sizes, raised) for own in (events, chances[0] * sizes))
    return {
        name: (value + np.append(0, _tails(simulated[name]) - expected[name])).clip(0, 1)
        for name, value in values.items()
    }


def _tails(draws: Floats) -> Floats:
    known = draws[~np.isnan(draws)]
    return np.quantile(known, TAILS) if len(known) else np.full(2, np.nan)


@dataclass(frozen=True, eq=False)
class LossModel:
    """A ridge regression from a row's segments and forecast bin to its absolute and its squared error."""

    binning: Binning
    centre: Floats
    inverse: Floats
    slopes: Floats
    means: Floats
    variances: Floats
    rows: int

    @classmethod
    def fit(cls, binning: Binning, codes: Ints, errors: Floats) -> "LossModel":
        losses = np.column_stack([np.abs(errors), errors**2])
        terms, centre, means = binning.indicators(codes), binning.shares(codes), losses.mean(0)
        scatter = len(errors) * (binning.pairs(codes) - np.outer(centre, centre))
        inverse = np.asarray(np.linalg.inv(scatter + 20 * np.eye(binning.size)), float)
        slopes = inverse @ (terms.T @ (losses - means))
        return cls(binning, centre, inverse, slopes, means, (losses - terms @ slopes).var(0), len(errors))

    def estimate(self, codes: Ints, rows: int) -> dict[str, Floats]:
        moved = self.binning.shares(codes) - self.centre
        values = (self.means + moved @ self.slopes).clip(min=self.means / 20)
        # Errors scatter more where they are larger.
        doubt = (1 / rows + 1 / self.rows + moved @ self.inverse @ moved) * self.variances
        errors = np.sqrt(doubt) * np.maximum(values / (self.means + 1e-300), 1)
        absolute, squared = (values + special.ndtri([0.5, *TAILS])[:, None] * errors).clip(min=0).T
        return {"mae": absolute, "rmse": np.sqrt(squared)}
