"""Forward tests, or prequential evaluation: fit shadows on the past, and score them on what came next."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ssa.arrays import Floats
from ssa.performance import metrics
from ssa.performance.refresh import MODEL, Forward
from ssa.performance.shadow import Labelled, Shadow
from ssa.policy import POLICY
from ssa.profiling.distribution import Task
from ssa.profiling.labelled import LabelledRows
from ssa.profiling.rows import Rows

MIN_BLOCKS = 2
"""The least that give a standard error."""


class PeriodTest(NamedTuple):
    """One period's forward test, with the records that it was scored on."""

    tests: Forward
    rows: Labelled
    forecasts: Sequence[Floats]
    """Each column's, for the sampled records."""

    def worth(self, column: int, threshold: Floats) -> float:
        """The net value for each record of acting on a shadow's forecasts, less that of the model's."""
        values = self.rows.net_values[self.rows.sampled]
        before, after = ((self.forecasts[j] >= threshold)[:, 0].astype(float) for j in (MODEL, column))
        return float(((after - before) * values).mean()) if len(values) else np.nan


@dataclass(frozen=True, eq=False)
class ForwardTester:
    """Runs forward tests for one baseline."""

    task: Task
    baseline: LabelledRows
    names: Sequence[str]
    """The inputs."""

    def test(self, earlier: Labelled, latest: Labelled) -> PeriodTest | None:
        """Score the latest period with shadows of the earlier ones.

        Those cannot know a change that is new in it. So it is also tested within itself, and that test stands
        if it shows a surer gain. None if the period is too small, or has lost a whole class.
        """
        if len(latest) < 2 * POLICY.blocks or self.lacks_a_class(latest):
            return None
        if not np.ptp(latest.times):  # it has no dates, or one that stands for all of it
            latest = replace(latest, times=np.arange(len(latest)))
        tests = list(self._within(latest))
        if 2 * len(earlier) >= len(latest):
            last = earlier.split(max(len(earlier) - len(latest), 0))[1]
            tests.insert(0, self._forward(latest, last, earlier))
        done = [test for test in tests if test]
        standing = [*done[:1], *(test for test in done[1:] if test.tests.surely_pays)]
        return max(standing, key=lambda test: test.tests.best.low, default=None)

    def lacks_a_class(self, rows: Labelled) -> bool:
        """Whether a classifier's outcomes never vary."""
        return self.task != "regression" and metrics.never_vary(self.expected(rows.forecasts), rows.outcomes)

    def expected(self, forecasts: Floats) -> Floats:
        """The outcomes that forecasts stand for. A score in points means what it did on the hold-out."""
        in_points = self.task == "binary" and not metrics.are_probabilities(
            self.baseline.validation.forecasts
        )
        return self._control.recalibration(forecasts) if in_points and self._control else forecasts

    @cached_property
    def usual_loss(self) -> float:
        """The model's mean loss on the hold-out."""
        rows = self.baseline.validation
        if rows.outcomes is None:
            return np.nan
        return float(metrics.losses(self.task, self.expected(rows.forecasts), rows.outcomes).mean())

    def _within(self, rows: Labelled) -> Iterator[PeriodTest | None]:
        """From the first half to the second, and so on within the second for as long as the loss jumps."""
        first, second = rows.halves()
        yield (test := self._forward(second, first, first))
        if test and self._jumps(first, second):
            yield from self._within(second)

    def _jumps(self, first: Labelled, second: Labelled) -> bool:
        before, after = (
            metrics.losses(self.task, self.expected(r.forecasts), r.outcomes) for r in (first, second)
        )
        error = np.sqrt(before.var() / len(before) + after.var() / len(after))
        return bool(
            after.mean() - before.mean() > max(POLICY.sure * error, POLICY.material_share * before.mean())
        )

    def _forward(self, tested: Labelled, last: Labelled, past: Labelled) -> PeriodTest | None:
        """Fit on the `last` records and on all the `past` ones. The columns are those of `refresh`."""
        # Trees would memorise subjects that are on both sides, so then each side gets half of the subjects.
        repeated = np.isin(tested.groups, past.groups).mean() > POLICY.small_share
        if repeated and len(np.unique(tested.groups)) >= POLICY.min_rows:
            last, past = (rows.where(rows.groups % 2 == 0) for rows in (last, past))
            tested = tested.where(tested.groups % 2 == 1)
        starts = tested.block_starts(POLICY.blocks)
        if min(len(last), len(tested)) < POLICY.blocks or len(starts) < MIN_BLOCKS:
            return None
        tested = tested.thinned(POLICY.shadow_rows)
        model = self.expected(tested.forecasts)
        loss = metrics.losses(self.task, model, tested.outcomes)
        unchanged = _Scored(model[tested.sampled], loss)

        recalibrated, boosted = self._score(self._control, tested) if self._control else (unchanged,) * 2
        most = len(self.baseline.validation)
        if self._training_control:
            _, rival = self._score(self._training_control, tested)
            if rival.losses.sum() < boosted.losses.sum():
                boosted, most = rival, len(self.baseline.training)
        # Where trees beat the model even with no drift, what they learn from more rows is no drift either.
        outclassed = boosted.losses.sum() < (1 - POLICY.refresh_gain) * recalibrated.losses.sum()
        most = most if outclassed else POLICY.shadow_rows
        alone = self._score(Shadow(self.task, last.thinned(most)), tested)
        pooled = (
            self._score(Shadow(self.task, past.thinned(most)), tested) if len(past) > len(last) else alone
        )
        columns = [unchanged, recalibrated, boosted, *alone, *pooled]

        mean = np.broadcast_to(last.outcomes.mean(0), model.shape)
        usual = self._control.recalibration(tested.forecasts) if self._control else model
        constant = metrics.losses(self.task, mean, tested.outcomes)
        implied = loss if self.task == "regression" else metrics.losses(self.task, model, usual)
        losses = np.column_stack([np.ones(len(tested)), *(c.losses for c in columns), constant, implied])
        forecasts = [column.forecasts for column in (unchanged, *columns)]
        return PeriodTest(Forward(np.add.reduceat(losses, starts)), tested, forecasts)

    def _score(self, shadow: Shadow, rows: Labelled) -> tuple["_Scored", "_Scored"]:
        """Its recalibration, and then its trees, whose gain on the sample is scaled up to all the records."""
        recalibrated, boosted = shadow.recalibration(rows.forecasts), shadow(rows)
        plain = metrics.losses(self.task, recalibrated, rows.outcomes)
        added = np.zeros(len(rows))
        added[rows.sampled] = (
            metrics.losses(self.task, boosted, rows.outcomes[rows.sampled]) - plain[rows.sampled]
        )
        scaled = plain + added * len(rows) / max(len(rows.sampled), 1)
        return _Scored(recalibrated[rows.sampled], plain), _Scored(boosted, scaled)

    @cached_property
    def _control(self) -> Shadow | None:
        return self._shadow_of(self.baseline.validation)

    @cached_property
    def _training_control(self) -> Shadow | None:
        """A simple model has memorised nothing, so training shows what a small hold-out cannot."""
        return self._shadow_of(self.baseline.training)

    def _shadow_of(self, rows: Rows) -> Shadow | None:
        if rows.outcomes is None:
            return None
        known = ~np.isnan(rows.outcomes[:, 0] + rows.forecasts[:, 0])
        labelled = Labelled.of(rows.forecasts, rows.outcomes, rows.frame[list(self.names)]).where(known)
        return Shadow(self.task, labelled) if len(labelled) >= POLICY.min_sample else None


class _Scored(NamedTuple):
    forecasts: Floats
    """For the sampled records."""
    losses: Floats
    """For every record."""
