"""A batch's estimated performance, by the means that suit the model."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ssa.arrays import Floats
from ssa.drift.relationships import Binning
from ssa.performance import estimates, metrics
from ssa.performance.estimates import Calibration, Estimate, LossModel
from ssa.profiling.profile import Profile
from ssa.profiling.reference import Reference


@dataclass(frozen=True, eq=False)
class Estimator:
    reference: Reference

    def estimate(self, profile: Profile, threshold: float | None) -> list[Estimate]:
        scored = ~np.isnan(profile.sample.forecasts[:, 0])
        if not scored.any():
            return []
        work = {"binary": self._binary, "multiclass": self._multiclass, "regression": self._regression}
        found, usual = work[self.reference.task](profile, self.reference.threshold(threshold))
        usual = usual if self.reference.measured else {}
        return [
            Estimate(name, *(float(f"{value:.6g}") for value in [*values, usual.get(name, math.nan)]))
            for name, values in found.items()
        ]

    def _binary(self, profile: Profile, threshold: float) -> tuple[dict[str, Floats], dict[str, Floats]]:
        trial, grid = self.reference.trial, self.reference.forecasts[0].grid
        if trial.outcomes is None and not metrics.are_probabilities(trial.forecasts):
            return {}, {}
        if profile.rows == len(profile.sample):
            forecasts = profile.sample.forecasts[:, 0]
            scores, rows = np.unique(forecasts[~np.isnan(forecasts)], return_counts=True)
        else:  # every row counts, by its place on the fine grid
            counts = profile.histograms[-1].dense(grid.size)[:-1]
            scores, rows = grid.middles[counts > 0], counts[counts > 0]
        found = estimates.for_events(self.curve, scores, rows, threshold)
        if trial.outcomes is None:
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
        found = model.estimate(model.binning.codes(self.reference.columns(profile.sample)), profile.rows)
        return found, {"mae": model.means[0], "rmse": np.sqrt(model.means[1])}

    @cached_property
    def _events(self) -> Floats | None:
        trial = self.reference.trial
        return (
            None
            if trial.outcomes is None
            else trial.outcomes[np.arange(len(trial)), trial.forecasts.argmax(1)]
        )

    @cached_property
    def _outcomes_by_score(self) -> tuple[Floats, Floats, Floats]:
        scores, groups = np.unique(self.reference.trial.forecasts[:, 0], return_inverse=True)
        return scores, np.bincount(groups, self._events).astype(float), np.bincount(groups).astype(float)

    @cached_property
    def curve(self) -> Calibration:
        return Calibration.fit(self.reference.trial.forecasts.max(1), self._events)

    @cached_property
    def _loss_model(self) -> LossModel | None:
        reference, trial = self.reference, self.reference.trial
        if trial.outcomes is None:
            return None
        binning = Binning([*reference.segmented.variables[:-1], reference.forecasts[0]])
        return LossModel.fit(
            binning, binning.codes(reference.columns(trial)), (trial.forecasts - trial.outcomes)[:, 0]
        )
