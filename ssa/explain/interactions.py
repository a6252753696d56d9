"""Patterns in the effects: pairs of inputs that act together, and records that the model treats alike."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd

from ssa.arrays import Floats, Ints, Score
from ssa.explain import rescoring, sensitivity
from ssa.explain.sensitivity import Probes
from ssa.formatting import percent
from ssa.profiling.bins import Variable
from ssa.profiling.disclosure import MIN_GROUP, TOO_FEW, rounded

MOST_PAIRED = 8
PAIR_CALLS = 60  # for each sampled record, over all pairs: about what its effects cost
CLUSTERS = 5
NOISE = 1e-9  # of the forecast


@dataclass(frozen=True, eq=False)
class Sample:
    """The probed records, with their segments as (records, inputs) and their effects."""

    inputs: Sequence[Variable]
    classes: Sequence[str]
    """A multiclass model's classes; otherwise empty."""
    frame: pd.DataFrame
    forecasts: Floats
    outputs: Ints
    """The output that each record's signed figures are for."""
    located: Ints
    effects: Floats


def interactions(score: Score, sample: Sample, among: Sequence[int]) -> pd.DataFrame:
    """Rank the pairs `among` some inputs by how far they are from additive, as Friedman's H statistic does.

    A record's interaction is the sum of the two inputs' effects, minus their joint effect. Each pair is
    given with the two segments in which its interactions add up to most.
    """
    probes = {j: Probes.of([sample.inputs[j]]) for j in among[:MOST_PAIRED]}
    pairs = {(j, k): (probes[j], probes[k]) for j, k in combinations(probes, 2)}
    calls = sum(len(first.shares) * len(second.shares) for first, second in pairs.values())
    count = min(len(sample.frame), max(len(sample.frame) * PAIR_CALLS // max(calls, 1), 50))
    frame, forecasts = sample.frame[:count], sample.forecasts[:count]
    variants = [{**a, **b} for one, other in pairs.values() for a in one.variants for b in other.variants]
    moved = rescoring.departures(score, frame, forecasts, variants, np.ones((count, calls), bool))
    rows = []
    for (j, k), (first, second) in pairs.items():
        shares = np.outer(first.shares, second.shares).ravel()
        joint, moved = shares @ moved[:, : len(shares)], moved[:, len(shares) :]
        interaction = sample.effects[:count, j] + sample.effects[:count, k] - joint
        interaction[np.abs(interaction) <= NOISE * np.abs(forecasts).max()] = 0
        one, other = sample.inputs[j], sample.inputs[k]
        signed = interaction[np.arange(count), sample.outputs[:count]]
        cells = sample.located[:count, j] * len(other.bins) + sample.located[:count, k]
        cell = cells[np.abs(np.bincount(cells, signed))[cells].argmax()]
        segments = one.bins[cell // len(other.bins)].name, other.bins[cell % len(other.bins)].name
        strength = sensitivity.magnitude(interaction).mean()
        rows.append((one.name, other.name, strength, *segments, signed[cells == cell].mean()))
    columns = ["variable", "other", "strength", "segment", "other_segment", "effect"]
    table = pd.DataFrame(rows, columns=columns)
    return table.sort_values("strength", ascending=False, kind="stable", ignore_index=True)


def clusters(sample: Sample) -> pd.DataFrame:
    """K-means over the records' effects, the cluster with the highest forecasts first."""
    from sklearn.cluster import KMeans

    points = sample.effects.reshape(len(sample.frame), -1)
    distinct = len(np.unique(np.round(points / (np.abs(points).max() or 1), 6), axis=0))
    members = KMeans(min(CLUSTERS, distinct), n_init=3, random_state=0).fit_predict(points)
    rows = []
    for member in (members == cluster for cluster in np.unique(members)):
        output = int(np.bincount(sample.outputs[member]).argmax())
        forecast = sample.forecasts[member, output].mean()
        name = sample.classes[output] if sample.classes else None
        if member.sum() < MIN_GROUP:
            forecast, description = rounded(forecast), TOO_FEW.capitalize()
        else:
            description = _describe(sample, sample.located[member], sample.effects[member, :, output])
        rows.append({"share": member.mean(), "forecast": forecast, "class": name, "description": description})
    table = pd.DataFrame(rows).astype({"class": "str"})
    table = table.sort_values("forecast", ascending=False, ignore_index=True)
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
    parts = [f"{text} for {percent(share)}" for pull, text, share in leading if pull > leading[0][0] / 5]
    return "; ".join(parts) or "No input moves these forecasts"
