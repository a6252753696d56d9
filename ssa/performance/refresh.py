"""What a refresh would gain, by prequential evaluation: fit on the past, and test on what came next.

A worse metric is not a worse model: a riskier mix raises the loss of a model that is still right. So each
period is a forward test. Shadows are fitted on the records up to its middle, and scored on the rest of it.
They are set against the model, or against the same shadows fitted on the hold-out where those do better,
since what another learner gains with no drift at all is no reason to refresh.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import special

from ssa.arrays import Floats
from ssa.performance import metrics
from ssa.performance.shadow import Labelled, Shadow
from ssa.policy import POLICY
from ssa.profiling.distribution import Task
from ssa.profiling.rows import Rows

# The columns of a forward test: its rows, and the summed losses of the model and of its rivals.
ROWS, MODEL = 0, 1
UNREFRESHED = [MODEL, 2, 3]
"""The model, and its recalibration and boosted shadow on the hold-out."""
RECALIBRATED, RETRAINED = [4, 6], [5, 7]
"""Fitted on the latest period alone, and on the recent ones."""
CONSTANT = 8
"""The mean outcome, which ranks nothing."""
IMPLIED = 9
"""The loss that the model would have if outcomes followed its forecasts as they did on the hold-out."""
COLUMNS = 10


class Gain(NamedTuple):
    """The share of the loss that a refresh would remove, with its 95% interval."""

    value: float
    low: float
    high: float
    error: float


class Decomposition(NamedTuple):
    """The change in loss since the hold-out, as shares of the hold-out's. The three parts add up to it."""

    mix: float
    """What no refresh would remove: the records are harder or easier to predict."""
    calibration: float
    """What recalibrating would remove."""
    relationships: float
    """What only retraining would remove."""


