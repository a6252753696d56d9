"""What batches are compared with. All that is derived from it is worked out on first use."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TypeAlias

import numpy as np
import pandas as pd

from ssa.arrays import Array, Columns, Floats, Ints, Values
from ssa.drift.multivariate import Pockets
from ssa.drift.relationships import MOST_RELATED, Binning, Relationships
from ssa.drift.seasonality import Seasonality
from ssa.performance.metrics import Task, are_probabilities
from ssa.profiling.bins import Variable
from ssa.profiling.grid import Histogram
from ssa.profiling.rows import Rows

FORECAST = "(forecast)"
REPLAYED_ROWS = 6_000

Slice: TypeAlias = tuple[str, str]
"""A column and one of its levels."""


@dataclass(frozen=True, eq=False)
class Reference:
    inputs: tuple[Variable, ...]
    """The most important first."""
    forecasts: tuple[Variable, ...]
    watched: frozenset[str]
    task: Task
    classes: tuple[str, ...]
    """A multiclass model's classes; otherwise empty."""
    held_out: bool
    """Whether the forecast bins come from rows that the model was not fitted on."""
    logged: bool
    training: Rows
    """A sample, in random order. The relations are fitted on the first `fitted` of them."""
    fitted: int
    trial: Rows
    """What changes are replayed on: the hold-out, or else stand-ins made from other training rows."""
    slices: Mapping[Slice, tuple[Histogram, ...]] = field(default_factory=dict)
    whole: "Reference | None" = None
    """For a slice, the reference that it was cut from."""

    @property
    def measured(self) -> bool:
        """Whether the trial rows are a hold-out with real outcomes."""
        whole = self.whole or self
        return whole.trial.outcomes is not None and whole.fitted == len(whole.training)

    @property
    def variables(self) -> tuple[Variable, ...]:
        return self.inputs + self.forecasts

    def threshold(self, given: float | None) -> float:
        """One half, or for a score in points that which flags as many rows as there are events."""
        scores, outcomes = self.trial.forecasts, self.trial.outcomes
        if given is not None or self.task != "binary" or are_probabilities(scores):
            return 0.5 if given is None else given
        return float(np.quantile(scores, 0.5 if outcomes is None else 1 - outcomes.mean()))

    def columns(self, rows: Rows) -> dict[str, Values]:
        """Each variable's values."""
        inputs = {variable.name: rows.columns[variable.name] for variable in self.inputs}
        return inputs | forecast_columns(rows.forecasts, self.classes)

    def is_daily(self, name: str) -> bool:
        """Whether an input often has one value, or none, for the whole of a training day."""
        if self.training.days is None:
            return False
        days = pd.Series(self.training.columns[name]).groupby(self.training.days)
        return bool((days.nunique(dropna=False)[days.size() >= 5] == 1).mean() >= 0.1)

    @cached_property
    def by_slice(self) -> dict[Slice, "Reference"]:
        found = {}
        for (column, level), histograms in self.slices.items():
            variables = tuple(map(Variable.recounted, self.variables, histograms))
            training, trial = (
                rows.take(members(rows.columns, (column, level))) for rows in (self.training, self.trial)
            )
            found[column, level] = replace(
                self,
                inputs=variables[: len(self.inputs)],
                forecasts=variables[len(self.inputs) :],
                training=training,
                trial=trial,
                slices={},
                whole=self,
            )
        return found

    @cached_property
    def relations(self) -> Relationships:
        if self.whole:
            return self.whole.relations
        return Relationships.fit(self.inputs, self._fitted_columns)

    @cached_property
    def replayed(self) -> Rows:
        """The trial rows, cut down or repeated. Repeats average out the luck of which rows a replay hits."""
        return self.trial.take(np.arange(REPLAYED_ROWS) % len(self.trial))

    @cached_property
    def distinct(self) -> float:
        return min(len(self.trial) / REPLAYED_ROWS, 1)

    @cached_property
    def replayed_codes(self) -> Ints:
        return self.relations.binning.codes(self.replayed.columns)

    @cached_property
    def replayed_fits(self) -> Array:
        return self.relations.fits(self.replayed_codes)

    @cached_property
    def segmented(self) -> Binning:
        """The leading inputs' segments, and the forecast's."""
        return Binning([*self.inputs[:MOST_RELATED], self.forecasts[0].recut(5)])

    @cached_property
    def replayed_segments(self) -> Ints:
        return self.segmented.codes(self.columns(self.replayed))

    @cached_property
    def pockets(self) -> Pockets:
        if self.whole:
            return self.whole.pockets
        return Pockets.fit(self.inputs, self._fitted_columns)

    @cached_property
    def replayed_thin(self) -> float:
        return float(self.pockets.inside(self.replayed_segments).mean())

    @property
    def _fitted_columns(self) -> Columns:
        return {name: values[: self.fitted] for name, values in self.training.columns.items()}

    @cached_property
    def periods(self) -> Seasonality | None:
        if self.training.days is None:
            return None
        periods = Seasonality.fit(self.variables, self.columns(self.training), self.training.days)
        return periods if periods and periods.varying else None

    @cached_property
    def unrest(self) -> Floats:
        """How much each input's mean fit varies from one training day to another, beyond sampling."""
        if not self.periods:
            return np.zeros(len(self.relations.names))
        fits = pd.DataFrame(
            self.relations.fits(self.relations.binning.codes(self.training.columns)).T, dtype=float
        )
        days = fits.groupby(self.training.days)
        between = (days.mean().var() - days.var().mean() * (1 / days.size()).mean()).fillna(0).clip(lower=0)
        # Odd days are far odder than a variance suggests, and the oddest in training is still no fault.
        oddest = ((fits.mean() - days.mean().min()) / 3) ** 2 * between / days.mean().var()
        return np.asarray(np.fmax(2 * between, oddest))


def members(columns: Columns, key: Slice) -> Ints:
    column = columns[key[0]]
    return np.flatnonzero(column == (float(key[1]) if column.dtype == float else key[1]))


def forecast_columns(forecasts: Floats, classes: tuple[str, ...]) -> dict[str, Values]:
    """The forecast as variables. With many classes: the likeliest one, and each one's probability."""
    if not classes:
        return {FORECAST: forecasts[:, 0]}
    likeliest = np.where(np.isnan(forecasts[:, 0]), -1, forecasts.argmax(1))
    by_class = {f"(forecast: {name})": forecasts[:, i] for i, name in enumerate(classes)}
    return {FORECAST: pd.Categorical.from_codes(likeliest, pd.Index(classes)), **by_class}
