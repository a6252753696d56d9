"""How the inputs go together, from the pairwise tables of their bins in training."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ssa.arrays import Array, Columns, Floats, Ints
from ssa.policy import POLICY
from ssa.profiling.binning import Binning
from ssa.profiling.bins import Variable

LARGEST_SUM = 32_000  # fits in 16 bits


@dataclass(frozen=True, eq=False)
class Relationships:
    """A Gaussian graphical model of the inputs' one-hot bins.

    One regularised inverse covariance gives the ridge regression of every input on all the others, which is
    far quicker than fitting them one by one.
    """

    binning: Binning
    shares: Floats
    precision: Array
    """The inverse covariance of the bins, which says how surprising a change in their shares is."""
    predictor: Array
    """From a row's other bins to the chance of each of a variable's own: one ridge regression for each."""

    @classmethod
    def fit(cls, inputs: Sequence[Variable], columns: Columns) -> "Relationships":
        """Fit each input's coarse bins on the others', by ridge regression."""
        binning = Binning([variable.recut(POLICY.coarse_bins) for variable in inputs])
        codes = binning.codes(columns)
        pairs = binning.pairs(codes)
        shares = pairs.diagonal().copy()
        # A small sample needs more shrinking, or the regressions learn its noise.
        ridge = (shares + POLICY.negligible_share) * binning.size / codes.shape[1]
        precision = np.linalg.inv(pairs - np.outer(shares, shares) + np.diag(ridge))
        predictor = np.zeros_like(precision)
        for span in map(binning.span, range(len(binning.variables))):
            predictor[:, span] = -precision[:, span] @ np.linalg.inv(precision[span, span])
            predictor[span, span] = 0
        return cls(binning, shares, precision, predictor)

    @cached_property
    def names(self) -> list[str]:
        return [variable.name for variable in self.binning.variables]

    def fits(self, codes: Ints) -> Array:
        """Pointwise mutual information of each value with the rest of its row, as (variables, rows)."""
        slopes, unit = self._quantised
        sums = self.binning.indicators(codes, slopes.dtype) @ slopes
        predicted = sums.take(codes + self.binning.size * np.arange(codes.shape[1]))
        intercepts, usual = (by_bin.take(codes) for by_bin in self._by_bin)
        chances = (predicted * unit + intercepts).clip(0, 1)
        return np.asarray(np.log((chances + POLICY.negligible_share) / (usual + POLICY.negligible_share)))

    @cached_property
    def _by_bin(self) -> Array:
        return np.array([self.shares - self.shares @ self.predictor, self.shares], np.float32)

    @cached_property
    def _quantised(self) -> tuple[Array, np.float32]:
        """The predictor in small whole numbers, and their unit.

        They add up quickly, and exactly in any order, so a row's fit does not depend on its place.
        """
        largest = np.maximum.reduceat(np.abs(self.predictor), self.binning.offsets[:-1]).sum(0).max()
        unit = np.float32(max(largest, 1) / LARGEST_SUM)
        return np.round(self.predictor / unit).astype(np.int16), unit
