"""What a refresh would gain, from the losses of forward tests.

A worse metric is not a worse model: a riskier mix raises the loss of a model that is still right. So shadows
are set against the model, or against the same shadows fitted on the baseline's rows where those do better,
since what another learner gains with no drift at all is no reason to refresh.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import special

from ssa.arrays import Floats
from ssa.performance import metrics
from ssa.policy import POLICY

# The columns of a forward test: its rows, and the summed losses of the model and of its rivals.
ROWS, MODEL = 0, 1
UNREFRESHED = [MODEL, 2, 3]
"""The model, and its recalibration and boosted shadow on the baseline's rows."""
RECALIBRATED, RETRAINED = [4, 6], [5, 7]
"""Fitted on the last period's worth of records alone, and on all the recent ones."""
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
    """The records are harder or easier to predict."""
    calibration: float
    """The level of the forecasts is off."""
    relationships: float
    """The inputs relate to the outcome in another way."""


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
    def surely_pays(self) -> bool:
        """Whether the best gain reaches the limit, and its whole interval is above zero."""
        return self.best.value >= self.least_gain and self.best.low > 0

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
        # Loss that the forecasts do not imply is not the mix's, even where no refresh would remove it.
        changed = max(best, self.unexplained.low * losses[MODEL])
        calibration = recalibration * (changed / best if self.best.value >= self.least_gain else 1)
        return Decomposition(losses[MODEL] - 1 - changed, calibration, changed - calibration)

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
