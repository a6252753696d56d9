"""One-hot encoding of several variables' bins, and their pairwise contingency tables."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import DTypeLike
from scipy import sparse

from ssa.arrays import Columns, Floats, Ints
from ssa.profiling.bins import Variable

Segment: TypeAlias = tuple[Variable, int]
"""A variable and one of its bins."""


@dataclass(frozen=True, eq=False)
class Binning:
    """Several variables' bins, numbered in one sequence."""

    variables: Sequence[Variable]

    @cached_property
    def offsets(self) -> Ints:
        """The code of each variable's first bin, and then the number of bins."""
        return np.cumsum([0, *(len(variable.bins) for variable in self.variables)])

    @cached_property
    def owners(self) -> Ints:
        """Each bin's variable."""
        return np.repeat(np.arange(len(self.variables)), np.diff(self.offsets))

    @cached_property
    def size(self) -> int:
        """The number of bins."""
        return int(self.offsets[-1])

    def segment(self, code: Any) -> Segment:
        """The variable and bin that a code stands for."""
        j = int(self.owners[code])
        return self.variables[j], int(code - self.offsets[j])

    def span(self, j: int) -> slice:
        """The codes of variable `j`."""
        return slice(self.offsets[j], self.offsets[j + 1])

    def codes(self, columns: Columns) -> Ints:
        """Each row's bins, as (variables, rows)."""
        codes = np.array([variable.locate(columns[variable.name]) for variable in self.variables])
        codes += self.offsets[:-1, None]
        return codes

    def indicators(self, codes: Ints, dtype: DTypeLike = float) -> sparse.csr_array:
        """As (rows, bins), with a 1 in each variable's bin."""
        starts = np.arange(0, codes.size + 1, len(codes))
        ones = np.ones(codes.size, dtype)
        return sparse.csr_array((ones, codes.T.ravel(), starts), (codes.shape[1], self.size))

    def shares(self, codes: Ints, weights: Floats | None = None) -> Floats:
        """The weighted share of rows in each bin."""
        return _shares(codes, weights, self.size)

    def pairs(self, codes: Ints, weights: Floats | None = None, leading: int | None = None) -> Floats:
        """The share of rows in each pair of bins, of which the first is one of the `leading` variables'."""
        tables = [
            _shares((first - start) * self.size + codes, weights, len(variable.bins) * self.size)
            for variable, start, first in zip(self.variables[:leading], self.offsets, codes, strict=False)
        ]
        return np.concatenate(tables).reshape(-1, self.size)


def _shares(codes: Ints, weights: Floats | None, size: int) -> Floats:
    if weights is None:
        return np.asarray(np.bincount(codes.ravel(), minlength=size) / codes.shape[1])
    return np.asarray(np.bincount(codes.ravel(), np.tile(weights, len(codes)), size) / weights.sum())
