"""Step 4 of a verdict: what does each change cost the model?"""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ssa.arrays import Floats
from ssa.drift.findings import Mismatch, NewLevels
from ssa.drift.testing import DriftTest
from ssa.impact import agreement, corruption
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
    uncovered: bool = False
    """The cost is unknown because too few known rows are like the batch's."""
    exposed: bool = False
    """That holds for much of the batch, in an input that the model depends on."""


def assess(
    replay: ReplaySet, batch: Rows, tests: Sequence[DriftTest], diagnosis: Diagnosis
) -> dict[str, Impact]:
    """Each variable's impact, by its name."""
    forecast, causes = next(test for test in tests if test.name == FORECAST), diagnosis.causes
    assessor = _Assessor(replay, batch, forecast, diagnosis)
    changed = [test for test in tests if not test.is_forecast and causes[test.name].kind]
    harms = {test.name: assessor.of_input(test) for test in changed}
    total = assessor.of_all()
    if _ratio(total, forecast) < 1:  # values that are cheap if wrong may be costly if right
        alone = (harm for name, harm in harms.items() if causes[name].kind == "values")
        total = next((harm for harm in alone if _ratio(harm, forecast) >= 1), total)

    # A replay can show that unknown rows or an unpriced fault are costly, but never that they are cheap.
    cheap = [test for test in changed if _ratio(harms[test.name], test) < 1]
    uncovered = {test.name for test in cheap if assessor.is_uncovered(test, harms[test.name])}
    exposed = {test.name for test in cheap if test.name in uncovered and assessor.is_exposed(test)}
    harms |= dict.fromkeys(uncovered)
    if not all(harms.values()) and _ratio(total, forecast) < 1:
        total = None
    if (uncovered or diagnosis.reweighted) and not total and not assessor.unexplained:
        uncovered |= {test.name for test in tests if test.is_forecast}
    harms |= {test.name: total for test in tests if test.is_forecast}
    ratios = {test.name: _ratio(harms.get(test.name), test) for test in tests}

    of_inputs = None if causes[FORECAST].blatant else total  # a broken log's harm is no input's
    leader = max(changed, key=lambda test: ratios[test.name], default=None)
    leads = leader is not None and ratios[leader.name] < 1 <= _ratio(of_inputs, leader)
    material = _ratio(of_inputs, forecast) >= 1

    def impact(test: DriftTest) -> Impact:
        name = test.name
        flags = material, leads and test is leader, name in uncovered, name in exposed
        return Impact(harms.get(name), ratios[name], *flags)

    return {test.name: impact(test) for test in tests}


def _ratio(harm: Harm | None, test: DriftTest) -> float:
    """Slices share `alpha`. The largest of their errors is about the root of twice the log of their count."""
    slices = test.limits.alpha / test.alpha if test.alpha else 1
    return harm.ratio(test.limits, max(math.sqrt(2 * math.log(slices)), 1)) if harm else 0


