"""The stored distribution: the baseline's counts for each input and for the forecast."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Literal, TypeAlias

import numpy as np
import pandas as pd

from ssa.arrays import Columns, Floats, Ints, Values
from ssa.profiling.bins import Variable
from ssa.profiling.grid import Histogram
from ssa.profiling.rows import Rows

FORECAST = "(forecast)"

Task: TypeAlias = Literal["binary", "multiclass", "regression"]
Slice: TypeAlias = tuple[str, str]
"""A column and one of its levels."""


@dataclass(frozen=True, eq=False)
class Distribution:
    """What a batch's counts are tested against."""

    inputs: tuple[Variable, ...]
    """The most important first."""
    forecasts: tuple[Variable, ...]
    watched: frozenset[str]
    task: Task
    classes: tuple[str, ...]
    """A multiclass model's classes; otherwise empty."""
    held_out: bool
    """Whether the forecast's counts come from rows that the model was not fitted on."""
    logged: bool
    """Whether batches bring their forecasts, instead of being scored."""
    slices: Mapping[Slice, tuple[Histogram, ...]] = field(default_factory=dict)

    @property
    def variables(self) -> tuple[Variable, ...]:
        """The inputs, and then the forecast's variables."""
        return self.inputs + self.forecasts

    def columns(self, rows: Rows) -> dict[str, Values]:
        """Each variable's values in some rows."""
        inputs = {variable.name: rows.columns[variable.name] for variable in self.inputs}
        return inputs | forecast_columns(rows.forecasts, self.classes)

    def within(self, key: Slice) -> "Distribution":
        """The same bins, with the counts of one slice."""
        variables, split = tuple(map(Variable.recounted, self.variables, self.slices[key])), len(self.inputs)
        return replace(self, inputs=variables[:split], forecasts=variables[split:], slices={})


def members(columns: Columns, key: Slice) -> Ints:
    """The positions of the rows in a slice."""
    column = columns[key[0]]
    return np.flatnonzero(column == (float(key[1]) if column.dtype == float else key[1]))


def forecast_columns(forecasts: Floats, classes: tuple[str, ...]) -> dict[str, Values]:
    """The forecast as variables. With many classes: the likeliest one, and each one's probability."""
    if not classes:
        return {FORECAST: forecasts[:, 0]}
    likeliest = np.where(np.isnan(forecasts[:, 0]), -1, forecasts.argmax(1))
    by_class = {f"(forecast: {name})": forecasts[:, i] for i, name in enumerate(classes)}
    return {FORECAST: pd.Categorical.from_codes(likeliest, pd.Index(classes)), **by_class}
