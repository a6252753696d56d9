"""Did a change come abruptly, as a feed fault does, or did it creep in over the recent batches?

Each batch leaves a few numbers for each variable that it does not find broken. A fault leaves none, so it is
compared with the batches before it for as long as it lasts.
"""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple, TypeAlias

import numpy as np

from ssa.arrays import Floats, Values
from ssa.drift.testing import DriftTest
from ssa.policy import POLICY
from ssa.profiling.distribution import Slice


class Symptoms(NamedTuple):
    """How far a variable is from the baseline. All but `shift` are named for the finding they lead to."""

    shift: float
    """The total variation distance beyond sampling; or if days differ, the excess over the allowance."""
    blanks: float
    vanished_blanks: float
    new_levels: float = 0
    spike: float = 0
    """The most that one value's share has gained."""
    range: float = 0
    """The absolute log of the ratio of the medians, if any value is out of range."""

    @classmethod
    def of(cls, test: DriftTest, sample: Values) -> "Symptoms":
        """A variable's, in one batch."""
        drift, grid = test.drift, test.drift.variable.grid
        if test.seasonal_ratio is None:
            shift = drift.shift - POLICY.sure / 2 / math.sqrt(drift.rows)
        else:
            shift = test.seasonal_ratio - 1
        blanks = drift.blanks.after - drift.blanks.before
        sizes = {"shift": shift, "blanks": blanks, "vanished_blanks": -blanks}
        if not grid.numeric:
            sizes["new_levels"] = drift.beyond.after - drift.beyond.before
        elif len(grid.values) >= POLICY.min_sample and len(present := _present(sample)):
            gain = (drift.cell_counts / drift.rows - grid.counts / drift.variable.rows)[:-1].max()
            if gain >= POLICY.small_share:  # a cell may hold many values
                gain = min(gain, np.unique(present, return_counts=True)[1].max() / len(sample))
            sizes["spike"] = gain
            if drift.beyond.count and grid.median > 0:
                ratio = np.median(present) / grid.median
                sizes["range"] = abs(math.log(max(ratio, POLICY.negligible_share)))
        return cls(**{name: round(max(float(size), 0), 4) for name, size in sizes.items()})


Place: TypeAlias = tuple[Slice | None, str]
"""A variable, in a slice or in the whole batch."""
Recent: TypeAlias = Mapping[Place, Sequence[Symptoms]]
"""The symptoms of the latest batches in which each variable was sound, oldest first."""


class Onset(NamedTuple):
    """One symptom in a batch, beside the recent batches."""

    symptom: str
    size: float
    recent: float | None
    """The size that two of them reached, since one alone may be the start of a fault. None with none."""

    @classmethod
    def of(cls, symptom: str, size: float, recent: Sequence[Symptoms]) -> "Onset":
        """`symptom` is a field of `Symptoms`."""
        largest = sorted(getattr(batch, symptom) for batch in recent)[-2:]
        return cls(symptom, size, min(largest, default=None))

    @property
    def abrupt(self) -> bool:
        """Whether most of it is new."""
        return self.recent is None or self.size > 2 * self.recent


def following(recent: Recent, sound: Mapping[Place, Symptoms]) -> Recent:
    """What the next batch is compared with."""
    latest = {place: [*recent.get(place, ()), now][-POLICY.min_days :] for place, now in sound.items()}
    return {**recent, **latest}


def _present(sample: Values) -> Floats:
    numbers = np.asarray(sample)
    return numbers[~np.isnan(numbers)]
