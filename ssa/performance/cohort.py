"""Measured performance and money, with intervals. Every metric is computed for many weightings at once."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy import special

from ssa.arrays import Array, Floats, Ints
from ssa.performance import metrics
from ssa.performance.metrics import COUNTS, TAILS
from ssa.profiling.distribution import Task

REPLICATES, RESAMPLED_ROWS = 200, 4_000
EXTREME_ROWS = 100
FEW_RECORDS, MANY_EVENTS = 5, 100
EPSILON = float(np.finfo(float).eps)  # where scikit-learn clips a log loss
Z = float(special.ndtri(TAILS[1]))


@dataclass(frozen=True)
class Measure:
    """A measured value, with its 95% interval and standard error. A count has neither."""

    value: float
    low: float = np.nan
    high: float = np.nan
    error: float = np.nan


@dataclass(frozen=True, eq=False)
class Cohort:
    """Scored records with their outcomes, both as (records, outputs)."""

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
        """The records at these positions."""
        arrays: dict[str, Any] = {k: v[rows] for k, v in vars(self).items() if isinstance(v, np.ndarray)}
        return replace(self, **arrays)

    @cached_property
    def measures(self) -> dict[str, Measure]:
        """Every metric, with a percentile interval from `bootstrap`, or Wilson's where that would fail."""
        values = {name: float(value[0]) for name, value in self.metrics(np.ones((1, len(self)))).items()}
        return {name: self._measure(name, values, spread) for name, spread in self.bootstrap().items()}

    def bootstrap(self, inclusion: Floats | None = None) -> dict[str, Floats]:
        """Each metric's deviations from its value under the Bayesian bootstrap (Rubin, 1981).

        A large cohort is subsampled. A record that is kept with chance p stands for 1/p records, so its
        weight has their sum's mean and variance, which are both 1/p. The seed is fixed, so cohorts with the
        same `inclusion` get the same weights, and their replicates are paired.
        """
        inclusion = self.inclusion() if inclusion is None else inclusion
        kept = np.flatnonzero(np.random.default_rng(1).random(len(self)) < inclusion)
        draws = np.random.default_rng(0).standard_exponential((REPLICATES + 1, len(kept)))
        draws[0] = 1
        weights = 1 / inclusion[kept] + (draws - 1) / np.sqrt(inclusion[kept])
        return {name: values[1:] - values[0] for name, values in self.take(kept).metrics(weights).items()}

    def inclusion(self) -> Floats:
        """Each record's chance of being in the bootstrap's subsample.

        Most of a metric's variance can come from a few records: those of a rare class, and those with the
        most extreme forecasts or errors. So each class gets an equal part, and its two ends are kept whole.
        """
        chances = np.ones(len(self))
        if len(self) <= RESAMPLED_ROWS:
            return chances
        if self.task == "regression":
            classes, keys = np.zeros(len(self)), (self.forecasts - self.outcomes)[:, 0]
        elif self.task == "binary":
            classes, keys = self.outcomes[:, 0].round(), self.forecasts[:, 0]
        else:
            classes, keys = self.outcomes.argmax(1), (self.forecasts * self.outcomes).sum(1)
        order, strata = np.argsort(keys), np.where(self.weights > 0, classes, -1)
        for stratum in (distinct := np.unique(strata)):
            members = order[strata[order] == stratum]
            ranks = np.arange(1, len(members) + 1)
            shares = RESAMPLED_ROWS / 2 / len(members) + EXTREME_ROWS / np.minimum(ranks, ranks[::-1])
            chances[members] = np.minimum(shares / len(distinct), 1)
        return chances

    @np.errstate(invalid="ignore", divide="ignore")
    def metrics(self, draws: Floats) -> dict[str, Floats]:
        """The task's metrics for each row of `draws`, which are weights as (replicates, records)."""
        weights = draws * self.weights
        if self.task == "binary":
            return self._binary(weights) | self._money(draws)
        return self._regression(weights) if self.task == "regression" else self._multiclass(weights)

    def _measure(self, name: str, values: dict[str, float], deviations: Floats) -> Measure:
        value, deviations = values[name], deviations[np.isfinite(deviations)]
        if _is_count(name) or np.isnan(value) or not len(deviations):
            return Measure(value)
        error = float(deviations.std())
        if bounds := self._proportion_interval(name, values):
            return Measure(value, *bounds, error)
        low, high = value + metrics.tails(deviations)
        if bounds := self._rare_event_interval(name, value, error):
            low, high = min(low, bounds[0]), max(high, bounds[1])
            error = max(error, (high - value) / Z, (value - low) / Z)
        elif bounds := self._rank_interval(name, value):
            low, high = min(low, bounds[0]), max(high, bounds[1])
        return Measure(value, float(low), float(high), float(error))

    def _proportion_interval(self, name: str, values: dict[str, float]) -> tuple[float, float] | None:
        """Wilson's, since the bootstrap would give a proportion of 0 or 1 an interval of no width."""
        metric, colon, of_class = name.partition(": ")
        if metric in {"accuracy", "event_rate"}:
            return _wilson(min(values[name], 1), self.weights.sum())
        if metric not in {"precision", "recall", "f1"}:
            return None
        tp, fp, fn, _ = (values[count + colon + of_class] for count in COUNTS)
        trials = tp + {"precision": fp, "recall": fn, "f1": fp + fn}[metric]
        low, high = _wilson(tp / trials, trials)
        # F1 is a function of one proportion, the Jaccard index.
        return (2 * low / (1 + low), 2 * high / (1 + high)) if metric == "f1" else (low, high)

    def _rare_event_interval(self, name: str, value: float, error: float) -> tuple[float, float] | None:
        """A Wilson interval, where a kind of record is too rare for the bootstrap to vary it."""
        events, acted = self.outcomes[:, 0], self._acted_on
        if name == "roc_auc":
            minority = float(min(self.weights @ events, self.weights @ (1 - events)))
            return _wilson(min(value, 1), minority) if minority < FEW_RECORDS or error < 1e-9 else None
        if name == "roi" and self.gains is not None and self.prices is not None:
            hits, actions = events[acted].sum(), acted.sum()
            if min(hits, actions - hits) < FEW_RECORDS:
                best_return = self.gains[acted].sum() / self.prices[acted].sum()
                low, high = _wilson(hits / actions, actions)
                return low * best_return - 1, high * best_return - 1
        return None

    def _rank_interval(self, name: str, value: float) -> tuple[float, float] | None:
        """A score interval of AUC or KS, since a few dozen events often lack the rare, badly ranked ones.

        By chance alone AUC varies as a proportion of 3mn/(m+n) trials does, for m events and n others. KS is
        a difference of two proportions, and as their largest it is too high, so it always gets this interval.
        """
        metric, _, of_class = name.partition(": ")
        if metric not in {"roc_auc", "ks"}:
            return None
        events = self.weights @ self.outcomes[:, self.classes.index(of_class) if of_class else 0]
        others = self.weights.sum() - events
        trials = events * others / (events + others)
        if metric == "ks":
            return _wilson(min(value, 1), trials)
        return _wilson(min(value, 1), 3 * trials) if min(events, others) < MANY_EVENTS else None

    @property
    def _acted_on(self) -> Array:
        return self.forecasts[:, 0] >= self.threshold if self.acted is None else self.acted

    def _binary(self, weights: Floats) -> dict[str, Floats]:
        scores, outcomes = self.forecasts[:, 0], self.outcomes[:, 0]
        distinct, events, others = metrics.by_score(scores, outcomes, weights)
        values = metrics.binary(events, others, distinct >= self.threshold)
        # True and false positives as the threshold falls, for average precision and the KS statistic.
        tp, fp = events[:, ::-1].cumsum(1), others[:, ::-1].cumsum(1)
        values["pr_auc"] = (events[:, ::-1] * np.nan_to_num(tp / (tp + fp))).sum(1) / tp[:, -1]
        values["ks"] = np.abs(tp / tp[:, -1:] - fp / fp[:, -1:]).max(1)
        if metrics.are_probabilities(scores):
            values["log_loss"] = self._log_loss(weights)
            values["brier"] = _mean(weights, scores**2 - 2 * scores * outcomes + outcomes)
        return values

    def _multiclass(self, weights: Floats) -> dict[str, Floats]:
        """Overall metrics, then each class against the rest."""
        predicted = self.forecasts.argmax(1)
        values = {
            "accuracy": _mean(weights, self.outcomes[np.arange(len(self)), predicted]),
            "trivial_accuracy": (weights @ self.outcomes).max(1) / weights.sum(1),
            "log_loss": self._log_loss(weights),
        }
        for i, (name, events) in enumerate(zip(self.classes, self.outcomes.T, strict=True)):
            flagged, others = predicted == i, 1 - events
            cells = events * flagged, others * flagged, events * ~flagged, others * ~flagged
            of_class = metrics.confusion(*(weights @ cell for cell in cells))
            of_class["roc_auc"] = metrics.auc(self.forecasts[:, i], events, weights)
            values |= {f"{metric}: {name}": value for metric, value in of_class.items()}
        return values

    def _regression(self, weights: Floats) -> dict[str, Floats]:
        errors = (self.forecasts - self.outcomes)[:, 0]
        mae, mse, bias = (_mean(weights, loss) for loss in (np.abs(errors), errors**2, errors))
        return {"mae": mae, "rmse": np.sqrt(mse), "bias": bias}

    def _log_loss(self, weights: Floats) -> Floats:
        return _mean(weights, metrics.losses(self.task, self.forecasts, self.outcomes, EPSILON))

    def _money(self, draws: Floats) -> dict[str, Floats]:
        if self.gains is None or self.prices is None:
            return {}
        spent = draws @ (self.prices * self._acted_on)
        net = draws @ (self.outcomes[:, 0] * self.gains * self._acted_on) - spent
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


def paired(champion: Cohort, challenger: Cohort) -> dict[str, Measure]:
    """The challenger's metrics minus the champion's on the same records, with paired bootstrap intervals."""
    inclusion = np.maximum(champion.inclusion(), challenger.inclusion())
    first, second, differences = champion.bootstrap(inclusion), challenger.bootstrap(inclusion), {}
    for name in (name for name in first if name in second and not _is_count(name)):
        value = challenger.measures[name].value - champion.measures[name].value
        differences[name] = Measure(value, *(value + metrics.tails(second[name] - first[name])).tolist())
    return differences


def _is_count(metric: str) -> bool:
    return metric.partition(":")[0] in COUNTS


def _mean(weights: Floats, values: Floats) -> Floats:
    return np.asarray(weights @ values / weights.sum(1))


def _wilson(share: float, n: float) -> tuple[float, float]:
    """The 95% score interval of a proportion (Wilson, 1927). Unlike SciPy's, it takes fractional counts."""
    centre, margin = share + Z**2 / (2 * n), Z * np.sqrt(share * (1 - share) / n + Z**2 / (4 * n**2))
    return float((centre - margin) / (1 + Z**2 / n)), float((centre + margin) / (1 + Z**2 / n))
