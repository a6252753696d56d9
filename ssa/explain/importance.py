"""Sum up the sensitivity of a sample of records, by variable and by segment."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ssa.arrays import Floats, Ints, Score, values_of
from ssa.config.explain import Sensitivity
from ssa.explain import interactions, sensitivity
from ssa.explain.sensitivity import Probes
from ssa.profiling.bins import Variable

WATCHED_SHARE = 0.25
NUDGED_PER_PROBED = 5  # a nudge takes one call where an effect takes about five


@dataclass(frozen=True, eq=False)
class Analysis:
    importance: pd.DataFrame
    segments: pd.DataFrame
    """With `effects`: the mean effect on each output."""
    interactions: pd.DataFrame
    clusters: pd.DataFrame


def analyse(
    score: Score,
    shuffled: pd.DataFrame,
    inputs: Sequence[Variable],
    settings: Sensitivity,
    *,
    classes: Sequence[str],
    event: int | None,
    integers: Collection[str],
) -> Analysis:
    """Signed figures are for the output `event`, or if it is None for each record's likeliest class."""
    rows = settings.probed_rows(shuffled.shape[1])
    frame = shuffled[: rows * NUDGED_PER_PROBED]
    forecasts = score(frame)
    outputs = forecasts.argmax(1) if event is None else np.full(len(frame), event)
    located = np.column_stack([variable.locate(values_of(frame[variable.name])) for variable in inputs])

    # Unless the ranking rests on it, a count too small to get halfway to the next stays an integer.
    counts = [v.name for v in inputs if v.name in integers and v.grid.numeric and _is_small(v, settings.step)]
    fixed = counts if settings.ranking == "effect" else ()
    moves = sensitivity.nudges(score, frame, forecasts, inputs, settings.step, fixed=fixed)
    nudges = sensitivity.of_output(moves, outputs)

    probes = Probes.of(inputs)
    departures = probes.departures(score, frame[:rows], forecasts[:rows])
    effects = probes.effects(departures)
    sizes = sensitivity.magnitude(effects).mean(0)
    ranking = pd.DataFrame(
        {
            "variable": variable.name,
            "effect_mean_abs": sizes[j],
            "reach": np.abs(departures[:, probes.owners == j]).max(),
            **_nudge_summary(nudges[:, j]),
        }
        for j, variable in enumerate(inputs)
    )
    ranking.insert(1, "importance", ranking[f"{settings.ranking}_mean_abs"].fillna(0))
    ranking = ranking.sort_values(["importance", "effect_mean_abs"], ascending=False, kind="stable")
    ranking.insert(2, "rank", np.arange(1, len(inputs) + 1))
    ranking.insert(3, "watched", ranking["rank"] <= math.ceil(WATCHED_SHARE * len(inputs)))

    segments = []
    for j in ranking.index:
        # A segment too rare to be among the records gets the effect that it would have on all of them.
        on_all = effects[:, j].mean(0) - departures[:, probes.owners == j].mean(0)
        segments += _segment_rows(
            inputs[j], located[:, j], effects[:, j], on_all, nudges[:, j], classes, event
        )

    sample = interactions.Sample(
        inputs, frame[:rows], forecasts[:rows], outputs[:rows], located[:rows], effects
    )
    return Analysis(
        ranking.reset_index(drop=True),
        pd.DataFrame(segments).astype({"lower": float, "upper": float, "class": "str"}),
        interactions.interactions(score, sample, list(ranking.index[: max(ranking["watched"].sum(), 2)])),
        interactions.clusters(sample, classes),
    )


def compare_rankings(before: pd.DataFrame, after: pd.DataFrame) -> pd.DataFrame:
    """Two importance tables side by side, in the later one's order. `moved` is the places climbed."""
    kept = ["variable", "rank", "importance", "watched"]
    both = after[kept].merge(before[kept], on="variable", how="outer", suffixes=("", "_before"))
    both = both.astype({"rank": "Int64", "rank_before": "Int64"}).sort_values(["rank", "rank_before"])
    both[["watched", "watched_before"]] = both[["watched", "watched_before"]].eq(True)
    both.insert(2, "moved", both["rank_before"] - both["rank"])
    return both.reset_index(drop=True)


def _is_small(variable: Variable, step: float) -> bool:
    return bool(np.abs(variable.grid.knots * step).max(initial=0) < 0.5)


def _nudge_summary(nudges: Floats) -> dict[str, float]:
    known = len(nudges) and not np.isnan(nudges).any()

    def mean(values: Floats) -> float:
        return float(values.sum() / max(len(values), 1)) if known else math.nan

    return {
        "nudge_mean_abs": mean(np.abs(nudges)),
        "nudge_std": float(nudges.std(ddof=1)) if len(nudges) > 1 else math.nan,
        "nudge_mean_positive": mean(nudges[nudges > 0]),
        "nudge_mean_negative": mean(nudges[nudges < 0]),
    }


def _segment_rows(
    variable: Variable,
    located: Ints,
    effects: Floats,
    on_all: Floats,
    nudges: Floats,
    classes: Sequence[str],
    event: int | None,
) -> list[dict[str, Any]]:
    rows = []
    for i, fallback in zip(np.flatnonzero(variable.shares), on_all, strict=True):
        bin, own = variable.bins[i], effects[located[: len(effects)] == i]
        means = own.mean(0) if len(own) else fallback
        output = int(means.argmax()) if event is None else event
        rows.append(
            {
                "variable": variable.name,
                "segment": bin.name,
                "position": i + 1,
                "range": bin.span,
                "lower": bin.lower,
                "upper": bin.upper,
                "share": variable.shares[i],
                "effect": means[output],
                "class": classes[output] if classes else None,
                **_nudge_summary(nudges[located == i]),
                "effects": means,
            }
        )
    return rows
