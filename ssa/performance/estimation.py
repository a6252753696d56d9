"""A batch's estimated performance, by the means that suit the model."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ssa.arrays import Floats
from ssa.performance import estimates, metrics
from ssa.performance.estimates import Calibration, Estimate, LossModel
from ssa.policy import POLICY
from ssa.profiling.binning import Binning
from ssa.profiling.distribution import Distribution
from ssa.profiling.labelled import LabelledRows
from ssa.profiling.profile import Profile


@dataclass(frozen=True, eq=False)
class Estimator:
    distribution: Distribution
    labelled: LabelledRows

    def estimate(self, profile: Profile, threshold: float | None) -> list[Estimate]:
        scored = ~np.isnan(profile.sample.forecasts[:, 0])
        if not scored.any():
            return []
        work = {"binary": self._binary, "multiclass": self._multiclass, "regression": self._regression}
        found, usual = work[self.distribution.task](
            profile, metrics.decision_threshold(threshold, self.distribution.task, self.labelled.validation)
        )
        usual = usual if self.labelled.measured else {}
        return [
            Estimate(name, *(float(f"{value:.6g}") for value in [*values, usual.get(name, math.nan)]))
            for name, values in found.items()
        ]

    def _binary(self, profile: Profile, threshold: float) -> tuple[dict[str, Floats], dict[str, Floats]]:
        validation, grid = self.labelled.validation, self.distribution.forecasts[0].grid
        if validation.outcomes is None and not metrics.are_probabilities(validation.forecasts):
            return {}, {}
        if profile.rows == len(profile.sample):
            forecasts = profile.sample.forecasts[:, 0]
            scores, rows = np.unique(forecasts[~np.isnan(forecasts)], return_counts=True)
        else:  # every row counts, by its place on the fine grid
            counts = profile.histograms[-1].dense(grid.size)[:-1]
            scores, rows = grid.middles[counts > 0], counts[counts > 0]
        found = estimates.for_events(self.curve, scores, rows, threshold)
        if validation.outcomes is None:
            return found, {}
        known, events, counts_known = self._outcomes_by_score
        return found, estimates.binary_metrics(events, counts_known, known >= threshold)

    def _multiclass(self, profile: Profile, _: float) -> tuple[dict[str, Floats], dict[str, Floats]]:
        """The event is that the likeliest class is the right one."""
        confidence = profile.sample.forecasts.max(1)
        scores, rows = np.unique(confidence[~np.isnan(confidence)], return_counts=True)
        found = {"accuracy": estimates.for_events(self.curve, scores, rows, 0)["event_rate"]}
        return found, {} if self._events is None else {"accuracy": self._events.mean()}

    def _regression(self, profile: Profile, _: float) -> tuple[dict[str, Floats], dict[str, Floats]]:
        if not (model := self._loss_model):
            return {}, {}
        found = model.estimate(model.binning.codes(self.distribution.columns(profile.sample)), profile.rows)
        return found, {"mae": model.means[0], "rmse": np.sqrt(model.means[1])}

    @cached_property
    def _events(self) -> Floats | None:
        validation = self.labelled.validation
        return (
            None
            if validation.outcomes is None
            else validation.outcomes[np.arange(len(validation)), validation.forecasts.argmax(1)]
        )

    @cached_property
    def _outcomes_by_score(self) -> tuple[Floats, Floats, Floats]:
        scores, groups = np.unique(self.labelled.validation.forecasts[:, 0], return_inverse=True)
        return scores, np.bincount(groups, self._events).astype(float), np.bincount(groups).astype(float)

    @cached_property
    def curve(self) -> Calibration:
        return Calibration.fit(self.labelled.validation.forecasts.max(1), self._events)

    @cached_property
    def _loss_model(self) -> LossModel | None:
        distribution, validation = self.distribution, self.labelled.validation
        if validation.outcomes is None:
            return None
        binning = Binning([*distribution.inputs[: POLICY.max_related_inputs], distribution.forecasts[0]])
        return LossModel.fit(
            binning,
            binning.codes(distribution.columns(validation)),
            (validation.forecasts - validation.outcomes)[:, 0],
        )
