"""Segmented Sensitivity Analysis: change one input at a time, and see how each forecast moves.

A record's *effect* for an input is its forecast minus the mean of its forecasts over the input's segments:
the forecast's distance from the mean of its individual conditional expectation (ICE) curve. Its *nudge* is
a one-at-a-time finite difference. Results are arrays of (records, variables, outputs).
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ssa.arrays import Array, Floats, Ints, Score, columns_of
from ssa.errors import ModelError
from ssa.explain import rescoring
from ssa.profiling.bins import Variable


@dataclass(frozen=True, eq=False)
class Probes:
    """The typical value of each segment of some variables, in order."""

    variants: list[rescoring.Variant]
    owners: Ints
    """Each probe's variable."""
    shares: Floats

    @classmethod
    def of(cls, variables: Sequence[Variable]) -> "Probes":
        """A probe for each segment that training had rows in."""
        segments = [(j, v, i) for j, v in enumerate(variables) for i in np.flatnonzero(v.shares)]
        variants: list[Mapping[str, Any]] = [{v.name: v.bins[i].typical} for _, v, i in segments]
        shares = np.array([variable.shares[i] for _, variable, i in segments])
        return cls(variants, np.array([j for j, _, _ in segments]), shares)

    def needed(self, frame: pd.DataFrame) -> Array:
        """As (records, probes). A record that already holds the typical value needs no call."""
        columns = columns_of(frame)
        differs = [
            ~pd.isna(columns[name]) if value is None else np.asarray(columns[name] != value, bool)
            for variant in self.variants
            for name, value in variant.items()
        ]
        return np.column_stack(differs)

    def departures(
        self, score: Score, frame: pd.DataFrame, forecasts: Floats, wanted: Array | None = None
    ) -> Floats:
        """Each forecast minus that with each typical value; 0 where it is not wanted."""
        wanted = self.needed(frame) if wanted is None else wanted
        return rescoring.departures(score, frame, forecasts, self.variants, wanted)

    def largest(self, share: float) -> Array:
        """Which probes are of the largest segments, that together hold this share of their variable."""
        order = np.lexsort([-self.shares, self.owners])
        before = np.empty(len(order))
        before[order] = self.shares[order].cumsum() - self.shares[order] - self.owners[order]
        return np.asarray(before < share)

    def effects(self, departures: Floats) -> Floats:
        """A forecast minus the share-weighted mean of its forecasts over a variable's segments."""
        starts = np.flatnonzero(np.diff(self.owners, prepend=-1))
        effects: Floats = np.add.reduceat(departures * self.shares[:, None], starts, axis=1)
        return effects


def nudges(
    score: Score,
    frame: pd.DataFrame,
    forecasts: Floats,
    variables: Sequence[Variable],
    step: float,
    *,
    fixed: Collection[str] = (),
) -> Floats:
    """The change in each forecast when a number is multiplied by 1 + step. Labels and blanks cannot move."""
    changes = np.zeros((len(frame), len(variables), forecasts.shape[1]))
    columns = columns_of(frame)
    numeric = [(j, v.name) for j, v in enumerate(variables) if v.grid.numeric and v.name not in fixed]
    numbers = {j: np.asarray(columns[name]) for j, name in numeric}
    # Nudged integers reach the model as floats, which it may misread, so they share no call with others.
    whole = {j for j, values in numbers.items() if not (np.floor(values) < values).any()}
    groups = [[j for j in numbers if j not in whole], *([j] for j in whole)]
    for group in filter(None, groups):
        variants = [{variables[j].name: numbers[j] * (1 + step)} for j in group]
        movable = np.column_stack([np.isfinite(numbers[j]) & (numbers[j] != 0) for j in group])
        try:
            changes[:, group] = 0 - rescoring.departures(score, frame, forecasts, variants, movable)
        except ModelError:  # the model takes only values that it knows, such as codes
            changes[:, group] = np.nan
            groups += [[j] for j in group if len(group) > 1]
    return changes


def magnitude(changes: Floats) -> Floats:
    """The absolute change over the last axis. With many classes, the probability that changed class."""
    moved: Floats = np.abs(changes).sum(-1) / min(changes.shape[-1], 2)
    return moved


def of_output(changes: Floats, outputs: Ints) -> Floats:
    """The changes in one output for each record, as (records, variables)."""
    return changes[np.arange(len(changes)), :, outputs]
