"""Find out why a batch differs and what that costs, from its sample of whole rows."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ssa.arrays import Floats, Ints, Values
from ssa.config.thresholds import Thresholds
from ssa.drift import multivariate
from ssa.drift.data_issues import Finding
from ssa.drift.multivariate import Side
from ssa.drift.testing import Call
from ssa.drift.univariate import Rate
from ssa.formatting import percent
from ssa.impact import corruption
from ssa.impact.replay import Harm
from ssa.impact.replay_set import LEAST_TRIAL_ROWS, Trial
from ssa.impact.root_cause import Diagnosis, Inquiry, raked
from ssa.profiling.profile import Profile
from ssa.profiling.reference import FORECAST, Reference
from ssa.profiling.rows import Rows


@dataclass(frozen=True, eq=False)
class Investigation:
    trial: Trial
    profile: Profile
    calls: Sequence[Call]
    thresholds: Thresholds

    def with_harm(self) -> list[Call]:
        """Each call with its cause and its harm. The forecast's is that of all the changes together."""
        inputs = [self._input(call) for call in self.calls if not call.is_forecast]
        total = self._total
        if total and total.weight(self._forecast.limits) < 1 and any(c.broken and not c.harm for c in inputs):
            total = None
        forecasts = (call for call in self.calls if call.is_forecast)
        return inputs + [replace(c, harm=total, broken=c.broken and self._log_broke) for c in forecasts]

    def _input(self, call: Call) -> Call:
        diagnosis, name = self._diagnosis, call.name
        if name in self._damage:
            harm = self.trial.replay.of_damage(self._damaged_alone[name], diagnosis.weights)
            if call.broken and harm.weight(call.limits) < 1 and self._unvouched(name):
                return replace(call, cause="feed")
            # An inexact rewriting lowers the fit too, and that is no bad join.
            if name in diagnosis.misjoined and not call.drifted and not call.fault:
                finding = self._misjoin(name)
                call = replace(call, fault=finding, findings=(finding, *call.findings))
            return replace(call, cause="feed" if call.fault else "values", harm=harm)
        if not call.shifted:
            return call
        # The rest moved with it, so what looked like a fault is a change in who is being scored.
        findings = tuple(replace(finding, feed_fault=False) for finding in call.findings)
        call = replace(call, cause="population", fault=None, findings=findings)
        if call.outside or self._unmatched:
            return call  # no known rows stand for these, so their harm is unknown
        variable = call.drift.variable.recut(10)
        known, batch = (variable.locate(rows.columns[name]) for rows in (self._known, self._batch))
        return replace(call, harm=self.trial.replay.of_population(raked(self.trial.weights, known, batch)))

    def _unvouched(self, name: str) -> bool:
        """Whether a column sways the forecasts, and the batch's are far from the replayed ones."""
        forecast, replay = self._forecast, self.trial.replay
        if self._damaged is None or not forecast.drifted or not replay.sways(self._damaged_alone[name]):
            return False
        batch = self._batch.forecasts[:, 0]
        gap = corruption.gap(self._damaged[:, 0], self._diagnosis.weights, np.sort(batch[~np.isnan(batch)]))
        return gap >= forecast.limits.ks_critical

    def _misjoin(self, name: str) -> Finding:
        share = self._diagnosis.misjoined[name]
        misfits = f"about {percent(share)} of its values no longer fit the rest of their row"
        message = f"{name}: {misfits}, as after a bad join"
        return Finding("relationship", name, round(share * self.profile.rows), round(share, 4), message, True)

    @cached_property
    def _unmatched(self) -> bool:
        """Whether the population is so new that reweighting leaves only a handful of known rows."""
        return self.trial.worth(self._diagnosis.weights) < min(
            LEAST_TRIAL_ROWS, self.trial.worth(self.trial.weights) / 10
        )

    @cached_property
    def _total(self) -> Harm | None:
        weights, forecast = self._diagnosis.weights, self._forecast
        if self._log_broke:
            return self._of_logged(self.trial.weights)
        if self._unmatched:
            return None
        if self._diagnosis.reweighted:
            if not self._damage and self.reference.held_out:
                # The forecast sums up all the inputs, so it corrects what reweighting them one by one missed.
                variable = self.reference.forecasts[0]
                both = (self.reference.columns(rows)[FORECAST] for rows in (self._known, self._batch))
                weights = raked(weights, *map(variable.locate, both))
            return self.trial.replay.of_population(weights, self._damaged)
        if self._damaged is not None:
            return self.trial.replay.of_damage(self._damaged, weights)
        if forecast.shifted and self.reference.logged and not self.reference.classes:
            return self._of_logged(weights)  # no input moved, so the logged forecasts themselves did
        return self.trial.replay.of_forecasts(self._known.forecasts, weights) if forecast.shifted else None

    def _of_logged(self, weights: Floats) -> Harm:
        moved = self._rewritten(self._known.forecasts[:, 0], self._batch.forecasts[:, 0], weights)
        scored = np.nan_to_num(np.asarray(moved), nan=self._known.forecasts.mean())
        return self.trial.replay.of_forecasts(scored[:, None], weights)

    @property
    def _forecast(self) -> Call:
        return next(call for call in self.calls if call.name == FORECAST)

    @cached_property
    def _log_broke(self) -> bool:
        """Whether the logged forecasts are broken, and no broken input accounts for it."""
        swaying = (self.trial.replay.sways(self._damaged_alone[name]) for name in self._broken)
        return self._forecast.broken and not self.reference.classes and not any(swaying)

    @property
    def _broken(self) -> set[str]:
        return {call.name for call in self.calls if call.broken and not call.is_forecast}

    @cached_property
    def _damaged_alone(self) -> dict[str, Floats]:
        """The known rows' forecasts with each broken column."""
        return {name: self.trial.replay.rescored({name: column}) for name, column in self._damage.items()}

    @cached_property
    def _damaged(self) -> Floats | None:
        """And with all of them, if there are any."""
        if len(self._damage) > 1:
            return self.trial.replay.rescored(self._damage)
        return next(iter(self._damaged_alone.values()), None)

    def patterns(self) -> list[Finding]:
        """Drift within segments, and into thin pockets."""
        reference, trial, diagnosis, limits = self.reference, self.trial, self._diagnosis, self.thresholds
        binning, batch = reference.segmented, Side(trial.pairs(self._segments), len(self._batch))
        varying = reference.periods.varying if reference.periods else set()
        # Without a hold-out, the known rows' forecasts are not quite like a batch's.
        unsteady = {*varying, *self._damage, *([] if reference.held_out else [FORECAST])}
        steady = {j: v.name for j, v in enumerate(binning.variables) if v.name not in unsteady}
        unmoved = reference.watched - {call.name for call in self.calls if call.drifted}
        watched = [j for j, name in steady.items() if name in unmoved]
        known = trial.side(diagnosis.weights) if diagnosis.reweighted else trial.unedited
        found = multivariate.within_segments(
            binning, known, batch, watched, steady, limits.alpha, limits.within_segment
        )
        if not varying and self.thin.rose(limits.outside, limits.alpha):
            finding = reference.pockets.describe(self.thin, reference.replayed_segments, self._segments)
            found.append(replace(finding, rows=round(self.thin.after * self.profile.rows)))
        return found

    @cached_property
    def thin(self) -> Rate:
        """Rows in pockets that training barely covered."""
        reference, rows = self.reference, self.trial.worth(np.ones(len(self._known)))
        inside = int(reference.pockets.inside(self._segments).sum())
        return Rate(round(reference.replayed_thin * rows), round(rows), inside, len(self._batch))

    @cached_property
    def _segments(self) -> Ints:
        return self.reference.segmented.codes(self.reference.columns(self._batch))

    @cached_property
    def _diagnosis(self) -> Diagnosis:
        reference = self.reference
        inquiry = Inquiry(
            reference.relations,
            self._known.columns,
            self.trial.start,
            reference.distinct,
            self._batch.columns,
            reference.unrest / math.sqrt(len(self.profile.days) or 1),
            self.thresholds.alpha / 25,  # fits have long tails, so their test is held to more
            {call.name for call in self.calls if call.astray},
        )
        return inquiry.diagnose(
            {c.name: c.fault is not None for c in self.calls if c.shifted and not c.is_forecast}, self._broken
        )

    @cached_property
    def _damage(self) -> dict[str, Values]:
        """The broken columns. A plain fault that the diagnosis left is taken as it looks."""
        settled = {*self._diagnosis.reweighted, *self._diagnosis.rewritten}
        left = [
            call.name
            for call in self.calls
            if call.fault and not call.is_forecast and call.name not in settled
        ]
        others = {
            name: self._rewritten(
                self._known.columns[name], self._batch.columns[name], self._diagnosis.weights
            )
            for name in left
        }
        return {**self._diagnosis.rewritten, **others}

    def _rewritten(self, known: Values, batch: Values, weights: Floats) -> Values:
        error = math.sqrt(1 / len(batch) + 1 / self.trial.worth(weights))
        return corruption.rewrite(known, weights, batch, np.random.default_rng(0), error)

    @property
    def reference(self) -> Reference:
        return self.trial.reference

    @property
    def _known(self) -> Rows:
        return self.reference.replayed

    @property
    def _batch(self) -> Rows:
        return self.profile.sample
