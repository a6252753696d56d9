"""A set of detectors that is ready to score any table."""

from collections.abc import Collection, Mapping
from contextlib import closing
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import pandas as pd
import pyarrow as pa

from ssa.config.recipe import Recipe
from ssa.detectors import events
from ssa.detectors.plan import Plan, typed
from ssa.detectors.scoring import Scores, Scoring
from ssa.errors import ConfigError, DataError
from ssa.sources import files, tables
from ssa.sources.raw import LoadedTable

if TYPE_CHECKING:
    from ssa.detectors.sandbox import Sandbox


@dataclass(frozen=True, eq=False)
class DetectorSet:
    plan: Plan
    side_tables: Mapping[str, pa.Table]

    @classmethod
    def fit(cls, recipe: Recipe, table: pd.DataFrame) -> "DetectorSet":
        """Take the columns' types from a table, and check every expression against them."""
        side_tables = read_side_tables(recipe)
        with closing(_sandbox(side_tables)) as sandbox:
            return cls(Plan.of(recipe, table, sandbox.mentions), side_tables)

    def only(self, names: Collection[str]) -> "DetectorSet":
        return replace(self, plan=self.plan.only(names))

    def score(self, found: pa.Table, known: Collection[str] = ()) -> dict[str, Scores]:
        with closing(_sandbox(self.side_tables)) as sandbox:
            return Scoring(self.plan, sandbox, found, [*known, *self.plan.detectors]).scores()

    def add_scores(self, loaded: LoadedTable, found: pa.Table) -> LoadedTable:
        """A table with a column for each detector. The events are its own, and then any others."""
        return loaded.with_columns({name: own.values for name, own in self.score(found).items()})

    def try_out(self, found: pa.Table, known: Collection[str]) -> dict[str, Scores]:
        """Score the table that gave the types. What fails there is the expression's fault, not the data's."""
        try:
            return self.score(found, known)
        except DataError as error:
            raise ConfigError(str(error)) from None


def read_side_tables(recipe: Recipe) -> dict[str, pa.Table]:
    found = {}
    for name, table in recipe.side_tables.items():
        try:
            with tables.naming(table, "the table"):
                found[name] = _side_table(tables.read_training(table, recipe.reading, recipe.types), recipe)
        except DataError as error:
            raise ConfigError(f"side_tables.{name}: {error}") from None
    return found


def _side_table(frame: pd.DataFrame, recipe: Recipe) -> pa.Table:
    columns = {}
    for name in frame.columns:
        column = typed(name, frame[name], recipe.types.get(name))
        columns[name] = events.converted(column, files.to_arrow(frame[name]), recipe.reading)
    return events.untyped_where_empty(pa.table(columns), recipe.types)


def _sandbox(side_tables: Mapping[str, pa.Table]) -> "Sandbox":
    from ssa.detectors.sandbox import Sandbox  # late, so that a baseline with no detectors loads no DuckDB

    return Sandbox(side_tables)
