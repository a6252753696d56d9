"""Measured performance and money, with intervals. Every metric is computed for many weightings at once."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy import special

from ssa.arrays import Array, Floats, Ints
from ssa.performance import metrics
from ssa.performance.estimates import TAILS
from ssa.profiling.distribution import Task

DRAWS, RESAMPLED_ROWS = 200, 4_000
FEW = 5  # records
COUNTS = {"true_positives", "false_positives", "false_negatives", "true_negatives"}
EPSILON = float(np.finfo(float).eps)  # where scikit-learn clips a log loss
Z = float(special.ndtri(TAILS[1]))


@dataclass(frozen=True)
class Measure:
    value: float
    low: float = np.nan
    high: float = np.nan
    error: float = np.nan


@dataclass(frozen=True, eq=False)
class Cohort:
    """Scored records with what became of them."""

    task: Task
    classes: Sequence[str]
    threshold: float
    forecasts: Floats
    outcomes: Floats
    weights: Floats
    """0 for a record whose outcome says nothing of the model, since it was acted on."""
    gains: Floats | None = None
    """What acting on each record prevents, if it is an event."""
    prices: Floats | None = None
    """What acting on each costs."""
    acted: Array | None = None
    """Who was acted on, if that is known. Otherwise it is those at or above the threshold."""

    def __len__(self) -> int:
        return len(self.forecasts)

    def take(self, rows: Ints) -> "Cohort":
        arrays: dict[str, Any] = {
            name: value[rows] for name, value in vars(self).items() if isinstance(value, np.ndarray)
        }
        return replace(self, **arrays)

    @cached_property
    def measures(self) -> dict[str, Measure]:
        values = {name: float(found[0]) for name, found in self.metrics(np.ones((1, len(self)))).items()}
        return {name: self._measure(name, values, moves) for name, moves in self.bootstrap().items()}

    def bootstrap(self) -> dict[str, Floats]:
        """How each metric moves under resampling. Cohorts of one size get the same draws, so they pair up."""
        rng, size = np.random.default_rng(0), min(len(self), RESAMPLED_ROWS)
        part = self if size == len(self) else self.take(rng.choice(len(self), size, replace=False))
        draws = rng.standard_exponential((DRAWS + 1, size))
        draws[0] = 1
        scale = np.sqrt(size / len(self))
        return {name: (found[1:] - found[0]) * scale for name, found in part.metrics(draws).items()}

    def metrics(self, draws: Floats) -> dict[str, Floats]:
        weights = draws * self.weights
        with np.errstate(invalid="ignore", divide="ignore"):
            if self.task == "regression":
                return self._regression(weights)
            if self.task == "multiclass":
                return self._multiclass(weights)
            return self._binary(weights) | self._money(draws)

    def _measure(self, name: str, values: dict[str, float], moves: Floats) -> Measure:
        value, moves = values[name], moves[np.isfinite(moves)]
        if name.partition(":")[0] in COUNTS or np.isnan(value) or not len(moves):
            return Measure(value)
        if name in {"precision", "recall", "accuracy"} and self.task == "binary":
            # Resampling gives a share of 0 or 1 no width at all.
            tp, fp, fn = (values[count] for count in ["true_positives", "false_positives", "false_negatives"])
            rows = {"precision": tp + fp, "recall": tp + fn}.get(name, self.weights.sum())
            return Measure(value, *_wilson(value, rows), float(moves.std()))
        low, high = value + np.quantile(moves, TAILS)
        error = float(moves.std())
        if bounds := self._scant(name, value, error):
            low, high = min(low, bounds[0]), max(high, bounds[1])
            error = max(error, (high - value) / Z, (value - low) / Z)
        return Measure(value, float(low), float(high), float(error))

    def _scant(self, name: str, value: float, error: float) -> tuple[float, float] | None:
        """Wilson's interval, where a kind of record is too rare for resampling to vary it."""
        events = self.outcomes[:, 0]
        if name == "roc_auc":
            rarer = float(min(self.weights @ events, self.weights @ (1 - events)))
            return _wilson(min(value, 1), rarer) if rarer < FEW or error < 1e-9 else None
        if name == "roi" and self.gains is not None and self.prices is not None:
            hits, acted = events[self._acted_on].sum(), self._acted_on.sum()
            if min(hits, acted - hits) < FEW:
                most = self.gains[self._acted_on].sum() / self.prices[self._acted_on].sum()
                low, high = _wilson(hits / acted, acted)
                return low * most - 1, high * most - 1
        return None

    @property
    def _acted_on(self) -> Array:
        return self.forecasts[:, 0] >= self.threshold if self.acted is None else self.acted

    def _binary(self, weights: Floats) -> dict[str, Floats]:
        scores, events = self.forecasts[:, 0], self.outcomes[:, 0]
        found = _confusion(weights, events, scores >= self.threshold)
        total, rate = weights.sum(1), weights @ events / weights.sum(1)
        found["accuracy"] = (found["true_positives"] + found["true_negatives"]) / total
        found |= {"trivial_accuracy": np.maximum(rate, 1 - rate), "event_rate": rate}
        hits, others = metrics.by_score(scores, events, weights)
        found["roc_auc"] = metrics.auc_of_groups(hits, others)
        caught, raised = hits[:, ::-1].cumsum(1), (hits + others)[:, ::-1].cumsum(1)
        found["pr_auc"] = (hits[:, ::-1] * np.nan_to_num(caught / raised)).sum(1) / caught[:, -1]
        missed = raised - caught
        found["ks"] = np.abs(caught / caught[:, -1:] - missed / missed[:, -1:]).max(1)
        if metrics.are_probabilities(scores):
            found["log_loss"] = (
                weights @ metrics.losses("binary", self.forecasts, self.outcomes, EPSILON) / total
            )
            found["brier"] = weights @ (scores**2 - 2 * scores * events + events) / total
        return found

    def _multiclass(self, weights: Floats) -> dict[str, Floats]:
        picked, total = self.forecasts.argmax(1), weights.sum(1)
        losses = metrics.losses("multiclass", self.forecasts, self.outcomes, EPSILON)
        found = {
            "accuracy": weights @ self.outcomes[np.arange(len(self)), picked] / total,
            "trivial_accuracy": (weights @ self.outcomes).max(1) / total,
            "log_loss": weights @ losses / total,
        }
        for i, name in enumerate(self.classes):
            own = _confusion(weights, self.outcomes[:, i], picked == i)
            own["roc_auc"] = metrics.auc(self.forecasts[:, i], self.outcomes[:, i], weights)
            found |= {f"{metric}: {name}": values for metric, values in own.items()}
        return found

    def _regression(self, weights: Floats) -> dict[str, Floats]:
        errors, total = (self.forecasts - self.outcomes)[:, 0], weights.sum(1)
        return {
            "mae": weights @ np.abs(errors) / total,
            "rmse": np.sqrt(weights @ errors**2 / total),
            "bias": weights @ errors / total,
        }

    def _money(self, draws: Floats) -> dict[str, Floats]:
        if self.gains is None or self.prices is None:
            return {}
        acted = self._acted_on
        spent = draws @ (self.prices * acted)
        net = draws @ (self.outcomes[:, 0] * self.gains * acted) - spent
        return {"roi": np.where(spent > 0, net / spent, np.nan), "net_value_per_record": net / draws.sum(1)}

    def hindsight(self) -> dict[str, float]:
        """The threshold that would have made most money, and how much more than the present one."""
        if self.gains is None or self.prices is None:
            return {}
        scores, groups = np.unique(-self.forecasts[:, 0], return_inverse=True)
        nets = np.bincount(groups, self.outcomes[:, 0] * self.gains - self.prices).cumsum()
        present = np.append(0, nets)[np.count_nonzero(-scores >= self.threshold)]
        return {
            "net_value": self.measures["net_value_per_record"].value * len(self),
            "best_threshold": float(-scores[nets.argmax()]) if nets.max() > 0 else np.nan,
            "left_on_table": float(max(nets.max(), 0) - present),
        }


