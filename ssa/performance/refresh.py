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

# The columns of a forward test: its rows, and the summed losses of the model and of three pairs of shadows.
ROWS, MODEL = 0, 1
UNREFRESHED = [MODEL, 2, 3]
"""The model, and its recalibration and boosted shadow on the hold-out."""
RECALIBRATED, RETRAINED = [4, 6], [5, 7]
"""Fitted on the latest period alone, and on the recent ones."""
COLUMNS = 8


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

    @cached_property
    def recalibration(self) -> Gain:
        """Against the model, or its recalibration on the hold-out."""
        return self._gain(self.best_recalibration, UNREFRESHED[:2])

    @cached_property
    def best(self) -> Gain:
        """That of recalibrating or of retraining, whichever is more."""
        return max(self.recalibration, self._gain(self.best_retraining, UNREFRESHED))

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

    def _gain(self, column: int, rivals: list[int]) -> Gain:
        """A ratio estimate, with a cluster-robust standard error and Student's t."""
        before = self.blocks[:, self._best(rivals)]
        saved, total = before - self.blocks[:, column], before.sum() + 1e-12
        value = saved.sum() / total
        error = np.sqrt(len(saved)) * np.std(saved - value * before, ddof=1) / total
        margin = special.stdtrit(len(saved) - 1, metrics.TAILS[1]) * error
        return Gain(
            *(round(float(share), 6) for share in (value, value - margin, min(value + margin, 1), error))
        )


@dataclass(frozen=True, eq=False)
class ForwardTester:
    """Runs forward tests for one baseline."""

    task: Task
    validation: Rows
    names: Sequence[str]
    """The inputs."""

    def test(
        self, earlier: Sequence[Labelled], latest: Labelled, blocks: int
    ) -> tuple[Forward, list[Floats]]:
        """Also gives each column's forecasts for the sampled records of the second half."""
        first, second = latest[: len(latest) // 2], latest[len(latest) // 2 :].thinned(POLICY.shadow_rows)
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
        score(Shadow(self.task, Labelled.joined([*earlier, first]).thinned(most)) if earlier else alone)
        starts = np.linspace(0, len(second), blocks, endpoint=False).astype(int)
        return Forward(np.add.reduceat(np.column_stack(losses), starts)), forecasts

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
        inputs = rows.frame[list(self.names)]
        return Shadow(self.task, Labelled(rows.forecasts, rows.outcomes, np.arange(len(rows)), inputs))
