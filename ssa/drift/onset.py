"""Did a change come abruptly, as a feed fault does, or did it creep in over the recent batches?

A change is abrupt if it is over twice what the recent batches showed. The jump with which a fault began is
left out of their sizes for as long as it lasts, so it never becomes normal.
"""

import math
from collections.abc import Mapping, Sequence
from itertools import count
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
            shift = drift.shift - 1 / math.sqrt(drift.rows)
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
        return cls(**{name: round(max(0.0, float(size)), 4) for name, size in sizes.items()})


class Trace(NamedTuple):
    """What a batch leaves of one variable, for later batches to be compared with."""

    sizes: Symptoms
    suspect: bool
    """It looked broken."""
    jumps: Symptoms = Symptoms(0, 0, 0)
    """The part of each size that came at once, in this batch or an earlier one, and looked like damage."""

    def after(self, recent: Sequence["Trace"]) -> "Trace":
        """With its jumps. One may be spread over two batches. What is left of it stays until it is small."""

        def jump(j: int, size: float) -> float:
            usual, before = _reached(recent, j) or 0, min((t.sizes[j] for t in recent[-2:]), default=0)
            began = self.suspect and size > 2 * max(usual, before) and size - usual >= POLICY.small_share
            if began:
                return size - usual
            lasts = recent and size >= POLICY.small_share
            return min(recent[-1].jumps[j], size) if lasts else 0

        return self._replace(jumps=Symptoms(*map(jump, count(), self.sizes)))


Place: TypeAlias = tuple[Slice | None, str]
"""A variable, in a slice or in the whole batch."""
Recent: TypeAlias = Mapping[Place, Sequence[Trace]]
"""The latest batches' traces, oldest first."""


class Onset(NamedTuple):
    """One symptom in a batch, beside the recent batches."""

    symptom: str
    size: float
    recent: float | None

    @classmethod
    def of(cls, symptom: str, size: float, recent: Sequence[Trace]) -> "Onset":
        """`symptom` is a field of `Symptoms`."""
        return cls(symptom, size, _reached(recent, Symptoms._fields.index(symptom)))

    @property
    def abrupt(self) -> bool:
        """Whether most of it is new."""
        return self.recent is None or self.size > 2 * self.recent


def following(recent: Recent, traces: Mapping[Place, Trace]) -> Recent:
    """What the batch after this one is compared with."""
    latest = dict(recent)
    for place, trace in traces.items():
        earlier = recent.get(place, ())
        latest[place] = [*earlier, trace.after(earlier)][-POLICY.min_days :]
    return latest


def _reached(recent: Sequence[Trace], j: int) -> float | None:
    """The second largest size of a symptom, less its jumps. The largest may be the start of a fault."""
    sizes = sorted(round(max(each.sizes[j] - each.jumps[j], 0), 4) for each in recent)
    return min(sizes[-2:], default=None)


def _present(sample: Values) -> Floats:
    numbers = np.asarray(sample)
    return np.asarray(numbers[~np.isnan(numbers)], float)
