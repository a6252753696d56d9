"""A quick look for bad joins in inputs that are too many to relate to all the others."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ssa.arrays import Array, Columns, Floats, Ints
from ssa.policy import POLICY
from ssa.profiling.bins import Variable

MOST_ROWS = 2_000  # they give a correlation to about 0.02


@dataclass(frozen=True, eq=False)
class Partners:
    """For each input, the other whose segments correlate most with its own."""

    inputs: Sequence[Variable]
    partners: Ints
    usual: Floats
    """Those correlations."""
    rows: int

    @classmethod
    def fit(cls, inputs: Sequence[Variable], columns: Columns) -> "Partners":
        """Pair the inputs on known rows."""
        scores = _standardised(inputs, columns)
        correlations = scores @ scores.T / scores.shape[1]
        np.fill_diagonal(correlations, 0)
        partners = np.abs(correlations).argmax(1)
        return cls(inputs, partners, correlations[np.arange(len(inputs)), partners], scores.shape[1])

    def parted(self, batch: Columns) -> list[str]:
        """Both names of each pair whose correlation fell, by Fisher's z-test, the largest fall first."""
        scores = _standardised(self.inputs, batch)
        before, after = np.arctanh(0.999 * np.array([self.usual, (scores * scores[self.partners]).mean(1)]))
        falls = np.sign(before) * (before - after) / math.sqrt(1 / self.rows + 1 / scores.shape[1])
        fallen = [j for j in np.argsort(-falls).tolist() if falls[j] >= POLICY.join_sure]
        return [self.inputs[k].name for j in fallen for k in (j, self.partners[j])]


def _standardised(inputs: Sequence[Variable], columns: Columns) -> Array:
    """Each row's segment in each input, as (inputs, rows). The rows are spread evenly over the sample."""
    step = (len(columns[inputs[0].name]) - 1) // MOST_ROWS + 1
    codes = np.array([variable.locate(columns[variable.name][::step]) for variable in inputs], float)
    return np.asarray((codes - codes.mean(1, keepdims=True)) / (codes.std(1, keepdims=True) + 1e-9))
