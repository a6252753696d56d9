"""What a change costs: replay it on rows with known outcomes, and measure the model again."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from functools import cached_property
from typing import Literal, TypeAlias

import numpy as np

from ssa.arrays import Array, Floats, Ints, Score, Values
from ssa.config.thresholds import Limits
from ssa.drift.fitted import Fitted
from ssa.drift.multivariate import Crosstab
from ssa.impact.miscalibration import Miscalibration
from ssa.impact.reweighting import effective_sample_size
from ssa.performance import metrics
from ssa.policy import POLICY
from ssa.profiling.rows import Rows

HarmMetric: TypeAlias = Literal["roc_auc", "log_loss", "mae", "forecast_change"]


@dataclass(frozen=True)
class Harm:
    """The fall in AUC and the relative rise in loss, each with its bootstrap standard error."""

    metric: HarmMetric
    """`forecast_change` serves where a quantity or a score in points has no outcomes."""
    auc_fall: float
    loss_rise: float
    auc_error: float = 0
    loss_error: float = 0
    excess_loss: float | None = None
    """For a population: the share of the loss that is surely the model's fault, and not the rows'."""
    presumed: bool = False
    """It is the cost if the values are wrong. They show no fault, so they may be right."""

    @property
    def value(self) -> float:
        return self.auc_fall if self.metric == "roc_auc" else self.loss_rise

    def ratio(self, limits: Limits, errors: float = 1) -> float:
        """The harm less so many standard errors, over the size that is material."""
        if self.excess_loss is not None:
            return self.excess_loss / limits.harm_loss
        loss_limit = limits.harm_loss * (POLICY.change_per_loss if self.metric == "forecast_change" else 1)
        by_auc = (self.auc_fall - errors * self.auc_error) / limits.harm_auc
        by_loss = (self.loss_rise - errors * self.loss_error) / loss_limit
        return float(np.nan_to_num(np.fmax(by_auc, by_loss)))


@dataclass(frozen=True, eq=False)
class Candidate:
    """The known rows after some edits: their weights, their bins, and how well each value fits its row."""

    weights: Floats
    codes: Ints
    fits: Array
    reweighted: tuple[str, ...] = ()
    rewritten: Mapping[str, Values] = field(default_factory=dict)
    misjoined: Mapping[str, float] = field(default_factory=dict)
    """The share of rows whose value belongs to another row. These columns are among the rewritten."""
    shuffles: dict[int, Floats] = field(default_factory=dict, init=False)
    """How far the mean fits fall when a column is shuffled. No batch has a say in that, so it is kept."""

    @cached_property
    def mean_fits(self) -> Floats:
        return np.asarray(self.fits @ self.weights / self.weights.sum())

    @cached_property
    def spread(self) -> Floats:
        """The covariance of the fits."""
        return np.asarray(np.cov(self.fits) + POLICY.negligible_share * np.eye(len(self.fits)))


@dataclass(frozen=True, eq=False)
class ReplaySet:
    """The validation rows and the model that scores them. What no batch can change is worked out once."""

    fitted: Fitted
    score: Score
    days: Collection[date] = ()
    """The days that the rows should be like."""

    def on(self, days: Collection[date]) -> "ReplaySet":
        """The rows weighted to be like these days, if training is seasonal."""
        return replace(self, days=days) if days and self.fitted.seasonality else self

    def relating(self, names: Sequence[str]) -> "ReplaySet":
        """The same rows, with relationships that cover these inputs at any rank."""
        fitted = self.fitted.relating(names)
        return self if fitted is self.fitted else replace(self, fitted=fitted)

    @property
    def rows(self) -> Rows:
        return self.fitted.replay_rows

    @cached_property
    def weights(self) -> Floats:
        """Rows of comparable days count fully, and the rest hardly, if there are enough."""
        if self.fitted.seasonality and self.rows.days is not None and self.days:
            alike = self.fitted.seasonality.comparable(self.rows.days, self.days)
            if alike.sum() * self.fitted.distinct_share >= POLICY.min_sample:
                return np.where(alike, 1, POLICY.negligible_share)
        return np.ones(len(self.rows))

    @cached_property
    def unedited(self) -> Candidate:
        """Where the search for a root cause starts."""
        return Candidate(self.weights, *self.fitted.replay_fits)

    def effective_size(self, weights: Floats) -> float:
        """The effective sample size, counting a repeated row once."""
        return max(self.fitted.distinct_share * effective_sample_size(weights), 1)

    def crosstab(self, weights: Floats | None = None) -> Crosstab:
        """The rows' pairs of segments, under these weights or else the set's."""
        if weights is None:
            return self._unweighted_crosstab
        return Crosstab(self.pairs(self.fitted.replay_segments, weights), self.effective_size(weights))

    def pairs(self, segments: Ints, weights: Floats | None = None) -> Floats:
        """The share of rows in each pair of segments."""
        return self.fitted.segments.pairs(segments, weights, leading=len(self.fitted.distribution.watched))

    def rescored(self, columns: Mapping[str, Values]) -> Floats:
        """The forecasts with some columns replaced. A row that cannot be scored gets the mean forecast."""
        forecasts = self.score(self.rows.frame.assign(**columns))
        return np.where(np.isnan(forecasts), self.rows.forecasts.mean(0), forecasts)

    def sways(self, damaged: Floats, limits: Limits) -> bool:
        """Whether damage moves the forecasts materially, for better or worse."""
        spread = np.abs(self._undamaged - np.median(self._undamaged, axis=0)).mean()
        change = np.abs(damaged - self._undamaged).mean()
        return bool(change > POLICY.change_per_loss * limits.harm_loss * spread)

    def harm_of_damage(self, damaged: Floats, weights: Floats, *, with_error: bool = False) -> Harm:
        """`damaged` comes from `rescored`."""
        weights = self._replicates * weights if with_error else weights
        return self._harm(self._measure(self._undamaged, weights), self._measure(damaged, weights))

    def harm_of_forecasts(self, forecasts: Floats, weights: Floats) -> Harm:
        """What it costs to have these forecasts in place of the known ones."""
        return self._harm(self._measure(self.rows.forecasts, weights), self._measure(forecasts, weights))

    def rests_on_few(self, weights: Floats) -> bool:
        """Whether a handful of days or of events carry these weights, which is too few to bootstrap."""
        sides, outcomes = [np.ones(len(weights))], self.rows.outcomes
        if outcomes is not None and self.fitted.distribution.task == "binary":
            sides = [outcomes[:, 0], 1 - outcomes[:, 0]]
        by_unit = (np.bincount(self._units, weights * side).astype(float) for side in sides)
        return any(not unit.any() or effective_sample_size(unit) < POLICY.min_cell_rows for unit in by_unit)

    def harm_of_population(self, weights: Floats) -> Harm:
        """Large weights leave few effective rows, so this has a standard error, by the Bayesian bootstrap."""
        replicates = self._replicates * weights
        harm = self._harm(self._usual, self._measure(self.rows.forecasts, replicates))
        if not self._miscalibration:
            return replace(harm, excess_loss=0)
        excess = self._miscalibration.excess_loss(replicates)
        # A fit gains something by luck alone, and as much again on each replicate.
        bias, error = max(excess[1:].mean() - excess[0], 0), excess.std()
        return replace(harm, excess_loss=round(max(float(excess[0] - bias - error), 0), 4))

    @cached_property
    def _miscalibration(self) -> Miscalibration | None:
        rows, task = self.rows, self.fitted.distribution.task
        return (
            None
            if rows.outcomes is None
            else Miscalibration(task, rows.forecasts, rows.outcomes, self.weights)
        )

    @cached_property
    def _unweighted_crosstab(self) -> Crosstab:
        return self.crosstab(self.weights)

    @cached_property
    def _usual(self) -> Floats:
        return self._measure(self.rows.forecasts, self._replicates * self.weights)

    @cached_property
    def _undamaged(self) -> Floats:
        """Damage is measured against the same scorer, which may be a surrogate."""
        return self.rescored({})

    def _harm(self, before: Floats, after: Floats) -> Harm:
        falls = before[0] - after[0]
        with np.errstate(invalid="ignore", divide="ignore"):
            rises = after[1] - before[1] if self._metric == "forecast_change" else after[1] / before[1] - 1
        errors = [np.std(changes) for changes in (falls, rises)]
        fall, rise, auc_error, loss_error = (round(float(v), 4) + 0 for v in [falls[0], rises[0], *errors])
        return Harm(self._metric, fall, rise, auc_error, loss_error)

    def _measure(self, forecasts: Floats, weights: Floats) -> Floats:
        """AUC and loss, for each row of weights."""
        weights, original, task = np.atleast_2d(weights), self.rows.forecasts, self.fitted.distribution.task
        outcomes = original if self.rows.outcomes is None else self.rows.outcomes
        unknown = np.full(len(weights), np.nan)
        auc = metrics.auc(forecasts[:, 0], outcomes[:, 0], weights) if self._metric == "roc_auc" else unknown
        if self._metric == "forecast_change":
            losses = np.abs(forecasts - original)[:, 0] / (np.abs(original - np.median(original)).mean() or 1)
        elif task == "regression" or metrics.are_probabilities(original):
            losses = metrics.losses(task, forecasts, outcomes)
        else:  # a score in points has a ranking, and no loss
            return np.array([auc, unknown])
        return np.array([auc, weights @ losses / weights.sum(1)])

    @cached_property
    def _metric(self) -> HarmMetric:
        task = self.fitted.distribution.task
        graded = task == "regression" or not metrics.are_probabilities(self.rows.forecasts)
        if self.rows.outcomes is None and graded:
            return "forecast_change"
        return "roc_auc" if task == "binary" else "log_loss" if task == "multiclass" else "mae"

    @cached_property
    def _replicates(self) -> Floats:
        """Bayesian bootstrap weights (Rubin, 1981). The first replicate leaves the rows as they are."""
        draws = np.random.default_rng(0).standard_exponential((POLICY.resamples, self._units.max() + 1))
        draws[0] = 1
        return np.asarray(draws.take(self._units, axis=1))

    @cached_property
    def _units(self) -> Ints:
        """Each row's independent unit: its day, if days differ and there are enough, or else its original."""
        if self.fitted.seasonality and self.rows.days is not None:
            distinct, days = np.unique(self.rows.days, return_inverse=True)
            if len(distinct) >= POLICY.min_days:
                return days
        return np.arange(len(self.rows)) % len(self.fitted.labelled.validation)
