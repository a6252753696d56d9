"""Sum up the sensitivity of a sample of records, by variable and by segment."""

import math
from collections.abc import Collection, Sequence
from typing import Any

import numpy as np
import pandas as pd

from ssa.core import sensitivity
from ssa.core.arrays import Floats, Score
from ssa.core.bins import Variable

WATCHED_SHARE = 0.25


def measure(
    score: Score,
    frame: pd.DataFrame,
    inputs: Sequence[Variable],
    *,
    classes: Sequence[str],
    integers: Collection[str],
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The importance table and the segment table, the most important variable first."""
    forecasts = score(frame)
    effects, segment_effects = sensitivity.effects(score, frame, forecasts, inputs)
    nudges = sensitivity.nudges(score, frame, forecasts, inputs, integers=integers)
    importance = sensitivity.magnitude(effects).mean(0)
    order = np.argsort(-importance, kind="stable")
    ranks = np.arange(1, len(inputs) + 1)
    ranking = pd.DataFrame(
        {
            "variable": [inputs[j].name for j in order],
            "importance": importance[order],
            "rank": ranks,
            "watched": ranks <= math.ceil(WATCHED_SHARE * len(inputs)),
            "nudge_mean_abs": sensitivity.magnitude(nudges).mean(0)[order],
        }
    )
    segments = [row for j in order for row in _segment_rows(inputs[j], segment_effects[j], classes)]
    return ranking, pd.DataFrame(segments).astype({"lower": float, "upper": float, "class": "str"})


def _segment_rows(variable: Variable, effects: Floats, classes: Sequence[str]) -> list[dict[str, Any]]:
    rows = []
    for i in np.flatnonzero(variable.shares):
        bin, output = variable.bins[i], int(effects[i].argmax())
        rows.append(
            {
                "variable": variable.name,
                "segment": bin.name,
                "position": i + 1,
                "range": bin.span,
                "lower": bin.lower,
                "upper": bin.upper,
                "share": variable.shares[i],
                "effect": effects[i, output],
                "class": classes[output] if classes else None,
            }
        )
    return rows
