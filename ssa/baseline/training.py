"""Read the training table: the role of each column, the inputs' segments, and a random sample."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from ssa.arrays import Array, values_of
from ssa.baseline import binning, spelling
from ssa.config.recipe import Recipe
from ssa.errors import ConfigError, DataError, ModelError, suggestion
from ssa.models.model import Model
from ssa.profiling.bins import SEGMENTS
from ssa.profiling.distribution import FORECAST
from ssa.profiling.rows import concatenate
from ssa.sources import amounts, header, limits, tables, values
from ssa.sources.columns import Column
from ssa.sources.files import ALL_ROWS, Table
from ssa.sources.header import IfPresent
from ssa.sources.raw import to_arrow
from ssa.sources.tables import TrainingTable

MIN_ROWS, SAMPLE_ROWS, SAMPLE_CELLS = 10, 20_000, 2_000_000


@dataclass(frozen=True, eq=False)
class LabelledTable:
    """Training or the hold-out, read as a batch would be, with whatever outcomes, days and ids it has."""

    frame: pd.DataFrame
    outcomes: "pd.Series[Any] | None"
    days: Array | None
    ids: Array
    """Hashed. A row with no id is left out."""


class Training:
    """The training table. `columns`, `extra`, `logged` and `target` are as in `Metadata`.

    Attributes:
        raw: The table as it came, with every column, and with amounts as numbers.
        kept: The columns that the baseline's samples keep: the model's, and those that cut slices.
        monitored: The model's columns that are tested for drift. `inputs` has their segments.
        order: The positions of the usable rows, shuffled. The first are `sampled`, and make the `sample`.
    """

    def __init__(self, table: TrainingTable, model: Model | None, recipe: Recipe) -> None:
        def column(name: str) -> Column:
            return _column(name, table, recipe)

        names = _model_columns(list(table.frame.columns), recipe, model)
        has_classes = (model and model.classes) or recipe.positive is not None
        table = table.with_text([recipe.id, recipe.time, recipe.target if has_classes else None])
        self.columns = tuple(map(column, names))
        if model and table.amounts.keys() & names:
            self.columns = spelling.as_taken(model, self.columns, table, recipe)
            table = table.with_text(c.name for c in self.columns if c.kind == "text")
        self.raw, self.recipe = (raw := table.frame), recipe
        limits.require_testable(raw[_monitored(names, recipe)], recipe.types)
        self.extra = tuple(column(name) for name in recipe.slices if name not in names)
        self.logged = column(recipe.forecast) if recipe.forecast else None
        self.target = column(recipe.target) if recipe.target else None
        self.table = self.read(raw)
        frame, self.order = self.table.frame, np.random.default_rng(0).permutation(len(raw))
        if self.logged:
            self.order = self.order[frame[self.logged.name].notna().to_numpy()[self.order]]
            require_rows(len(self.order), "logged forecasts")
        self.kept = [c.name for c in self.columns + self.extra]
        self.monitored = _monitored([c.name for c in self.columns if c.kind != "time"], recipe)
        self.inputs = [binning.fit(name, values_of(frame[name]), recipe, SEGMENTS) for name in self.monitored]
        self.sample_size = min(SAMPLE_ROWS, max(SAMPLE_CELLS // len(names), 2000))
        self.sampled = self.order[: self.sample_size]
        self.sample = frame.take(self.sampled).reset_index(drop=True)

    def read(self, table: Table) -> LabelledTable:
        """Read a table by training's column types. It may lack the outcome and the time."""
        recipe = self.recipe
        target = self.target and replace(self.target, name=IfPresent(self.target.name))
        wanted = [*self.columns, *self.extra, *filter(None, [self.logged, target])]
        time = IfPresent(recipe.time) if recipe.time else None
        roles: dict[str, Any] = {"key": recipe.id, "time": time, "zone": recipe.timezone}
        chunks = list(tables.read_chunks(table, wanted, recipe.reading, rows=ALL_ROWS, **roles))
        frame = concatenate([chunk.frame for chunk in chunks])
        outcomes = frame.pop(target.name) if target and target.name in frame else None
        days = [chunk.days for chunk in chunks if chunk.days is not None]
        keys = [chunk.key_text().drop_null().to_numpy(False) for chunk in chunks if chunk.keys is not None]
        ids = pd.util.hash_array(np.concatenate(keys), categorize=False) if keys else np.empty(0)
        return LabelledTable(frame, outcomes, np.concatenate(days) if days else None, ids)


def require_rows(count: int, what: str) -> None:
    """Refuse a table that is too short to take a baseline from."""
    if count < MIN_ROWS:
        raise DataError(f"it has {count} {what}, and a baseline needs at least {MIN_ROWS}")


def _column(name: str, table: TrainingTable, recipe: Recipe) -> Column:
    """A column's type, with what training shows of how its feed writes it."""
    cells = table.frame[name]
    column = Column.of(name, cells, recipe.types.get(name))
    if name in table.amounts:
        return replace(column, unit=amounts.unit_of(to_arrow(table.amounts[name])))
    if cells.dtype.kind == "f" and column.kind == "number" and cells.abs().le(1).sum() == cells.count() > 0:
        return replace(column, unit="fraction")
    if any(label != label.strip() for label in column.originals):  # then padding is the feed's own
        return column.keeping_new_text(map(values.label, column.categories or cells.dropna().unique()))
    return column


def _model_columns(present: Sequence[str], recipe: Recipe, model: Model | None) -> list[str]:
    _check_names(present, recipe)
    if model and model.features:
        try:
            taken = [present[i] for i in header.match(present, model.features).values()]
        except DataError as error:
            misfit = f"Model {model.name} does not fit the training table:"
            raise ModelError(f"{misfit} {error}", public=f"{misfit} {error.public}") from None
    else:
        unused = {recipe.id, recipe.time, *recipe.ignore}
        taken = [name for name in present if (name in recipe.inputs if recipe.inputs else name not in unused)]
    return [name for name in taken if name not in {recipe.target, recipe.forecast}]


def _monitored(taken: Sequence[str], recipe: Recipe) -> list[str]:
    untested = {recipe.id, recipe.time, *recipe.ignore}
    names = [name for name in taken if name not in untested and name in (recipe.inputs or taken)]
    if not names:
        raise ConfigError("No inputs are left to monitor. Check `inputs` and `ignore`.")
    if FORECAST in names:
        raise ConfigError(f"An input cannot be named {FORECAST}. Rename the column, or add it to `ignore`.")
    return names


def _check_names(present: Sequence[str], recipe: Recipe) -> None:
    # `id` and `time` are left out: batches may have them though training does not.
    for key in "target", "forecast", "inputs", "ignore", "types", "slices":
        setting = getattr(recipe, key)
        for name in [setting] if isinstance(setting, str) else setting or ():
            if name not in present:
                hint = suggestion(name, present)
                raise ConfigError(f"`{key}`: the training table has no column {name!r}.{hint}")
