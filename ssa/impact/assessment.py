"""Step 4 of a verdict: what does each change cost the model?"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ssa.arrays import Floats
from ssa.drift.testing import DriftTest
from ssa.impact import corruption
from ssa.impact.replay import Harm, ReplaySet
from ssa.impact.reweighting import rake
from ssa.impact.root_cause import Diagnosis, corrupted
from ssa.policy import POLICY
from ssa.profiling.distribution import FORECAST
from ssa.profiling.rows import Rows


@dataclass(frozen=True)
class Impact:
    """One variable's cost. The forecast's is that of all the changes together."""

    harm: Harm | None = None
    """None if the variable did not change, or if the cost is unknown."""
    ratio: float = 0
    """The harm over the size that is material."""
    material_in_total: bool = False
    """Whether all the inputs' changes together are material."""
    leads_total: bool = False
    """No input is material alone, their total is, and this one gives most of it."""


def assess(
    replay: ReplaySet, batch: Rows, tests: Sequence[DriftTest], diagnosis: Diagnosis
) -> dict[str, Impact]:
    """Each variable's impact, by its name."""
    forecast, causes = next(test for test in tests if test.name == FORECAST), diagnosis.causes
    assessor = _Assessor(replay, batch, forecast, diagnosis)
    changed = [test for test in tests if not test.is_forecast and causes[test.name].kind]
    harms = {test.name: assessor.of_input(test) for test in changed}
    total = assessor.of_all()
    unpriced = any(causes[name].blatant and not harm for name, harm in harms.items())
    if unpriced and _ratio(total, forecast) < 1:
        total = None
    harms |= {test.name: total for test in tests if test.is_forecast}
    ratios = {test.name: _ratio(harms.get(test.name), test) for test in tests}

    of_inputs = None if causes[FORECAST].blatant else total  # a broken log's harm is no input's
    leader = max(changed, key=lambda test: ratios[test.name], default=None)
    leads = leader is not None and ratios[leader.name] < 1 <= _ratio(of_inputs, leader)
    material = _ratio(of_inputs, forecast) >= 1
    return {t.name: Impact(harms.get(t.name), ratios[t.name], material, leads and t is leader) for t in tests}


def _ratio(harm: Harm | None, test: DriftTest) -> float:
    return harm.ratio(test.limits) if harm else 0


@dataclass(frozen=True, eq=False)
class _Assessor:
    replay: ReplaySet
    batch: Rows
    forecast: DriftTest
    diagnosis: Diagnosis

    def of_input(self, test: DriftTest) -> Harm | None:
        """Damage is replayed through the model. A population is replayed by reweighting on this input."""
        replay, name = self.replay, test.name
        if (damaged := self.diagnosis.damaged_forecasts.get(name)) is not None:
            harm = replay.harm_of_damage(damaged, self.diagnosis.weights)
            cheap = self.diagnosis.causes[name].blatant and harm.ratio(test.limits) < 1
            return None if cheap and self._contradicts_replay(damaged) else harm
        if test.outside or self._lacks_overlap:
            return None  # no known rows stand for these
        variable = test.drift.variable.recut(POLICY.coarse_bins)
        known, batch = (variable.locate(rows.columns[name]) for rows in (replay.rows, self.batch))
        return replay.harm_of_population(rake(replay.weights, known, batch))

    def of_all(self) -> Harm | None:
        replay, weights, distribution = self.replay, self.diagnosis.weights, self.replay.fitted.distribution
        cause = self.diagnosis.causes[FORECAST]
        if cause.blatant:
            return self._of_logged(replay.weights)
        if self._lacks_overlap:
            return None
        if self.diagnosis.reweighted:
            if not self.diagnosis.damage and distribution.held_out:
                # The forecast sums up all the inputs, so raking on it corrects what raking on each missed.
                known, batch = (distribution.columns(rows)[FORECAST] for rows in (replay.rows, self.batch))
                weights = rake(weights, *map(distribution.forecasts[0].locate, (known, batch)))
            return replay.harm_of_population(weights, self._all_damaged)
        if self._all_damaged is not None:
            return replay.harm_of_damage(self._all_damaged, weights)
        if not (self.forecast.significant or self.forecast.outside or cause.fault):
            return None
        if distribution.logged and not distribution.classes:
            return self._of_logged(weights)  # no input moved, so the logged forecasts themselves did
        return replay.harm_of_forecasts(replay.rows.forecasts, weights)

    def _of_logged(self, weights: Floats) -> Harm:
        known = self.replay.rows.forecasts
        moved = np.asarray(corrupted(self.replay, known[:, 0], self.batch.forecasts[:, 0], weights))
        return self.replay.harm_of_forecasts(np.nan_to_num(moved, nan=known.mean())[:, None], weights)

    def _contradicts_replay(self, damaged: Floats) -> bool:
        """Whether a column sways the forecasts, and the batch's are far from the replayed ones."""
        limits, batch = self.forecast.limits, self.batch.forecasts[:, 0]
        if self._all_damaged is None or not self.forecast.drifted or not self.replay.sways(damaged, limits):
            return False
        scored = np.sort(batch[~np.isnan(batch)])
        distance = corruption.weighted_ks(self._all_damaged[:, 0], self.diagnosis.weights, scored)
        return distance >= limits.ks_critical

    @cached_property
    def _lacks_overlap(self) -> bool:
        """Whether the population is so new that reweighting leaves only a handful of effective rows."""
        before, after = map(self.replay.effective_size, [self.replay.weights, self.diagnosis.weights])
        return after < min(POLICY.min_sample, POLICY.material_share * before)

    @cached_property
    def _all_damaged(self) -> Floats | None:
        if len(self.diagnosis.damage) > 1:
            return self.replay.rescored(self.diagnosis.damage)
        return next(iter(self.diagnosis.damaged_forecasts.values()), None)