def _confusion(weights: Floats, events: Floats, flagged: Array) -> dict[str, Floats]:
    tp, fp = weights @ (events * flagged), weights @ ((1 - events) * flagged)
    fn, tn = weights @ (events * ~flagged), weights @ ((1 - events) * ~flagged)
    return {
        "true_positives": tp,
        "false_positives": fp,
        "false_negatives": fn,
        "true_negatives": tn,
        "precision": tp / (tp + fp),
        "recall": tp / (tp + fn),
        "f1": 2 * tp / (2 * tp + fp + fn),
    }


def _wilson(share: float, rows: float) -> tuple[float, float]:
    middle, reach = share + Z**2 / (2 * rows), Z * np.sqrt(share * (1 - share) / rows + Z**2 / (4 * rows**2))
    return float((middle - reach) / (1 + Z**2 / rows)), float((middle + reach) / (1 + Z**2 / rows))


def paired(champion: Cohort, challenger: Cohort) -> dict[str, Measure]:
    """The challenger's metrics minus the champion's, on the same records."""
    first, second = champion.bootstrap(), challenger.bootstrap()
    found = {}
    for name in (name for name in first if name in second and name.partition(":")[0] not in COUNTS):
        value = challenger.measures[name].value - champion.measures[name].value
        moves = second[name] - first[name]
        known = moves[np.isfinite(moves)]
        found[name] = (
            Measure(value, *(value + np.quantile(known, TAILS)).tolist()) if len(known) else Measure(value)
        )
    return found
