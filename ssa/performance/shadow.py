"""Shadow models: stand-ins for a recalibrated and a retrained model, fitted on top of its forecasts."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from ssa.arrays import Array, Floats, Ints
from ssa.explain.surrogate import commonest_levels, encode
from ssa.performance.estimates import Calibration
from ssa.policy import POLICY
from ssa.profiling.distribution import Task
from ssa.profiling.rows import concatenate

MAX_BINS = 255


@dataclass(frozen=True, eq=False)
class Labelled:
    """Records with outcomes, in order of time. Only a sample of them has kept its inputs."""

    forecasts: Floats
    outcomes: Floats
    sampled: Ints
    """The positions of the records that `inputs` holds, rising."""
    inputs: pd.DataFrame
    groups: Array
    """A hash that is the same for each scoring of one subject."""
    net_values: Floats
    """What acting on each would have made; NaN without costs."""
    times: Ints
    """Records of one day share causes, and so a time. Where there are no days, all are zero."""

    @classmethod
    def of(cls, forecasts: Floats, outcomes: Floats, inputs: pd.DataFrame) -> "Labelled":
        """Distinct records that all have their inputs, and no costs."""
        rows = np.arange(len(forecasts))
        groups, net_values = pd.util.hash_array(rows), np.full(len(rows), np.nan)
        return cls(forecasts, outcomes, rows, inputs, groups, net_values, np.zeros_like(rows))

    def __len__(self) -> int:
        return len(self.forecasts)

    def take(self, rows: Ints) -> "Labelled":
        """Some of the records, in the order given."""
        places = np.full(len(self), -1)
        places[self.sampled] = np.arange(len(self.sampled))
        sampled = np.flatnonzero(places[rows] >= 0)
        return Labelled(
            self.forecasts[rows],
            self.outcomes[rows],
            sampled,
            self.inputs.take(places[rows[sampled]]),
            self.groups[rows],
            self.net_values[rows],
            self.times[rows],
        )

    def where(self, kept: Array) -> "Labelled":
        """The records that a mask marks."""
        return self.take(np.flatnonzero(kept))

    def split(self, position: int) -> tuple["Labelled", "Labelled"]:
        """The records before a position, and the rest."""
        earlier = np.arange(len(self)) < position
        return self.where(earlier), self.where(~earlier)

    def halves(self) -> tuple["Labelled", "Labelled"]:
        """The earlier times and the later."""
        return self.split(self.block_starts(2)[-1])

    def block_starts(self, count: int) -> Ints:
        """Where each of at most this many blocks begins. No time is in two blocks."""
        firsts: Ints = np.unique(self.times, return_index=True)[1]
        return firsts.take(np.linspace(0, len(firsts), min(count, len(firsts)), endpoint=False).astype(int))

    def thinned(self, most: int) -> "Labelled":
        """With the inputs of at most this many records, evenly spread."""
        kept = np.unique(np.linspace(0, len(self.sampled), min(most, len(self.sampled)), False).astype(int))
        return replace(self, sampled=self.sampled[kept], inputs=self.inputs.take(kept))

    @classmethod
    def joined(cls, parts: Sequence["Labelled"]) -> "Labelled":
        """One after another."""
        starts = np.cumsum([0, *map(len, parts[:-1])])
        return cls(
            np.concatenate([part.forecasts for part in parts]),
            np.concatenate([part.outcomes for part in parts]),
            np.concatenate([part.sampled + start for part, start in zip(parts, starts, strict=True)]),
            concatenate([part.inputs for part in parts]),
            np.concatenate([part.groups for part in parts]),
            np.concatenate([part.net_values for part in parts]),
            np.concatenate([part.times for part in parts]),
        )


class Recalibration:
    """From old forecasts to corrected ones: Platt scaling for each class, or least squares for a quantity.

    It never turns a ranking upside down. Forecasts that have come to point the wrong way map to a constant.
    """

    def __init__(self, task: Task, rows: Labelled) -> None:
        step = len(rows) // POLICY.recalibration_rows + 1
        forecasts, outcomes = rows.forecasts[::step], rows.outcomes[::step]
        self._means = forecasts.mean(0)
        self._rising = ((forecasts - self._means) * outcomes).sum(0) > 0
        forecasts = np.where(self._rising, forecasts, self._means)
        self._curves = [] if task == "regression" else list(map(Calibration, forecasts.T, outcomes.T))
        if not self._curves:
            self._line = np.linalg.lstsq(np.column_stack([np.ones(len(forecasts)), forecasts]), outcomes)[0]

    def __call__(self, forecasts: Floats) -> Floats:
        return _normalised(self.each(forecasts))

    def each(self, forecasts: Floats) -> Floats:
        """Each column by its own curve, before several classes are made to add up to 1."""
        forecasts = np.where(self._rising, forecasts, self._means)
        if not self._curves:
            return np.asarray(self._line[0] + self._line[1] * forecasts)
        pairs = zip(self._curves, forecasts.T, strict=True)
        return np.column_stack([curve.chances(scores, 1)[0] for curve, scores in pairs])


class Shadow:
    """A recalibration, and then gradient boosting of what it leaves, on the inputs and the forecast.

    For a quantity, the trees fit the residuals. For classes, each has a Poisson regression with its
    recalibrated probability as the exposure: the Poisson form of a multinomial model with an offset.
    """

    def __init__(self, task: Task, rows: Labelled) -> None:
        self.recalibration, self._task = Recalibration(task, rows), task
        self._trees: list[Any] = []
        rows = rows.thinned(POLICY.shadow_rows)
        outcomes = self._by_class(rows.outcomes[rows.sampled])
        if len(outcomes) < POLICY.min_rows or not outcomes.any():
            return
        inputs = rows.inputs.dropna(axis="columns", how="all")
        self._levels = {str(name): commonest_levels(column) for name, column in inputs.items()}
        encoded = self._encoded(rows)
        self._edges = [_edges(column) for column in encoded.T]
        start, features = self._start(rows), self._binned(encoded)
        if task == "regression":
            self._trees = [self._booster("squared_error").fit(features, (outcomes - start)[:, 0])]
        else:
            pairs = zip(outcomes.T, start.T, strict=True)
            self._trees = [
                self._booster("poisson").fit(features, y / chance + 1e-9, chance) for y, chance in pairs
            ]

    def __call__(self, rows: Labelled) -> Floats:
        """Its forecasts for the sampled records."""
        if not self._trees or not len(rows.sampled):
            return self.recalibration(rows.forecasts[rows.sampled])
        start, features = self._start(rows), self._binned(self._encoded(rows))
        corrections = np.column_stack([trees.predict(features) for trees in self._trees])
        if self._task == "regression":
            return np.asarray(start + corrections)
        return _normalised(start * corrections)[:, : rows.forecasts.shape[1]]

    def _booster(self, loss: str) -> Any:
        from sklearn.ensemble import HistGradientBoostingRegressor

        return HistGradientBoostingRegressor(
            loss,
            max_iter=POLICY.shadow_trees,
            max_leaf_nodes=POLICY.shadow_leaves,
            min_samples_leaf=POLICY.min_sample,
            l2_regularization=POLICY.min_cell_rows,
            categorical_features=[j for j, levels in enumerate(self._levels.values()) if levels is not None]
            or None,
            early_stopping=False,
            random_state=0,
        )

    def _start(self, rows: Labelled) -> Floats:
        start = self._by_class(self.recalibration(rows.forecasts[rows.sampled]))
        return start if self._task == "regression" else start + 1e-9

    def _by_class(self, values: Floats) -> Floats:
        return np.hstack([values, 1 - values]) if self._task == "binary" else values

    def _binned(self, features: Floats) -> Floats:
        """In place. It is done here, since scikit-learn is far slower at it when rows have weights."""
        for column, edges in zip(features.T, self._edges, strict=True):
            if edges is not None:
                column[:] = np.where(np.isnan(column), np.nan, np.searchsorted(edges, column))
        return features

    def _encoded(self, rows: Labelled) -> Floats:
        return np.hstack([encode(rows.inputs, self._levels), rows.forecasts[rows.sampled]])


def _edges(column: Floats) -> Floats | None:
    """Quantiles, or None if trees can give each value a bin of its own."""
    present = column[~np.isnan(column)]
    if len(np.unique(present)) <= MAX_BINS:
        return None
    return np.unique(np.quantile(present, np.linspace(0, 1, MAX_BINS + 1)[1:-1]))


def _normalised(chances: Floats) -> Floats:
    return chances if chances.shape[1] == 1 else np.asarray(chances / chances.sum(1, keepdims=True))
