"""The known rows as every investigation starts from them. What no batch has a say in is worked out once."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property

import numpy as np

from ssa.arrays import Floats, Ints, Score
from ssa.drift.multivariate import Side
from ssa.impact.replay import Replay
from ssa.impact.root_cause import Diagnosis, effective_rows
from ssa.profiling.reference import Reference

LEAST_TRIAL_ROWS = 50


@dataclass(frozen=True, eq=False)
class Trial:
    reference: Reference
    score: Score
    days: Collection[date] = ()
    """The days that the rows should be like."""

    def on(self, days: Collection[date]) -> "Trial":
        return replace(self, days=days) if days and self.reference.periods else self

    @cached_property
    def weights(self) -> Floats:
        """Rows of comparable days count fully, and the rest hardly, if there are enough."""
        periods, known = self.reference.periods, self.reference.replayed
        if periods and known.days is not None and self.days:
            alike = periods.comparable(known.days, self.days)
            if alike.sum() * self.reference.distinct >= LEAST_TRIAL_ROWS:
                return np.where(alike, 1, 0.001)
        return np.ones(len(known))

    @cached_property
    def start(self) -> Diagnosis:
        return Diagnosis(self.weights, self.reference.replayed_codes, self.reference.replayed_fits)

    @cached_property
    def replay(self) -> Replay:
        reference = self.reference
        return Replay(reference.task, reference.replayed, self.weights, reference.distinct, self.score)

    @cached_property
    def unedited(self) -> Side:
        return self.side(self.weights)

    def side(self, weights: Floats) -> Side:
        return Side(self.pairs(self.reference.replayed_segments, weights), self.worth(weights))

    def pairs(self, segments: Ints, weights: Floats | None = None) -> Floats:
        return self.reference.segmented.pairs(segments, weights, leading=len(self.reference.watched))

    def worth(self, weights: Floats) -> float:
        """How many independent rows the known ones amount to."""
        return max(self.reference.distinct * effective_rows(weights), 1)
