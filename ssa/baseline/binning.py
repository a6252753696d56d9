"""Cut a variable into the bins that the `bins` setting gives it, or else into the default ones."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from ssa.arrays import Values
from ssa.config.recipe import Recipe
from ssa.errors import ConfigError, suggestion
from ssa.profiling.bins import Variable, quantile_edges
from ssa.profiling.distribution import FORECAST


def fit(name: str, values: Values, recipe: Recipe, default: int) -> Variable:
    """`default` is the number of bins for a variable that the recipe does not name."""
    if (given := recipe.bins.get(name)) is None:
        return Variable.fit(name, values, bins=default, classes=name == FORECAST)
    if isinstance(values, pd.Categorical):
        other = "Name a class's probability, as `(forecast: CLASS)`."
        remedy = other if name == FORECAST else "If it is a quantity, list it under `types` as a `number`."
        raise ConfigError(f"`bins`: {name} holds labels, and only numbers can be cut. {remedy}")
    present = values[np.isfinite(values)]
    if not len(present) or present.min() == present.max():
        raise ConfigError(f"`bins`: {name} does not vary in the baseline, so it cannot be cut.")
    edges = quantile_edges(values, given) if isinstance(given, int) else given
    variable = Variable.at_edges(name, values, edges, given=not isinstance(given, int))
    if np.count_nonzero(variable.counts[:-1]) < 2:
        extent = variable.grid.extent
        raise ConfigError(f"`bins`: {name} runs from {extent}, and these edges leave all of it in one bin.")
    return variable


def check_names(recipe: Recipe, known: Sequence[str]) -> None:
    """Refuse bins for a variable that is not tested."""
    for name in recipe.bins:
        if name not in known:
            hint = f" The forecast is named {FORECAST}." if name == recipe.forecast else None
            raise ConfigError(f"`bins`: there is no input {name!r}.{hint or suggestion(name, known)}")