@dataclass(frozen=True, eq=False)
class _Assessor:
    replay: ReplaySet
    batch: Rows
    forecast: DriftTest
    diagnosis: Diagnosis

    def of_input(self, test: DriftTest) -> Harm | None:
        """Damage is replayed through the model. A population is replayed by reweighting on this input."""
        name = test.name
        if (damaged := self.diagnosis.damaged_forecasts.get(name)) is None:
            return None if self._lacks_overlap else self._of_reweighting(test)
        cause = self.diagnosis.causes[name]
        harm = self._of_damage(damaged, [name])
        if _ratio(harm, test) >= 1:
            return harm
        # Values that show no fault may be right after all, and the model wrong on such rows.
        if harm.presumed and _ratio(as_population := self._of_reweighting(test), test) >= 1:
            return as_population
        return None if cause.blatant and self._contradicts_replay(damaged) else harm

    def _of_damage(self, damaged: Floats, names: Collection[str]) -> Harm:
        """Harm must outweigh its own error if nothing else shows damage, or a slice's few rows measure it."""
        diagnosis = self.diagnosis
        faulty = all(diagnosis.causes[name].fault for name in names)
        shown = all(diagnosis.causes[name].fault or name in diagnosis.misfits for name in names)
        with_error = not shown or self.replay.fitted.whole is not None
        harm = self.replay.harm_of_damage(damaged, diagnosis.weights, with_error=with_error)
        return replace(harm, presumed=not faulty)

    def _of_reweighting(self, test: DriftTest) -> Harm | None:
        replay, variable = self.replay, test.drift.variable.recut(POLICY.coarse_bins)
        known, batch = (variable.locate(rows.columns[test.name]) for rows in (replay.rows, self.batch))
        weights = rake(replay.weights, known, batch)
        return None if replay.rests_on_few(weights) else replay.harm_of_population(weights)

    def is_uncovered(self, test: DriftTest, harm: Harm | None) -> bool:
        """Whether its values may be right, and no known rows stand for them."""
        cause = self.diagnosis.causes[test.name]
        if cause.fault and not isinstance(cause.fault, NewLevels):
            return False
        thin = test.drifted and test.drift.barely_covered.rose(POLICY.material_share, test.level)
        return test.outside or thin or (cause.kind == "population" and not harm)

    def is_exposed(self, test: DriftTest) -> bool:
        """Whether it would be material if the model could make nothing of the input in the uncovered rows."""
        replay, thin, kind = self.replay, test.drift.barely_covered, self.diagnosis.causes[test.name].kind
        share = thin.after - thin.before
        if kind != "population" or test.natural or not test.large or share < POLICY.large_share:
            return False
        column = replay.rows.columns[test.name]
        shuffled = replay.rescored({test.name: column[np.random.default_rng(0).permutation(len(column))]})
        harm = replay.harm_of_damage(shuffled, np.ones(len(column)), with_error=True)
        return share * _ratio(harm, test) >= 1

    @cached_property
    def unexplained(self) -> bool:
        """Whether the forecast drifted, and the inputs' changes account for less than half of that."""
        forecast, weights, damaged = self.forecast, self.diagnosis.weights, self._all_damaged
        if not forecast.drifted or self._lacks_overlap or self.replay.fitted.distribution.classes:
            return False
        if damaged is not None and self.replay.sways(damaged, forecast.limits):
            return False
        left = self._distance(self.replay.rows.forecasts, weights)
        return 2 * left >= self._distance(self.replay.rows.forecasts, self.replay.weights)

    def of_all(self) -> Harm | None:
        replay, weights, distribution = self.replay, self.diagnosis.weights, self.replay.fitted.distribution
        cause = self.diagnosis.causes[FORECAST]
        if isinstance(cause.fault, Mismatch):
            known, batch = replay.rows.forecasts[:, 0], self.batch.forecasts[:, 0]
            return replay.harm_of_forecasts(agreement.mismatched(known, batch, cause.fault)[:, None], weights)
        if cause.blatant:
            return self._of_logged(replay.weights)
        if self._lacks_overlap:
            return None
        harms = []
        if self._all_damaged is not None:
            harms.append(self._of_damage(self._all_damaged, self.diagnosis.damage))
        if self.diagnosis.reweighted and not replay.rests_on_few(weights):
            harms.append(self._of_population())
        elif self.diagnosis.reweighted and not harms:
            return None
        moved = self.forecast.significant or self.forecast.outside or cause.fault
        if moved and not harms and distribution.logged and not distribution.classes:
            harms.append(self._of_logged(weights))  # no input moved, so the logged forecasts themselves did
        total = max(harms, key=lambda harm: max(_ratio(harm, self.forecast), 0), default=None)
        return None if _ratio(total, self.forecast) < 1 and self.unexplained else total

    def _of_population(self) -> Harm:
        replay, weights, distribution = self.replay, self.diagnosis.weights, self.replay.fitted.distribution
        if not self.diagnosis.damage and distribution.held_out:
            # The forecast sums up all the inputs, so raking on it corrects what raking on each missed.
            known, batch = (distribution.columns(rows)[FORECAST] for rows in (replay.rows, self.batch))
            weights = rake(weights, *map(distribution.forecasts[0].locate, (known, batch)))
        return replay.harm_of_population(weights)

    def _of_logged(self, weights: Floats) -> Harm:
        known = self.replay.rows.forecasts
        moved = np.asarray(corrupted(self.replay, known[:, 0], self.batch.forecasts[:, 0], weights))
        return self.replay.harm_of_forecasts(np.nan_to_num(moved, nan=known.mean())[:, None], weights)

    def _contradicts_replay(self, damaged: Floats) -> bool:
        """Whether a column sways the forecasts, and the batch's are far from the replayed ones."""
        limits = self.forecast.limits
        if self._all_damaged is None or not self.forecast.drifted or not self.replay.sways(damaged, limits):
            return False
        return self._distance(self._all_damaged, self.diagnosis.weights) >= limits.ks_critical

    def _distance(self, replayed: Floats, weights: Floats) -> float:
        """The KS distance from the batch's forecasts."""
        batch = self.batch.forecasts[:, 0]
        return corruption.weighted_ks(replayed[:, 0], weights, np.sort(batch[~np.isnan(batch)]))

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
