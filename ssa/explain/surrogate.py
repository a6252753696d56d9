"""A global surrogate, for a model that is known only by its logged forecasts."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from ssa.arrays import Floats

MAX_LEVELS = 250  # gradient boosting takes at most 255 in a column


@dataclass(frozen=True, eq=False)
class Surrogate:
    """Histogram gradient boosting for each output, clipped to the range that it was fitted on."""

    trees: list[Any]
    levels: dict[str, "pd.Index[str] | None"]
    limits: tuple[float, float]
    r2: float
    """The share of the forecasts' variance that it explains, on rows that it was not fitted on."""

    @classmethod
    def fit(cls, frame: pd.DataFrame, forecasts: Floats, *, noisy: bool = False) -> "Surrogate":
        """Fit on the first four fifths of some shuffled rows, and measure R² on the rest.

        `noisy` targets, such as outcomes, get early stopping. The same rows always give the same surrogate,
        so none is stored.
        """
        from sklearn.ensemble import HistGradientBoostingRegressor
        from sklearn.metrics import r2_score

        levels = {str(name): commonest_levels(column) for name, column in frame.items()}
        inputs = encode(frame, levels)
        split = len(frame) - max(len(frame) // 5, 2)
        # A column with nothing in it cannot be binned, and early stopping sets a tenth of the rows aside.
        inputs[:split, np.sum(~np.isnan(inputs[:split]), 0) < (6 if noisy else 1)] = 0
        trees = [
            HistGradientBoostingRegressor(
                max_iter=150,
                min_samples_leaf=min(10, max(split // 10, 1)),
                categorical_features=[labels is not None for labels in levels.values()],
                early_stopping=noisy,
                random_state=0,
            ).fit(inputs[:split], output[:split])
            for output in forecasts.T
        ]
        surrogate = cls(trees, levels, (forecasts.min(), forecasts.max()), np.nan)
        r2 = r2_score(forecasts[split:], surrogate(frame[split:]), multioutput="variance_weighted")
        return replace(surrogate, r2=r2)

    def __call__(self, frame: pd.DataFrame) -> Floats:
        """Its forecasts, as (records, outputs)."""
        inputs = encode(frame, self.levels)
        return np.column_stack([trees.predict(inputs) for trees in self.trees]).clip(*self.limits)


def commonest_levels(column: "pd.Series[Any]") -> "pd.Index[str] | None":
    """The levels that trees can tell apart; None for a column of numbers."""
    if not isinstance(column.dtype, pd.CategoricalDtype):
        return None
    return column.astype("str").value_counts().sort_index().nlargest(MAX_LEVELS).index


def encode(frame: pd.DataFrame, levels: dict[str, "pd.Index[str] | None"]) -> Floats:
    """Columns as numbers for trees. Levels count from 1, and all others are 0."""
    encoded = np.empty((len(frame), len(levels)), order="F")
    for j, (name, kept) in enumerate(levels.items()):
        if kept is None:
            encoded[:, j] = np.clip(frame[name].to_numpy(), -1e300, 1e300)
        else:
            labels = frame[name].cat
            encoded[:, j] = np.append(kept.get_indexer(labels.categories) + 1, np.nan)[labels.codes]
    return encoded
