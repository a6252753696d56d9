"""Score frames with a model, in the columns, order and dtypes that it was fitted on."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from ssa.arrays import Array, Floats, values_of
from ssa.errors import ModelError
from ssa.models.model import Model
from ssa.models.outputs import Output
from ssa.profiling.bins import Variable
from ssa.sources.columns import Column

DIGITS = 12


def raw_output(model: Model, columns: Sequence[Column], frame: pd.DataFrame) -> Array:
    """The model's output for a frame that has been read, given in training's dtypes."""
    frame = frame.reset_index(drop=True)
    given = {column.name: column.for_model(frame[column.name]) for column in columns}
    return model.predict(pd.DataFrame(given, copy=False))


@dataclass(frozen=True, eq=False)
class Scorer:
    """Gives a forecast for every row, or raises ModelError."""

    model: Model
    columns: Sequence[Column]
    output: Output

    def __call__(self, frame: pd.DataFrame) -> Floats:
        if not len(frame):
            return np.empty((0, self.output.width if self.output.task == "multiclass" else 1))
        forecasts = self.output.forecasts(raw_output(self.model, self.columns, frame), self.model.name)
        if bad := np.count_nonzero(~np.isfinite(forecasts).all(1)):
            records = f"{bad:,} of {len(frame):,} records"
            raise ModelError(f"Model {self.model.name} returned NaN or infinity for {records}.")
        return _rounded(forecasts)


@dataclass(frozen=True, eq=False)
class BatchScorer:
    """Scores what the model can take. A row with a kind of value that the model refuses gets NaN."""

    score: Scorer
    inputs: Sequence[Variable]
    example: pd.DataFrame
    """A training row. Each kind of novel value is tried in it, so the answer depends on no other row."""
    _refused: dict[tuple[str, str], bool] = field(default_factory=dict)

    def __call__(self, frame: pd.DataFrame) -> Floats:
        try:
            return self.score(frame)
        except ModelError:
            usable = np.ones(len(frame), bool)
            for variable in self.inputs:
                column = frame[variable.name]
                for kind, rows in _novel_values(variable, column):
                    if rows.any() and self._refuses(variable.name, kind, column[rows].array[:1]):
                        usable &= ~rows
            if usable.all():
                raise
        scored = self.score(frame[usable])
        forecasts = np.full((len(frame), scored.shape[1]), np.nan)
        forecasts[usable] = scored
        return forecasts

    def _refuses(self, name: str, kind: str, value: Any) -> bool:
        if (name, kind) not in self._refused:
            try:
                self.score(self.example.assign(**{name: value}))
                self._refused[name, kind] = False
            except ModelError:
                self._refused[name, kind] = True
        return self._refused[name, kind]


def _novel_values(variable: Variable, column: "pd.Series[Any]") -> Iterator[tuple[str, Array]]:
    """Kinds of values that training never had, each with the rows that hold one."""
    grid, values = variable.grid, values_of(column)
    cells = grid.locate(values)
    if not grid.counts[-1]:
        yield "blank", cells == grid.size - 1
    if isinstance(values, pd.Categorical):
        yield "unseen", cells % 2 == 0
    else:
        huge = np.abs(values) > np.finfo(np.float32).max
        yield "infinite", np.isinf(values)
        yield "huge", huge & np.isfinite(values)
        yield "below", (cells == 0) & ~huge
        yield "above", (cells == grid.size - 2) & ~huge
        yield "between", (cells % 2 == 0) & (cells > 0) & (cells < grid.size - 2)


def _rounded(forecasts: Floats) -> Floats:
    """Keep 12 significant digits. The rest vary with the order of a sum, and so with the chunking."""
    scale = 10.0 ** (DIGITS - 1 - np.floor(np.log10(np.maximum(np.abs(forecasts), 1e-200))))
    rounded: Floats = np.round(forecasts * scale) / scale
    return rounded