@dataclass(frozen=True, eq=False)
class Forward:
    """The forward tests of one or more periods."""

    blocks: Floats
    """A row for each block of consecutive records. Blocks count as independent, and records do not."""
    margin: float = 1
    """How many times the usual evidence is needed."""

    @property
    def least_gain(self) -> float:
        return self.margin * POLICY.refresh_gain

    @cached_property
    def recalibration(self) -> Gain:
        """Against the model, or its recalibration on the hold-out."""
        return self._gain(self.best_recalibration, UNREFRESHED[:2])

    @cached_property
    def best(self) -> Gain:
        """That of recalibrating or of retraining, whichever is more.

        The hold-out shows only part of what trees gain with no drift, so a share of that is discounted again.
        """
        simple, boosted = self.blocks[:, self._best(UNREFRESHED[:2])], self.blocks[:, self._best(UNREFRESHED)]
        discount = POLICY.large_share * self.margin * (simple - boosted)
        return max(self.recalibration, self._gain(self.best_retraining, UNREFRESHED, discount))

    @property
    def ranks(self) -> bool:
        """Whether the recalibrated forecasts still do better than a constant."""
        gain = self._gain(self.best_recalibration, [CONSTANT])
        return gain.value > gain.error

    @property
    def unexplained(self) -> Gain:
        """The share of the model's loss that the mix of records does not account for."""
        return self._gain(IMPLIED, [MODEL])

    @property
    def beyond_recalibration(self) -> float:
        """The share of a recalibrated model's loss that retraining would still remove."""
        return (self.best.value - self.recalibration.value) / max(1 - self.recalibration.value, 1e-12)

    @property
    def best_recalibration(self) -> int:
        """The column of the better recalibration."""
        return self._best(RECALIBRATED)

    @property
    def best_retraining(self) -> int:
        """The column of the better boosted shadow."""
        return self._best(RETRAINED)

    @property
    def records(self) -> int:
        return int(self.blocks[:, ROWS].sum())

    def decompose(self, usual_loss: float) -> Decomposition:
        """`usual_loss` is the model's mean loss on the hold-out."""
        losses = self.blocks.sum(0) / self.records / max(usual_loss, 1e-12)
        before = losses[UNREFRESHED[:2]].min()
        recalibration, best = (max(gain.value, 0) * before for gain in (self.recalibration, self.best))
        return Decomposition(losses[MODEL] - 1 - best, recalibration, best - recalibration)

    def _best(self, columns: list[int]) -> int:
        return columns[int(self.blocks[:, columns].sum(0).argmin())]

    def _gain(self, column: int, rivals: list[int], discount: Floats | float = 0) -> Gain:
        """A ratio estimate, with a cluster-robust standard error and Student's t."""
        before = self.blocks[:, self._best(rivals)]
        saved, total = before - self.blocks[:, column] - discount, before.sum() + 1e-12
        value = saved.sum() / total
        error = np.sqrt(len(saved)) * np.std(saved - value * before, ddof=1) / total
        margin = special.stdtrit(len(saved) - 1, metrics.TAILS[1]) * error
        return Gain(
            *(round(float(share), 6) for share in (value, value - margin, min(value + margin, 1), error))
        )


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
    validation: Rows
    names: Sequence[str]
    """The inputs."""

    def test(self, earlier: Sequence[Labelled], latest: Labelled, blocks: int) -> PeriodTest | None:
        """None if the period is too small, or has lost a whole class, as when its outcomes are broken.

        Shadows cannot learn a change that begins in the records that they are scored on. So if the loss jumps
        there, those records get a forward test of their own, which stands if it shows a sure gain.
        """
        if len(latest) < 2 * POLICY.blocks or self.lacks_a_class(latest):
            return None
        first, second = latest.halves()
        whole = self._split_test(earlier, first, second, blocks)
        if whole and whole.tests.best.low < POLICY.refresh_gain and self._jumps(first, second):
            late = self.test([*earlier, first], second, POLICY.blocks)
            return late if late and late.tests.best.low > POLICY.refresh_gain else whole
        return whole

    def lacks_a_class(self, rows: Labelled) -> bool:
        """Whether a binary outcome never varies, though the forecasts expect plenty of each."""
        if self.task != "binary" or not len(rows) or np.ptp(rows.outcomes):
            return False
        return bool(np.abs(self.expected(rows.forecasts) - rows.outcomes).sum() > 2 * POLICY.min_cell_rows)

    def _jumps(self, first: Labelled, second: Labelled) -> bool:
        before, after = (
            metrics.losses(self.task, self.expected(r.forecasts), r.outcomes) for r in (first, second)
        )
        error = np.sqrt(before.var() / len(before) + after.var() / len(after))
        return bool(
            after.mean() - before.mean() > max(POLICY.sure * error, POLICY.material_share * before.mean())
        )

    def _split_test(
        self, earlier: Sequence[Labelled], first: Labelled, second: Labelled, blocks: int
    ) -> PeriodTest | None:
        past = Labelled.joined([*earlier, first])
        # Trees would memorise subjects that are on both sides, so then each side gets half of the subjects.
        repeated = np.isin(second.groups, past.groups).mean() > POLICY.small_share
        if repeated and len(np.unique(second.groups)) >= POLICY.min_rows:
            first, past = (rows.where(rows.groups % 2 == 0) for rows in (first, past))
            second = second.where(second.groups % 2 == 1)
        if min(len(first), len(second)) < POLICY.blocks:
            return None
        second = second.thinned(POLICY.shadow_rows)
        model = self.expected(second.forecasts)
        losses = [np.ones(len(second)), metrics.losses(self.task, model, second.outcomes)]
        forecasts = [model[second.sampled]] * 2

        def score(shadow: Shadow | None) -> None:
            recalibrated = shadow.recalibration(second.forecasts) if shadow else model
            boosted = shadow(second) if shadow else model[second.sampled]
            losses.extend(self._losses(second, recalibrated, boosted))
            forecasts.extend([recalibrated[second.sampled], boosted])

        score(self._control)
        # Where trees beat the model even on the hold-out, what they learn from more rows is no drift.
        outclassed = losses[-1].sum() < (1 - POLICY.refresh_gain) * losses[-2].sum()
        most = len(self.validation) if outclassed else POLICY.shadow_rows
        score(alone := Shadow(self.task, first.thinned(most)))
        score(Shadow(self.task, past.thinned(most)) if earlier else alone)
        constant = np.broadcast_to(first.outcomes.mean(0), model.shape)
        losses.append(metrics.losses(self.task, constant, second.outcomes))
        implied = self._control.recalibration(second.forecasts) if self._control else model
        losses.append(
            losses[MODEL] if self.task == "regression" else metrics.losses(self.task, model, implied)
        )
        starts = np.linspace(0, len(second), blocks, endpoint=False).astype(int)
        return PeriodTest(Forward(np.add.reduceat(np.column_stack(losses), starts)), second, forecasts)

    def expected(self, forecasts: Floats) -> Floats:
        """The outcomes that forecasts stand for. A score in points means what it did on the hold-out."""
        in_points = self.task == "binary" and not metrics.are_probabilities(self.validation.forecasts)
        return self._control.recalibration(forecasts) if in_points and self._control else forecasts

    @cached_property
    def usual_loss(self) -> float:
        """The model's mean loss on the hold-out."""
        if self.validation.outcomes is None:
            return np.nan
        expected = self.expected(self.validation.forecasts)
        return float(metrics.losses(self.task, expected, self.validation.outcomes).mean())

    def _losses(self, rows: Labelled, recalibrated: Floats, boosted: Floats) -> list[Floats]:
        """Each record's loss under both. What boosting adds on the sample is scaled up to all the records."""
        plain = metrics.losses(self.task, recalibrated, rows.outcomes)
        added = np.zeros(len(rows))
        added[rows.sampled] = (
            metrics.losses(self.task, boosted, rows.outcomes[rows.sampled]) - plain[rows.sampled]
        )
        return [plain, plain + added * len(rows) / max(len(rows.sampled), 1)]

    @cached_property
    def _control(self) -> Shadow | None:
        rows = self.validation
        if rows.outcomes is None:
            return None
        return Shadow(self.task, Labelled.of(rows.forecasts, rows.outcomes, rows.frame[list(self.names)]))
