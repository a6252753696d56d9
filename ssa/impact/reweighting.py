"""Importance weights that make known rows stand for a changed population (covariate shift)."""

import numpy as np

from ssa.arrays import Floats, Ints


def rake(weights: Floats, known: Ints, batch: Ints) -> Floats:
    """One step of raking (Deming and Stephan, 1940): give the known rows' bins the batch's shares.

    Half a row is added to each side, which keeps every weight finite and above zero.
    """
    size = max(known.max(), batch.max()) + 1
    before = np.bincount(known, weights, size) / weights.sum()
    after = np.bincount(batch, minlength=size) / len(batch)
    return np.asarray(weights * ((after + 0.5 / len(batch)) / (before + 0.5 / len(batch)))[known])


def effective_sample_size(weights: Floats) -> float:
    """Kish's (1965): how many rows of equal weight would be as precise."""
    return float(weights.sum() ** 2 / (weights @ weights))
