"""Shadow models: stand-ins for a recalibrated and a retrained model, fitted on top of its forecasts."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import special

from ssa.arrays import Floats, Ints
from ssa.explain.surrogate import commonest_levels, encode
from ssa.performance.estimates import Calibration
from ssa.policy import POLICY
from ssa.profiling.distribution import Task
from ssa.profiling.rows import concatenate


@dataclass(frozen=True, eq=False)
class Labelled:
    """Records with outcomes, in order of time. Only a sample of them has kept its inputs."""

    forecasts: Floats
    outcomes: Floats
    sampled: Ints
    """The positions of the records that `inputs` holds, rising."""
    inputs: pd.DataFrame

    def __len__(self) -> int:
        return len(self.forecasts)

    def __getitem__(self, rows: slice) -> "Labelled":
        start, stop, _ = rows.indices(len(self))
        kept = slice(*np.searchsorted(self.sampled, [start, stop]))
        return Labelled(
            self.forecasts[rows], self.outcomes[rows], self.sampled[kept] - start, self.inputs[kept]
        )

    def thinned(self, most: int) -> "Labelled":
        """With the inputs of at most this many records, evenly spread."""
        kept = np.unique(np.linspace(0, len(self.sampled), min(most, len(self.sampled)), False).astype(int))
        return Labelled(self.forecasts, self.outcomes, self.sampled[kept], self.inputs.take(kept))

    @classmethod
    def joined(cls, parts: Sequence["Labelled"]) -> "Labelled":
        """One after another."""
        starts = np.cumsum([0, *map(len, parts[:-1])])
        return cls(
            np.concatenate([part.forecasts for part in parts]),
            np.concatenate([part.outcomes for part in parts]),
            np.concatenate([part.sampled + start for part, start in zip(parts, starts, strict=True)]),
            concatenate([part.inputs for part in parts]),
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

    For classes, the trees fit one Newton step of the log loss, with the recalibrated log odds as the offset.
    """

    def __init__(self, task: Task, rows: Labelled) -> None:
        from sklearn.ensemble import HistGradientBoostingRegressor

        self.recalibration, self._task, self._trees = Recalibration(task, rows), task, []
        rows = rows.thinned(POLICY.shadow_rows)
        if len(rows.sampled) < POLICY.min_rows:
            return
        inputs = rows.inputs.dropna(axis="columns", how="all")
        self._levels = {str(name): commonest_levels(column) for name, column in inputs.items()}
        start = self.recalibration(rows.forecasts[rows.sampled])
        curvature = np.ones(start.shape)
        if task != "regression":  # a floor keeps one confident mistake from ruling a leaf
            curvature = start * (1 - start)
            curvature = np.maximum(curvature, POLICY.material_share * curvature.mean(0) + 1e-9)
        steps = (rows.outcomes[rows.sampled] - start) / curvature
        for j in range(start.shape[1]):
            trees = HistGradientBoostingRegressor(
                max_iter=POLICY.shadow_trees,
                max_leaf_nodes=POLICY.shadow_leaves,
                min_samples_leaf=POLICY.min_sample,
                l2_regularization=POLICY.min_cell_rows,
                categorical_features=[*(levels is not None for levels in self._levels.values()), False],
                early_stopping=False,
                random_state=0,
            )
            self._trees.append(trees.fit(self._features(rows, j), steps[:, j], curvature[:, j]))

    def __call__(self, rows: Labelled) -> Floats:
        """Its forecasts for the sampled records."""
        start = self.recalibration(rows.forecasts[rows.sampled])
        if not self._trees or not len(start):
            return start
        steps = np.column_stack(
            [trees.predict(self._features(rows, j)) for j, trees in enumerate(self._trees)]
        )
        if self._task == "regression":
            return np.asarray(start + steps)
        return _normalised(special.expit(special.logit(start) + steps))

    def _features(self, rows: Labelled, output: int) -> Floats:
        return np.column_stack([encode(rows.inputs, self._levels), rows.forecasts[rows.sampled, output]])


def _normalised(chances: Floats) -> Floats:
    return chances if chances.shape[1] == 1 else np.asarray(chances / chances.sum(1, keepdims=True))
