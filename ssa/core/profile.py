"""A baseline's variables, and a batch's counts against them."""

import hashlib
from collections import Counter
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from ssa.core.arrays import Floats, Values, values_of
from ssa.core.bins import Variable
from ssa.core.grid import Tally

FORECAST = "(forecast)"
THREADED_FROM = 30_000  # rows; below this, starting threads costs more than it saves


@dataclass(frozen=True, eq=False)
class Profile:
    """All that is needed to judge some rows. Profiles add, so chunks, days and months agree."""

    rows: int
    tallies: tuple[Tally, ...]
    """One for each of `Reference.variables`."""
    failed: Mapping[tuple[str, str], int] = field(default_factory=dict)
    """Rows that failed each data check, by column and check."""
    reasons: Mapping[tuple[str, str], int] = field(default_factory=dict)
    """Rows with a high forecast, by the variable and segment of their first reason."""

    @property
    def digest(self) -> str:
        arrays = (array.tobytes() for tally in self.tallies for array in (tally.cells, tally.counts))
        return hashlib.sha256(b"".join(arrays)).hexdigest()[:16]

    @classmethod
    def total(cls, parts: Sequence["Profile"]) -> "Profile":
        if len(parts) == 1:
            return parts[0]
        failed: Counter[tuple[str, str]] = Counter()
        reasons: Counter[tuple[str, str]] = Counter()
        for part in parts:
            failed.update(part.failed)
            reasons.update(part.reasons)
        tallies = map(Tally.total, zip(*(part.tallies for part in parts), strict=True))
        return cls(sum(part.rows for part in parts), tuple(tallies), failed, reasons)


@dataclass(frozen=True, eq=False)
class Reference:
    """What batches are compared with."""

    inputs: tuple[Variable, ...]
    """The most important first."""
    forecasts: tuple[Variable, ...]
    watched: frozenset[str]
    classes: tuple[str, ...]
    """A multiclass model's classes; otherwise empty."""
    held_out: bool
    """Whether the forecasts come from rows that the model was not fitted on."""

    @property
    def variables(self) -> tuple[Variable, ...]:
        return self.inputs + self.forecasts

    def profile(self, frame: pd.DataFrame, forecasts: Floats) -> Profile:
        columns = [values_of(frame[variable.name]) for variable in self.inputs]
        columns += forecast_columns(forecasts, self.classes).values()

        def count(variable: Variable, values: Values) -> Tally:
            return variable.grid.count(values)

        with ThreadPoolExecutor() as threads:
            each = threads.map if len(frame) >= THREADED_FROM else map
            return Profile(len(frame), tuple(each(count, self.variables, columns)))


def forecast_columns(forecasts: Floats, classes: Sequence[str]) -> dict[str, Values]:
    """The forecast as variables. With many classes: the likeliest one, and each one's probability."""
    if not classes:
        return {FORECAST: forecasts[:, 0]}
    likeliest = np.where(np.isnan(forecasts[:, 0]), -1, forecasts.argmax(1))
    by_class = {f"(forecast: {name})": forecasts[:, i] for i, name in enumerate(classes)}
    return {FORECAST: pd.Categorical.from_codes(likeliest, pd.Index(classes)), **by_class}
