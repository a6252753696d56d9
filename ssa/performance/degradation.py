"""Judge a batch by its outcomes: has performance fallen, materially and beyond chance?

Each metric is compared with the hold-out's by a z-test on bootstrap standard errors, less an allowance for
the hold-out's own worst run of days. A monitor looks every day, so the level is Bonferroni's for a year of
looks. Where records were acted on, the hold-out is reweighted by the chance of being left alone (a propensity
score, by isotonic regression), so that both sides are selected alike.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import special

from ssa.arrays import Array, Floats
from ssa.config.monitor import Costs
from ssa.config.thresholds import Limits
from ssa.performance.calibration import calibration_test
from ssa.performance.cohort import Cohort, Measure, Z
from ssa.performance.estimation import Estimator
from ssa.performance.metrics import are_probabilities
from ssa.policy import POLICY
from ssa.profiling.distribution import Distribution, Slice
from ssa.profiling.labelled import LabelledRows

JUDGED_METRICS = ["roc_auc", "log_loss", "mae", "roi"]
TESTS_A_YEAR = 365 * 3  # a look a day, and no task has more than three of those metrics


@dataclass(frozen=True, eq=False)
class Evaluation:
    """A cohort's performance beside the baseline's, and the metrics that fell."""

    cohort: Cohort
    usual: Mapping[str, Measure]
    """The baseline's figures for equally selected records."""
    extras: Mapping[str, float]
    falls: list[str]
    looks_worse: bool
    """Some metric is materially worse, if perhaps by chance."""
    beyond_chance: bool = False
    """Some metric is surely worse, if perhaps no more than on the hold-out's own worst days."""


class _Fall(NamedTuple):
    """A metric's fall, and how much of it chance and the hold-out's worst days allow. 1 is material."""

    size: float
    luck: float
    swing: float


