"""Patterns in the effects: pairs of inputs that act together, and records that the model treats alike."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, combinations, product

import numpy as np
import pandas as pd

from ssa.arrays import Floats, Ints, Score
from ssa.explain import rescoring, sensitivity
from ssa.explain.sensitivity import Probes
from ssa.formatting import percent
from ssa.profiling.bins import Variable

MOST_PAIRED = 8
PAIR_CALLS = 60  # for each sampled record, over all pairs: about what its effects cost
CLUSTERS = 5
NOISE = 1e-9  # of the forecast


@dataclass(frozen=True, eq=False)
class Sample:
    inputs: Sequence[Variable]
    frame: pd.DataFrame
    forecasts: Floats
    outputs: Ints
    """The output that each record's signed figures are for."""
    located: Ints
    effects: Floats


def interactions(score: Score, sample: Sample, among: Sequence[int]) -> pd.DataFrame:
    """A record's interaction is the sum of two inputs' effects, minus their joint one."""
    pairs = {
        (j, k): (Probes.of([sample.inputs[j]]), Probes.of([sample.inputs[k]]))
        for j, k in combinations(among[:MOST_PAIRED], 2)
    }
    calls = sum(len(first.shares) * len(second.shares) for first, second in pairs.values())
    count = min(len(sample.frame), max(len(sample.frame) * PAIR_CALLS // max(calls, 1), 50))
    frame, forecasts = sample.frame[:count], sample.forecasts[:count]
    both = [product(first.variants, second.variants) for first, second in pairs.values()]
    variants = [{**a, **b} for a, b in chain.from_iterable(both)]
    moved = rescoring.departures(score, frame, forecasts, variants, np.ones((count, calls), bool))
    rows = []
    for (j, k), (first, second) in pairs.items():
        shares = np.outer(first.shares, second.shares).ravel()
        joint, moved = shares @ moved[:, : len(shares)], moved[:, len(shares) :]
        overlap = sample.effects[:count, j] + sample.effects[:count, k] - joint
        overlap[np.abs(overlap) <= NOISE * np.abs(forecasts).max()] = 0
        one, other = sample.inputs[j], sample.inputs[k]
        signed = overlap[np.arange(count), sample.outputs[:count]]
        cells = sample.located[:count, j] * len(other.bins) + sample.located[:count, k]
        cell = cells[np.abs(np.bincount(cells, signed))[cells].argmax()]
        segments = one.bins[cell // len(other.bins)].name, other.bins[cell % len(other.bins)].name
        strength = sensitivity.magnitude(overlap).mean()
        rows.append((one.name, other.name, strength, *segments, signed[cells == cell].mean()))
    table = pd.DataFrame(
        rows, columns=["variable", "other", "strength", "segment", "other_segment", "effect"]
    )
    return table.sort_values("strength", ascending=False, kind="stable", ignore_index=True)


def clusters(sample: Sample, classes: Sequence[str]) -> pd.DataFrame:
    """K-means over the records' effects, the cluster with the highest forecasts first."""
    from sklearn.cluster import KMeans

    points = sample.effects.reshape(len(sample.frame), -1)
    distinct = len(np.unique(np.round(points / (np.abs(points).max() or 1), 6), axis=0))
    members = KMeans(min(CLUSTERS, distinct), n_init=3, random_state=0).fit_predict(points)
    rows = []
    for member in (members == cluster for cluster in np.unique(members)):
        output = int(np.bincount(sample.outputs[member]).argmax())
        rows.append(
            {
                "share": member.mean(),
                "forecast": sample.forecasts[member, output].mean(),
                "class": classes[output] if classes else None,
                "description": _describe(sample, sample.located[member], sample.effects[member, :, output]),
            }
        )
    table = (
        pd.DataFrame(rows)
        .astype({"class": "str"})
        .sort_values("forecast", ascending=False, ignore_index=True)
    )
    table.insert(0, "cluster", np.arange(1, len(table) + 1))
    return table


def _describe(sample: Sample, located: Ints, effects: Floats) -> str:
    """The segments that move a cluster's forecasts most, with how much of it each covers."""
    pulls = [
        (pull, variable.statement(i), float((located[:, j] == i).mean()))
        for j, variable in enumerate(sample.inputs)
        for i, pull in enumerate(np.abs(np.bincount(located[:, j], effects[:, j])).tolist())
    ]
    leading = sorted(pulls, reverse=True)[:3]
    parts = [f"{said} for {percent(share)}" for pull, said, share in leading if pull > leading[0][0] / 5]
    return "; ".join(parts) or "No input moves these forecasts"
