"""How the inputs go together, from the pairwise tables of their bins in training."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from ssa.core.arrays import Array, Floats, Ints, values_of
from ssa.core.bins import Variable

MOST_RELATED = 40
BINS = 10
RIDGE = 0.05
RARE = 0.002  # the variance granted to a bin that training left empty
FLOOR = 0.05  # of a bin's share: no value is ever wholly impossible


@dataclass(frozen=True, eq=False)
class Binning:
    """Several variables' bins, numbered in one sequence."""

    variables: Sequence[Variable]

    @cached_property
    def offsets(self) -> Ints:
        return np.cumsum([0, *(len(variable.bins) for variable in self.variables)])

    @property
    def size(self) -> int:
        return int(self.offsets[-1])

    def span(self, j: int) -> slice:
        return slice(self.offsets[j], self.offsets[j + 1])

    def codes(self, frame: pd.DataFrame) -> Ints:
        """As (rows, variables)."""
        found = [variable.locate(values_of(frame[variable.name])) for variable in self.variables]
        codes: Ints = np.column_stack(found) + self.offsets[:-1]
        return codes

    def indicators(self, codes: Ints) -> Array:
        """As (rows, bins), with a 1 in each variable's bin."""
        found = np.zeros((len(codes), self.size), np.float32)
        found[np.arange(len(codes))[:, None], codes] = 1
        return found

    def shares(self, codes: Ints, weights: Floats | None = None) -> Floats:
        spread = None if weights is None else np.repeat(weights, codes.shape[1])
        return np.bincount(codes.ravel(), spread, self.size) / (
            len(codes) if weights is None else weights.sum()
        )

    def pairs(self, codes: Ints, weights: Floats | None = None) -> Floats:
        """The share of rows in each pair of bins."""
        found = self.indicators(codes)
        if weights is None:
            return np.asarray(found.T @ found, np.float64) / len(codes)
        weighted = found * weights[:, None].astype(np.float32)
        return np.asarray(found.T @ weighted, np.float64) / float(weights.sum())


@dataclass(frozen=True, eq=False)
class Relations:
    binning: Binning
    shares: Floats
    precision: Array
    """The inverse covariance of the bins, which says how surprising a change in their shares is."""
    predictor: Array
    """From a row's other bins to the chance of each of a variable's own: one ridge regression for each."""

    @classmethod
    def fit(cls, inputs: Sequence[Variable], frame: pd.DataFrame) -> "Relations":
        binning = Binning([variable.recut(BINS) for variable in inputs[:MOST_RELATED]])
        pairs = binning.pairs(binning.codes(frame))
        shares = pairs.diagonal().copy()
        # A small sample needs more shrinking, or the regressions learn its noise.
        ridge = RIDGE + binning.size / len(frame)
        precision = np.linalg.inv(pairs - np.outer(shares, shares) + np.diag(ridge * shares + RARE * RIDGE))
        predictor = np.zeros_like(precision)
        for own in map(binning.span, range(len(binning.variables))):
            predictor[:, own] = -precision[:, own] @ np.linalg.inv(precision[own, own])
            predictor[own, own] = 0
        return cls(binning, shares, precision, predictor)

    @cached_property
    def names(self) -> list[str]:
        return [variable.name for variable in self.binning.variables]

    def fits(self, codes: Ints) -> Floats:
        """The log of how much likelier each value is given the rest of its row, as (rows, variables)."""
        chances = (self.binning.indicators(codes) @ self._whole).take(
            codes + self.binning.size * np.arange(len(codes))[:, None]
        )
        shares = self.shares[codes]
        expected = chances / self._SCALE + (self.shares - self.shares @ self.predictor)[codes]
        fits: Floats = np.log((expected.clip(0, 1) + FLOOR * shares + RARE) / ((1 + FLOOR) * shares + RARE))
        return fits

    _SCALE = 2.0**14

    @cached_property
    def _whole(self) -> Array:
        # Whole numbers add up exactly in any order, so a row's fit does not depend on its place.
        return np.asarray(np.round(self.predictor * self._SCALE), np.float32)
