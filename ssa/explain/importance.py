"""Sum up the sensitivity of a sample of records, by variable and by segment."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ssa.arrays import Floats, Score, values_of
from ssa.config.explain import Sensitivity
from ssa.explain import sensitivity
from ssa.explain.interactions import Sample, clusters, interactions
from ssa.explain.sensitivity import Probes
from ssa.profiling.bins import Variable

WATCHED_SHARE = 0.25
NUDGED_PER_PROBED = 5  # a nudge takes one call where an effect takes about five


@dataclass(frozen=True, eq=False)
class Analysis:
    """What drives a model's forecasts: the tables that `Baseline` gives under the same names."""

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
    classes: Sequence[str],
    event: int | None,
    integers: Collection[str],
) -> Analysis:
    """Segmented Sensitivity Analysis of the first of some shuffled training rows.

    An input's importance is its mean absolute effect, or nudge, and the top quarter are watched. Signed
    figures are for the output `event`, or if it is None for each record's likeliest class. `integers` names
    the columns that the model takes as integers.
    """
    rows = settings.probed_rows(shuffled.shape[1])
    frame = shuffled[: rows * NUDGED_PER_PROBED]
    forecasts = score(frame)
    outputs = forecasts.argmax(1) if event is None else np.full(len(frame), event)
    located = np.column_stack([variable.locate(values_of(frame[variable.name])) for variable in inputs])

    # A small count, whose nudge would not get halfway to the next integer, is nudged only to rank by it.
    counts = [v.name for v in inputs if v.name in integers and v.grid.numeric and _is_small(v, settings.step)]
    fixed = counts if settings.ranking == "effect" else ()
    changes = sensitivity.nudges(score, frame, forecasts, inputs, settings.step, fixed=fixed)
    nudges = sensitivity.of_output(changes, outputs)

    probes = Probes.of(inputs)
    departures = probes.departures(score, frame[:rows], forecasts[:rows])
    effects = probes.effects(departures)
    sample = Sample(inputs, classes, frame[:rows], forecasts[:rows], outputs[:rows], located[:rows], effects)
    sizes = sensitivity.magnitude(effects).mean(0)
    reach = [np.abs(departures[:, probes.owners == j]).max() for j in range(len(inputs))]
    ranking = pd.DataFrame({"variable": [v.name for v in inputs], "effect_mean_abs": sizes, "reach": reach})
    ranking = _ranked(ranking.join(pd.DataFrame(map(_nudge_summary, nudges.T))), settings)

    def segment_rows(j: int) -> Iterator[dict[str, Any]]:
        variable = inputs[j]
        # A segment too rare to be among the records gets the effect that it would have on all of them.
        fallbacks = effects[:, j].mean(0) - departures[:, probes.owners == j].mean(0)
        for i, fallback in zip(np.flatnonzero(variable.shares), fallbacks, strict=True):
            bin, within = variable.bins[i], effects[sample.located[:, j] == i, j]
            means = within.mean(0) if len(within) else fallback
            output = int(means.argmax()) if event is None else event
            yield {
                "variable": variable.name,
                "segment": bin.name,
                "position": i + 1,
                "range": bin.span,
                "lower": bin.lower,
                "upper": bin.upper,
                "share": variable.shares[i],
                "effect": means[output],
                "class": classes[output] if classes else None,
                **_nudge_summary(nudges[located[:, j] == i, j]),
                "effects": means,
            }

    segments = pd.DataFrame(row for j in ranking.index for row in segment_rows(j))
    segments = segments.astype({"lower": float, "upper": float, "class": "str"})
    pairs = interactions(score, sample, list(ranking.index[: max(ranking["watched"].sum(), 2)]))
    return Analysis(ranking.reset_index(drop=True), segments, pairs, clusters(sample))


def compare_rankings(before: pd.DataFrame, after: pd.DataFrame) -> pd.DataFrame:
    """Two importance tables side by side, in the later one's order. `moved` is the places climbed."""
    kept = ["variable", "rank", "importance", "watched"]
    both = after[kept].merge(before[kept], on="variable", how="outer", suffixes=("", "_before"))
    both = both.astype({"rank": "Int64", "rank_before": "Int64"}).sort_values(["rank", "rank_before"])
    both[["watched", "watched_before"]] = both[["watched", "watched_before"]].eq(True)
    both.insert(2, "moved", both["rank_before"] - both["rank"])
    return both.reset_index(drop=True)


def _is_small(variable: Variable, step: float) -> bool:
    return bool(np.abs(variable.grid.values * step).max(initial=0) < 0.5)


def _ranked(table: pd.DataFrame, settings: Sensitivity) -> pd.DataFrame:
    table.insert(1, "importance", table[f"{settings.ranking}_mean_abs"].fillna(0))
    table = table.sort_values(["importance", "effect_mean_abs"], ascending=False, kind="stable")
    table.insert(2, "rank", np.arange(1, len(table) + 1))
    table.insert(3, "watched", table["rank"] <= np.ceil(WATCHED_SHARE * len(table)))
    return table


def _nudge_summary(nudges: Floats) -> dict[str, float]:
    """All NaN if there are no records, or the model refused the nudge."""
    measured = len(nudges) and not np.isnan(nudges).any()

    def mean(values: Floats) -> float:
        return float(values.sum() / max(len(values), 1)) if measured else np.nan

    return {
        "nudge_mean_abs": mean(np.abs(nudges)),
        "nudge_std": float(nudges.std(ddof=1)) if len(nudges) > 1 else np.nan,
        "nudge_mean_positive": mean(nudges[nudges > 0]),
        "nudge_mean_negative": mean(nudges[nudges < 0]),
    }
