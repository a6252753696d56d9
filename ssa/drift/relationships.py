"""How the inputs go together, from the pairwise tables of their bins in training."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import DTypeLike
from scipy import sparse

from ssa.arrays import Array, Columns, Floats, Ints
from ssa.profiling.bins import Variable

MOST_RELATED = 40
BINS = 10
RIDGE = 0.05
RARE = 0.002  # the variance granted to a bin that training left empty
FLOOR = 0.05  # of a bin's share: no value is ever wholly impossible
LARGEST_SUM = 32_000  # fits in 16 bits


@dataclass(frozen=True, eq=False)
class Binning:
    """Several variables' bins, numbered in one sequence."""

    variables: Sequence[Variable]

    @cached_property
    def offsets(self) -> Ints:
        return np.cumsum([0, *(len(variable.bins) for variable in self.variables)])

    @cached_property
    def owners(self) -> Ints:
        """Each bin's variable."""
        return np.repeat(np.arange(len(self.variables)), np.diff(self.offsets))

    @cached_property
    def size(self) -> int:
        return int(self.offsets[-1])

    def statement(self, code: Any) -> str:
        j = int(self.owners[code])
        return self.variables[j].statement(code - self.offsets[j])

    def span(self, j: int) -> slice:
        return slice(self.offsets[j], self.offsets[j + 1])

    def codes(self, columns: Columns) -> Ints:
        """Each row's bins, as (variables, rows)."""
        codes = np.array([variable.locate(columns[variable.name]) for variable in self.variables])
        codes += self.offsets[:-1, None]
        return codes

    def indicators(self, codes: Ints, dtype: DTypeLike = float) -> sparse.csr_array:
        """As (rows, bins), with a 1 in each variable's bin."""
        starts = np.arange(0, codes.size + 1, len(codes))
        return sparse.csr_array(
            (np.ones(codes.size, dtype), codes.T.ravel(), starts), (codes.shape[1], self.size)
        )

    def shares(self, codes: Ints, weights: Floats | None = None) -> Floats:
        return _shares(codes, weights, self.size)

    def pairs(self, codes: Ints, weights: Floats | None = None, leading: int | None = None) -> Floats:
        """The share of rows in each pair of bins, of which the first is one of the `leading` variables'."""
        tables = [
            _shares((own - start) * self.size + codes, weights, len(variable.bins) * self.size)
            for variable, start, own in zip(self.variables[:leading], self.offsets, codes, strict=False)
        ]
        return np.concatenate(tables).reshape(-1, self.size)


def _shares(codes: Ints, weights: Floats | None, size: int) -> Floats:
    spread, total = (
        (None, codes.shape[1]) if weights is None else (np.tile(weights, len(codes)), weights.sum())
    )
    return np.asarray(np.bincount(codes.ravel(), spread, size) / total)


@dataclass(frozen=True, eq=False)
class Relationships:
    binning: Binning
    shares: Floats
    precision: Array
    """The inverse covariance of the bins, which says how surprising a change in their shares is."""
    predictor: Array
    """From a row's other bins to the chance of each of a variable's own: one ridge regression for each."""

    @classmethod
    def fit(cls, inputs: Sequence[Variable], columns: Columns) -> "Relationships":
        binning = Binning([variable.recut(BINS) for variable in inputs[:MOST_RELATED]])
        codes = binning.codes(columns)
        pairs = binning.pairs(codes)
        shares = pairs.diagonal().copy()
        # A small sample needs more shrinking, or the regressions learn its noise.
        ridge = RIDGE + binning.size / codes.shape[1]
        precision = np.linalg.inv(pairs - np.outer(shares, shares) + np.diag(ridge * shares + RARE * RIDGE))
        predictor = np.zeros_like(precision)
        for own in map(binning.span, range(len(binning.variables))):
            predictor[:, own] = -precision[:, own] @ np.linalg.inv(precision[own, own])
            predictor[own, own] = 0
        return cls(binning, shares, precision, predictor)

    @cached_property
    def names(self) -> list[str]:
        return [variable.name for variable in self.binning.variables]

    def fits(self, codes: Ints) -> Array:
        """The log of how much likelier each value is given the rest of its row, as (variables, rows)."""
        slopes, unit = self._whole
        sums = self.binning.indicators(codes, slopes.dtype) @ slopes
        own = sums.take(codes + self.binning.size * np.arange(codes.shape[1]))
        intercepts, floors, usual = (by_bin.take(codes) for by_bin in self._by_bin)
        return np.asarray(np.log(((own * unit + intercepts).clip(0, 1) + floors) / usual))

    @cached_property
    def _by_bin(self) -> Array:
        floors = FLOOR * self.shares + RARE
        return np.array(
            [self.shares - self.shares @ self.predictor, floors, self.shares + floors], np.float32
        )

    @cached_property
    def _whole(self) -> tuple[Array, np.float32]:
        """The predictor in small whole numbers, and their unit.

        They add up quickly, and exactly in any order, so a row's fit does not depend on its place.
        """
        largest = np.maximum.reduceat(np.abs(self.predictor), self.binning.offsets[:-1]).sum(0).max()
        unit = np.float32(max(largest, 1) / LARGEST_SUM)
        return np.round(self.predictor / unit).astype(np.int16), unit
