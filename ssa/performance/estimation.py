"""A batch's estimated performance, by the method that suits the task: CBPE or DLE."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ssa.arrays import Floats, Ints
from ssa.performance import metrics
from ssa.performance.estimates import Calibration, Estimate, LossModel, Tracked, confidence_based
from ssa.performance.tracking import Past, Shift
from ssa.policy import POLICY
from ssa.profiling.binning import Binning
from ssa.profiling.distribution import Distribution
from ssa.profiling.labelled import LabelledRows
from ssa.profiling.profile import Profile

Estimated = tuple[dict[str, Floats], dict[str, Floats]]
"""Each metric's value, low and high for a batch, and its value on the validation rows."""


@dataclass(frozen=True, eq=False)
class Estimator:
    """Estimates performance with no outcomes. Its models are fitted on the validation rows on first use."""

    distribution: Distribution
    labelled: LabelledRows

    def estimate(self, profile: Profile, threshold: float | None, past: Past | None = None) -> list[Estimate]:
        """The task's metrics to six digits, or none if the baseline gives nothing to estimate from."""
        task, validation = self.distribution.task, self.labelled.validation
        if np.isnan(profile.sample.forecasts[:, 0]).all():
            return []
        if task == "regression":
            batch, usual = self._regression(profile)
        else:
            curve = Tracked(self.curve, past) if past and past.shifts else self.curve
            method = self._binary if task == "binary" else self._multiclass
            batch, usual = method(curve, profile, metrics.decision_threshold(threshold, task, validation))
        usual = usual if self.labelled.measured else {}
        return [
            Estimate(name, *(float(f"{value:.6g}") for value in [*values, usual.get(name, np.nan)]))
            for name, values in batch.items()
        ]

    @cached_property
    def curve(self) -> Calibration:
        """The calibration of the score or, with many classes, of the likeliest one's probability."""
        return Calibration(self.labelled.validation.forecasts.max(1), self._events)

    def shift(self, forecasts: Floats, outcomes: Floats) -> Shift | None:
        """What later estimates can learn from a classifier's outcomes."""
        if self.distribution.task == "regression" or not len(forecasts):
            return None
        return self.curve.shift(forecasts.max(1), _top_events(forecasts, outcomes))

    def _binary(self, curve: Calibration | Tracked, profile: Profile, threshold: float) -> Estimated:
        if self._events is None and not metrics.are_probabilities(self.labelled.validation.forecasts):
            return {}, {}
        if profile.rows == len(profile.sample):
            scores, rows = _top_scores(profile)
        else:  # the sample lacks some rows, but the fine grid counts them all
            grid = self.distribution.forecasts[0].grid
            counts = profile.histograms[-1].dense(grid.size)[:-1]
            scores, rows = grid.middles[counts > 0], counts[counts > 0]
        batch = confidence_based(curve, scores, rows, threshold)
        if self._outcomes_by_score is None:
            return batch, {}
        distinct, events, others = self._outcomes_by_score
        return batch, metrics.binary(events, others, distinct >= threshold)

    def _multiclass(self, curve: Calibration | Tracked, profile: Profile, _: float) -> Estimated:
        """Top-label calibration: the event is that the likeliest class is the right one."""
        batch = {"accuracy": confidence_based(curve, *_top_scores(profile), 0)["event_rate"]}
        return batch, {} if self._events is None else {"accuracy": self._events.mean()}

    def _regression(self, profile: Profile) -> Estimated:
        if not (model := self._loss_model):
            return {}, {}
        batch = model.estimate(model.binning.codes(self.distribution.columns(profile.sample)), profile.rows)
        return batch, {"mae": model.mean_losses[0], "rmse": np.sqrt(model.mean_losses[1])}

    @cached_property
    def _events(self) -> Floats | None:
        outcomes, forecasts = self.labelled.validation.outcomes, self.labelled.validation.forecasts
        return None if outcomes is None else _top_events(forecasts, outcomes)

    @cached_property
    def _outcomes_by_score(self) -> tuple[Floats, Floats, Floats] | None:
        scores = self.labelled.validation.forecasts[:, 0]
        return None if self._events is None else metrics.by_score(scores, self._events, np.ones(len(scores)))

    @cached_property
    def _loss_model(self) -> LossModel | None:
        distribution, rows = self.distribution, self.labelled.validation
        if rows.outcomes is None:
            return None
        binning = Binning([*distribution.inputs[: POLICY.max_related_inputs], distribution.forecasts[0]])
        errors = (rows.forecasts - rows.outcomes)[:, 0]
        return LossModel(binning, binning.codes(distribution.columns(rows)), errors)


def _top_events(forecasts: Floats, outcomes: Floats) -> Floats:
    """Each row's outcome in the class of its highest forecast."""
    return np.asarray(outcomes[np.arange(len(outcomes)), forecasts.argmax(1)])


def _top_scores(profile: Profile) -> tuple[Floats, Ints]:
    """The distinct values of the sampled rows' highest forecasts, and their counts."""
    scores = profile.sample.forecasts.max(1)
    return np.unique(scores[~np.isnan(scores)], return_counts=True)