@dataclass(frozen=True, eq=False)
class Evaluator:
    """Measures cohorts against one baseline's hold-out."""

    distribution: Distribution
    labelled: LabelledRows
    estimator: Estimator
    threshold: float
    costs: Costs | None
    _swings: dict[int, dict[str, float]] = field(default_factory=dict, init=False)

    def within(self, key: Slice) -> "Evaluator":
        """The same for one slice."""
        return replace(self, distribution=self.distribution.within(key), labelled=self.labelled.within(key))

    def cohort(self, forecasts: Floats, outcomes: Floats, acted: Any, columns: Mapping[str, Any]) -> Cohort:
        """An acted-on record's outcome is the expected one, and counts only as money."""
        distribution, weights = self.distribution, np.ones(len(forecasts))
        cohort = Cohort(distribution.task, distribution.classes, self.threshold, forecasts, outcomes, weights)
        if acted is not None and acted.any():
            expected = self.chances(forecasts)[:, None] if distribution.task == "binary" else 0
            outcomes = np.where(acted[:, None], expected, outcomes)
            cohort = replace(cohort, outcomes=outcomes, weights=1.0 - acted, acted=acted)
        costs = self.costs if distribution.task == "binary" else None
        if costs and all(name in columns for name in costs.columns):
            gains, prices = map(_mean_imputed, costs.of(len(cohort), columns))
            cohort = replace(cohort, gains=gains, prices=prices)
        return cohort

    def chances(self, forecasts: Floats) -> Floats:
        """The calibrated probability of the event, for each forecast."""
        return np.asarray(self.estimator.curve.chances(forecasts[:, 0], 1)[0])

    def evaluate(self, cohort: Cohort, limits: Limits, days: int) -> Evaluation:
        """Test each judged metric for a fall. `days` is how many the cohort was scored on."""
        usual, now = self._usual(cohort), cohort.measures
        extras = cohort.hindsight()
        if extras:
            expected = replace(cohort, outcomes=self.chances(cohort.forecasts)[:, None])
            extras["roi_expected"] = float(expected.metrics(np.ones((1, len(cohort))))["roi"][0])
        sizes = {
            name: self._fall(name, usual[name], cohort, limits, days)
            for name in JUDGED_METRICS
            if name in now and name in usual
        }
        worse = {name: fall for name, fall in sizes.items() if fall.size >= 1}
        sure = {name: fall for name, fall in worse.items() if fall.size - fall.luck > POLICY.sure_share}
        falls = [
            name for name, (size, luck, swing) in sure.items() if size - luck - swing > POLICY.sure_share
        ]
        return Evaluation(cohort, usual, extras, falls, bool(worse), bool(sure))

    def by_forecast_bin(self, cohort: Cohort) -> list[dict[Any, Any]]:
        """A reliability table (mean outcome against mean forecast), with each bin's lift."""
        if self.distribution.classes:
            return []
        variable, kept = self.distribution.forecasts[0], cohort.take(np.flatnonzero(cohort.weights))
        table = pd.DataFrame({"forecast": kept.forecasts[:, 0], "outcome": kept.outcomes[:, 0]})
        bins = table.groupby(variable.locate(kept.forecasts[:, 0]))
        means = bins.mean().assign(rows=bins.size())
        means["lift"] = means["outcome"] / (table["outcome"].mean() or math.nan)
        names = [variable.bins[i].name for i in means.index]
        return means.assign(position=means.index + 1, bin=names).to_dict("records")

    def calibration_tests(self, cohort: Cohort) -> list[dict[str, Any]]:
        """Observed against expected outcomes, overall and in each forecast bin."""
        if self.distribution.classes or not cohort.weights.any():
            return []
        variable, kept = self.distribution.forecasts[0], cohort.take(np.flatnonzero(cohort.weights))
        events, bins = self.distribution.task == "binary", variable.locate(kept.forecasts[:, 0])
        in_points = events and not are_probabilities(self.labelled.validation.forecasts)
        expected = self.chances(kept.forecasts) if in_points else kept.forecasts[:, 0]
        bands = [(0, "All", bins >= 0), *((i + 1, variable.bins[i].name, bins == i) for i in np.unique(bins))]
        tests = (
            calibration_test(kept.outcomes[rows, 0], expected[rows], events=events) for *_, rows in bands
        )
        return [
            {"position": i, "bin": name, **test._asdict()}
            for (i, name, _), test in zip(bands, tests, strict=True)
        ]

    def _fall(self, name: str, usual: Measure, cohort: Cohort, limits: Limits, days: int) -> _Fall:
        now, unit = cohort.measures[name], _unit(name, usual.value)
        harm = limits.harm_auc if name == "roc_auc" else limits.harm_loss
        material = POLICY.roi_fall if name == "roi" else POLICY.measured_harm * harm
        if not self.labelled.measured:  # the baseline's figure is itself a guess
            material *= POLICY.unmeasured_margin
        if days not in self._swings:
            self._swings[days] = self._swing(days)
        # A day that is short of events understates its own error. So, as in a score test, the error is at
        # least that of so many of the hold-out's records, and at least what its interval implies.
        expected_error = usual.error * math.sqrt(len(self.labelled.validation) / len(cohort))
        error = max(now.error, expected_error, (now.high - now.value) / Z)
        sure = -special.ndtri(POLICY.false_falls / TESTS_A_YEAR)
        luck = math.hypot(sure * error, POLICY.sure * usual.error) / unit  # the hold-out is drawn only once
        fall, swing = _relative_fall(name, usual.value, now.value), self._swings[days].get(name, 0)
        return _Fall(fall / material, luck / material, swing / material)

    def _swing(self, length: int) -> dict[str, float]:
        """Each metric's fall in the hold-out's worst run of so many days, net of sampling."""
        dates = self.labelled.validation.days
        if dates is None or not self.labelled.measured:
            return {}
        distinct, days = np.unique(dates, return_inverse=True)
        if len(distinct) < POLICY.min_days:
            return {}
        known, rng = self._known, np.random.default_rng(0)
        if known.gains is None:  # at even costs, the money that comes back still swings as it would
            known = replace(known, gains=np.ones(len(known)), prices=np.ones(len(known)))
        length = min(length, len(distinct) // 2)
        falls = _falls_by_run(known, days, length)
        permuted = (rng.permutation(days) for _ in range(POLICY.permutations))
        by_luck = pd.concat(_falls_by_run(known, shuffled, length) for shuffled in permuted)
        # Less twice the variance under permutation, days that differ only by sampling get no allowance.
        real = (1 - POLICY.noise_multiple * by_luck.var() / falls.var()).clip(lower=0) ** 0.5
        return {str(name): swing for name, swing in (real * falls.max()).items() if swing > 0}

    def _usual(self, cohort: Cohort) -> Mapping[str, Measure]:
        """The hold-out's metrics, with the cohort's costs and its selection."""
        validation = self.labelled.validation
        if validation.outcomes is None or len(validation) < 2:
            return {}
        if cohort.acted is None and not (self.costs and self.costs.columns):
            return self._known.measures
        known = self._known
        if cohort.gains is not None and cohort.prices is not None and known.gains is None:
            # The hold-out has no such columns, so it is given the costs of the batch's records at its scores.
            order = np.argsort(cohort.forecasts[:, 0])
            places = np.searchsorted(cohort.forecasts[order, 0], validation.forecasts[:, 0])
            near = order[places.clip(max=len(order) - 1)]
            known = replace(known, gains=cohort.gains[near], prices=cohort.prices[near])
        if cohort.acted is not None:
            from sklearn.isotonic import IsotonicRegression

            selection = IsotonicRegression(increasing=_rises(cohort), out_of_bounds="clip")
            acted = selection.fit(cohort.forecasts.max(1), cohort.acted).predict(validation.forecasts.max(1))
            # An estimated ROI proves nothing.
            known = replace(known, weights=1 - acted, gains=None, prices=None)
        return known.measures

    @cached_property
    def _known(self) -> Cohort:
        validation = self.labelled.validation
        assert validation.outcomes is not None
        columns = {name: values for name, values in validation.columns.items() if values.dtype == float}
        return self.cohort(validation.forecasts, validation.outcomes, None, columns)


def _mean_imputed(costs: Floats) -> Floats:
    """A blank cost counts as the others' mean."""
    return np.where(np.isnan(costs), pd.Series(costs).mean(), costs)


def _falls_by_run(known: Cohort, days: Array, length: int) -> pd.DataFrame:
    """A row for each run of days, which are numbered from 0."""
    starts = range(0, days.max() + 2 - length, length // 10 + 1)
    runs = (known.take(np.flatnonzero((days >= start) & (days < start + length))) for start in starts)
    usual, *by_run = (cohort.metrics(np.ones((1, len(cohort)))) for cohort in [known, *runs])
    names = [name for name in JUDGED_METRICS if name in usual]
    falls = ({n: _relative_fall(n, usual[n][0], run[n][0]) for n in names if n in run} for run in by_run)
    return pd.DataFrame(falls)


def _relative_fall(name: str, usual: float, now: float) -> float:
    return (now - usual) * (1 if name in {"log_loss", "mae"} else -1) / _unit(name, usual)


def _unit(name: str, usual: float) -> float:
    """AUC falls in points, ROI in shares of the money that comes back, and a loss in shares of itself."""
    return max({"roc_auc": 1, "roi": 1 + usual}.get(name, usual), 1e-12)


def _rises(cohort: Cohort) -> bool:
    scores = cohort.forecasts.max(1)
    return bool((scores - scores.mean()) @ np.asarray(cohort.acted) >= 0)
