"""What a change costs: replay it on rows with known outcomes, and measure the model again."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ssa.arrays import Floats, Score, Values
from ssa.config.thresholds import Limits
from ssa.performance import metrics
from ssa.performance.metrics import Task
from ssa.profiling.rows import Rows

RESAMPLES = 30
SWAY = 0.15  # of the forecasts' spread
CHANGE_PER_LOSS = 3  # with no outcomes: moving forecasts by 15% of their spread counts as 5% more error


@dataclass(frozen=True)
class Harm:
    metric: str
    """roc_auc, log_loss, mae, or with no outcomes for a regression, forecast_change."""
    auc_fall: float
    loss_rise: float
    auc_error: float = 0
    loss_error: float = 0

    @property
    def value(self) -> float:
        return self.auc_fall if self.metric == "roc_auc" else self.loss_rise

    def weight(self, limits: Limits) -> float:
        """1 or more is material."""
        loss_limit = limits.harm_loss * (CHANGE_PER_LOSS if self.metric == "forecast_change" else 1)
        by_auc = (self.auc_fall - self.auc_error) / limits.harm_auc
        return float(np.nan_to_num(np.fmax(by_auc, (self.loss_rise - self.loss_error) / loss_limit)))


@dataclass(frozen=True, eq=False)
class Replay:
    task: Task
    known: Rows
    weights: Floats
    """The known rows' weights before any change."""
    distinct: float
    score: Score

    def of_damage(self, damaged: Floats, weights: Floats) -> Harm:
        """`damaged` comes from `rescored`."""
        return self._harm(self._measure(self._plain, weights), self._measure(damaged, weights))

    def sways(self, damaged: Floats) -> bool:
        """Whether damage moves the forecasts much, for better or worse."""
        spread = np.abs(self._plain - np.median(self._plain, axis=0)).mean()
        return bool(np.abs(damaged - self._plain).mean() > SWAY * spread)

    def of_forecasts(self, forecasts: Floats, weights: Floats) -> Harm:
        return self._harm(self._measure(self.known.forecasts, weights), self._measure(forecasts, weights))

    def of_population(self, weights: Floats, damaged: Floats | None = None) -> Harm:
        """Reweighting rests on few rows where the weights are large, so it comes with its standard error."""
        draws = self._resamples
        if damaged is None:
            return self._harm(self._usual, self._measure(self.known.forecasts, draws * weights))
        return self._harm(
            self._measure(self._plain, draws * self.weights), self._measure(damaged, draws * weights)
        )

    @cached_property
    def _usual(self) -> Floats:
        return self._measure(self.known.forecasts, self._resamples * self.weights)

    @cached_property
    def _plain(self) -> Floats:
        """Damage is measured against the same scorer, which may be a surrogate."""
        return self.rescored({})

    def rescored(self, columns: Mapping[str, Values]) -> Floats:
        forecasts = self.score(self.known.frame.assign(**columns))
        # A row that cannot be scored is worth no more than the average forecast.
        return np.where(np.isnan(forecasts), self.known.forecasts.mean(0), forecasts)

    def _harm(self, before: Floats, after: Floats) -> Harm:
        falls = before[0] - after[0]
        with np.errstate(invalid="ignore", divide="ignore"):
            rises = after[1] - before[1] if self._metric == "forecast_change" else after[1] / before[1] - 1
        errors = [float(np.std(changes)) / math.sqrt(self.distinct) for changes in (falls, rises)]
        return Harm(self._metric, *(round(float(value), 4) + 0 for value in [falls[0], rises[0], *errors]))

    def _measure(self, forecasts: Floats, weights: Floats) -> Floats:
        """AUC and loss, for each row of weights."""
        weights, original = np.atleast_2d(weights), self.known.forecasts
        outcomes = original if self.known.outcomes is None else self.known.outcomes
        unknown = np.full(len(weights), np.nan)
        auc = metrics.auc(forecasts[:, 0], outcomes[:, 0], weights) if self._metric == "roc_auc" else unknown
        if self._metric == "forecast_change":
            losses = np.abs(forecasts - original)[:, 0] / (np.abs(original - np.median(original)).mean() or 1)
        elif self.task == "regression" or metrics.are_probabilities(original):
            losses = metrics.losses(self.task, forecasts, outcomes)
        else:  # a score in points has a ranking, and no loss
            return np.array([auc, unknown])
        return np.array([auc, weights @ losses / weights.sum(1)])

    @cached_property
    def _metric(self) -> str:
        graded = self.task == "regression" or not metrics.are_probabilities(self.known.forecasts)
        if self.known.outcomes is None and graded:
            return "forecast_change"
        return {"binary": "roc_auc", "multiclass": "log_loss", "regression": "mae"}[self.task]

    @cached_property
    def _resamples(self) -> Floats:
        """The first leaves the rows as they are."""
        draws = np.random.default_rng(0).standard_exponential((RESAMPLES, len(self.known)))
        draws[0] = 1
        return draws
