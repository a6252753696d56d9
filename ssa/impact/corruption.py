"""Give a column of known rows the damage that a batch's column shows."""

import math

import numpy as np
import pandas as pd

from ssa.arrays import Array, Floats, Values
from ssa.policy import POLICY


def rewrite(known: Values, weights: Floats, batch: Values, rng: np.random.Generator, error: float) -> Values:
    """The smallest plausible change that gives `known` the batch's distribution.

    `error` is the root of (1/n + 1/m) for the two samples.
    """
    if isinstance(known, pd.Categorical):
        assert isinstance(batch, pd.Categorical)
        return _labels(known, weights, batch, rng)
    assert not isinstance(batch, pd.Categorical)
    values, present = known.copy(), np.sort(batch[~np.isnan(batch)])
    if not len(present):
        return np.full(len(known), np.nan)
    blank = np.isnan(known)
    before, after = float(np.average(blank, weights=weights)), 1 - len(present) / len(batch)
    spike = _spike(known, weights, batch)
    if before - after > POLICY.sure * error * math.sqrt(before * (1 - before)):
        filled = blank & (rng.random(len(known)) < 1 - after / before)
        values[filled] = spike
    elif after - before > POLICY.sure * error * math.sqrt(after * (1 - after)):
        values[rng.random(len(known)) < (after - before) / (1 - before)] = np.nan
    rows = np.flatnonzero(~np.isnan(values))
    if len(rows):
        present_error = error * math.sqrt(len(batch) / len(present))
        values[rows] = _numbers(values[rows], weights[rows], present, spike, rng, present_error)
    return values


def is_shift_or_scale(known: Values, batch: Values) -> bool:
    """Whether adding or multiplying by a constant accounts for the change, as no mix of whole rows would."""
    if isinstance(known, pd.Categorical) or isinstance(batch, pd.Categorical):
        return False
    known, batch = known[np.isfinite(known)], batch[np.isfinite(batch)]
    if not len(known) or not len(batch):
        return False
    midpoints = (np.arange(POLICY.coarse_bins) + 0.5) / POLICY.coarse_bins
    before, after = (np.quantile(values, midpoints) for values in (known, batch))
    shifted = before + np.median(after - before)
    scaled = before * (before @ after) / (before @ before or 1)
    return bool(
        min(np.abs(after - shifted).sum(), np.abs(after - scaled).sum())
        < POLICY.shift_residual * np.abs(after - before).sum()
    )


def _labels(
    known: "pd.Categorical[str]", weights: Floats, batch: "pd.Categorical[str]", rng: np.random.Generator
) -> "pd.Categorical[str]":
    """Rows leave the levels that shrank, for those that grew."""
    levels = sorted({*known.categories, *batch.remove_unused_categories().categories})
    codes, seen = (labels.set_categories(levels).codes.astype(np.int64) + 1 for labels in (known, batch))
    before = np.bincount(codes, weights, len(levels) + 1) / weights.sum()
    after = np.bincount(seen, minlength=len(before)) / len(batch)
    leaving = rng.random(len(codes)) * before[codes] > after[codes]
    if (gains := (after - before).clip(min=0)).any():
        codes[leaving] = rng.choice(len(gains), leaving.sum(), p=gains / gains.sum())
    return pd.Categorical.from_codes(codes - 1, pd.Index(levels, dtype="str"))


def _spike(known: Floats, weights: Floats, batch: Floats) -> float:
    """The single value that gained most, which is the default if there is one."""
    values, counts = np.unique(batch[~np.isnan(batch)], return_counts=True)
    nearest = np.searchsorted(values, known).clip(max=len(values) - 1)
    before = np.bincount(nearest, weights * (values[nearest] == known), len(values)) / weights.sum()
    return float(values[np.argmax(counts / len(batch) - before)])


def _numbers(
    values: Floats, weights: Floats, batch: Floats, spike: float, rng: np.random.Generator, error: float
) -> Floats:
    if _alike(values, weights, batch, error):
        return values
    # If the rest is as it was, then foreign values hit rows at random: a default, or another unit.
    outside = (batch < values.min()) | (batch > values.max())
    for foreign, untouched in (batch == spike, values != spike), (outside, np.ones(len(values), bool)):
        usual = 1 - np.average(untouched, weights=weights)
        rest = batch[~foreign]
        rest_error = error * math.sqrt(len(batch) / max(len(rest), 1))
        if foreign.mean() > usual and _alike(values[untouched], weights[untouched], rest, rest_error):
            hit = rng.random(len(values)) < (foreign.mean() - usual) / (1 - usual)
            return np.where(hit, _quantile_map(values, weights, batch[foreign], rng), values)
    return _quantile_map(values, weights, batch, rng)


def _alike(values: Floats, weights: Floats, ordered: Floats, error: float) -> bool:
    """The two cumulative shares have a standard error of at most `error` / 2."""
    return weighted_ks(values, weights, ordered) < POLICY.sure * error / 2


def weighted_ks(values: Floats, weights: Floats, ordered: Floats) -> float:
    """The KS distance between weighted values and sorted ones."""
    if not len(ordered) or not weights.any():
        return 0
    order = np.argsort(values)
    rising = values[order]
    points = np.concatenate([rising, ordered])  # in two sorted runs, which are far quicker to search for
    below = np.append(0, weights[order].cumsum() / weights.sum())[np.searchsorted(rising, points, "right")]
    return float(np.abs(below - np.searchsorted(ordered, points, "right") / len(ordered)).max())


def _quantile_map(values: Floats, weights: Floats, ordered: Array, rng: np.random.Generator) -> Floats:
    order = np.lexsort([rng.random(len(values)), values])
    ranks = np.empty(len(values))
    ranks[order] = (weights[order].cumsum() - weights[order] / 2) / (weights.sum() or 1)
    mapped: Floats = ordered[(ranks * len(ordered)).astype(int).clip(max=len(ordered) - 1)]
    return mapped
