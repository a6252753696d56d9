"""Multivariate drift that the root causes leave unexplained."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ssa.arrays import Ints
from ssa.config.thresholds import Thresholds
from ssa.drift.findings import Finding, ThinPockets
from ssa.drift.multivariate import Crosstab, within_segments
from ssa.drift.testing import DriftTest
from ssa.drift.univariate import Rate
from ssa.impact.replay import ReplaySet
from ssa.impact.root_cause import Diagnosis
from ssa.profiling.distribution import FORECAST
from ssa.profiling.profile import Profile


@dataclass(frozen=True, eq=False)
class Patterns:
    """Multivariate drift: changes in how the variables go together."""

    replay: ReplaySet
    profile: Profile

    @cached_property
    def thin(self) -> Rate:
        """Rows in pockets that training barely covered."""
        fitted, rows = self.replay.fitted, self.replay.effective_size(np.ones(len(self.replay.rows)))
        inside = int(fitted.pockets.inside(self._segments).sum())
        return Rate(round(fitted.thin_share * rows), round(rows), inside, len(self.profile.sample))

    def find(
        self, tests: Sequence[DriftTest], diagnosis: Diagnosis, limits: Thresholds, alpha: float
    ) -> Iterator[Finding]:
        """Drift within segments, and into thin pockets."""
        replay, fitted, thin = self.replay, self.replay.fitted, self.thin
        seasonal = fitted.seasonality.varying if fitted.seasonality else set()
        # Without a hold-out, the replay rows' forecasts are not quite like a batch's.
        unsteady = {*seasonal, *diagnosis.damage, *([] if fitted.distribution.held_out else [FORECAST])}
        steady = {j: v.name for j, v in enumerate(fitted.segments.variables) if v.name not in unsteady}
        unmoved = {test.name for test in tests if test.watched and not test.drifted}
        watched = [j for j, name in steady.items() if name in unmoved]
        known = replay.crosstab(diagnosis.weights if diagnosis.reweighted else None)
        batch = Crosstab(replay.pairs(self._segments), len(self.profile.sample))
        min_shift = limits.within_segment
        yield from within_segments(fitted.segments, known, batch, watched, steady, alpha, min_shift)
        if not seasonal and thin.rose(limits.outside, alpha):
            pockets = tuple(fitted.pockets.gainers(fitted.replay_segments, self._segments))
            yield ThinPockets(None, round(thin.after * self.profile.rows), thin.after, thin.before, pockets)

    @cached_property
    def _segments(self) -> Ints:
        fitted = self.replay.fitted
        return fitted.segments.codes(fitted.distribution.columns(self.profile.sample))
