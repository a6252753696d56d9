"""Run detectors alone."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from ssa.config import Recipe, parse
from ssa.core.detectors import Windowed
from ssa.detectors import events
from ssa.detectors.panel import Panel
from ssa.errors import ConfigError
from ssa.sources import header, tables
from ssa.sources.files import Table


def detect(
    table: Table,
    detectors: Mapping[str, Any] | str | os.PathLike[str],
    *,
    rules: bool = False,
    **options: Any,
) -> pd.DataFrame:
    """The table, with a column of scores for each detector. It needs no model or baseline.

    `detectors` is the config's mapping of that name, or the path of a YAML file that has one. `rules` adds a
    column `<name>_rule` with the rule that fired. The other keywords are the config's: `time`, `timezone`,
    `side_tables`, `types` and `reading`.
    """
    if isinstance(detectors, str | os.PathLike):
        recipe = Recipe.within(Path(detectors), options)
    else:
        recipe = parse(Recipe, {"detectors": detectors, **options}, "detect")
    if not recipe.detectors:
        raise ConfigError("There are no `detectors` to run.")
    with tables.naming(table, "The table"):
        frame = tables.read_training(table, recipe.reading, recipe.types)
        named = _as_configured(frame, recipe)
        panel = Panel.fit(recipe, named)
        require_time(panel, named)
        found = events.read(panel.plan, events.load(panel.plan, named, named.columns[:1].tolist()))
    found = events.untyped_where_empty(found, recipe.types)
    added: dict[str, Any] = {}
    for name, scores in panel.try_out(found, list(named.columns)).items():
        added |= {name: scores.values, f"{name}_rule": scores.rules} if rules else {name: scores.values}
    return frame.assign(**added)


def _as_configured(frame: pd.DataFrame, recipe: Recipe) -> pd.DataFrame:
    """As in a batch, the header's letter case and padding make no difference."""
    windowed = [own for own in recipe.detectors.values() if isinstance(own, Windowed)]
    keys = [recipe.time, *(name for own in windowed for name in [*own.per, own.distinct])]
    return frame.set_axis(header.respelled(list(frame.columns), keys), axis="columns")


def require_time(panel: Panel, frame: pd.DataFrame) -> None:
    for name, used in panel.plan.uses.items():
        if panel.plan.time in used and panel.plan.time not in frame.columns:
            raise ConfigError(
                f"detector {name}: the table has no column {panel.plan.time!r}, which is its `time`."
            )
