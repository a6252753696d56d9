"""A set of detectors that is ready to score any table."""

from collections.abc import Collection, Mapping
from contextlib import closing
from dataclasses import dataclass, replace

import pandas as pd
import pyarrow as pa

from ssa.config.recipe import Recipe
from ssa.detectors import events
from ssa.detectors.plan import Plan, event_column
from ssa.detectors.sandbox import Sandbox
from ssa.detectors.scoring import Scores, Scoring
from ssa.errors import ConfigError
from ssa.sources import files, tables
from ssa.sources.raw import LoadedTable


@dataclass(frozen=True, eq=False)
class DetectorSet:
    """A plan, with the side tables that its expressions may query."""

    plan: Plan
    side_tables: Mapping[str, pa.Table]

    @classmethod
    def fit(cls, recipe: Recipe, table: pd.DataFrame) -> "DetectorSet":
        """Take the columns' types from a table, and check every expression against them."""
        side_tables = read_side_tables(recipe)
        with closing(Sandbox(side_tables)) as sandbox:
            return cls(Plan.of(recipe, table, sandbox.mentions), side_tables)

    def only(self, names: Collection[str]) -> "DetectorSet":
        """The named detectors, and those that they read."""
        return replace(self, plan=self.plan.only(names))

    def score(self, table: pa.Table, known: Collection[str] = ()) -> dict[str, Scores]:
        """Each detector's scores for a table of events. `known` are names to suggest for a mistyped one."""
        with closing(Sandbox(self.side_tables)) as sandbox:
            return Scoring(self.plan, sandbox, table, [*known, *self.plan.detectors]).scores()

    def add_scores(self, loaded: LoadedTable, table: pa.Table) -> LoadedTable:
        """`loaded` with a column for each detector. `table` holds its events, and then any earlier ones."""
        return loaded.with_columns({name: scores.values for name, scores in self.score(table).items()})

    def try_out(self, table: pa.Table, known: Collection[str]) -> dict[str, Scores]:
        """Score the table that gave the types. What fails there is the expression's fault, not the data's."""
        with files.prefixing("", raised=ConfigError):
            return self.score(table, known)


def read_side_tables(recipe: Recipe) -> dict[str, pa.Table]:
    """The config's `side_tables`, typed as events are."""
    return {name: _side_table(name, table, recipe) for name, table in recipe.side_tables.items()}


def _side_table(key: str, table: files.Table, recipe: Recipe) -> pa.Table:
    with files.prefixing(f"side_tables.{key}: ", raised=ConfigError), tables.naming(table, "the table"):
        frame, columns = tables.read_training(table, recipe.reading, recipe.types), {}
        for name in frame.columns:
            column = event_column(name, frame[name], recipe.types.get(name))
            columns[name] = events.converted(column, files.to_arrow(frame[name]), recipe.reading)
        return events.untyped_where_empty(pa.table(columns), recipe.types)
