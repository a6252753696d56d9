"""Run detectors alone."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from ssa.config import Recipe, parse
from ssa.detectors import events
from ssa.detectors.panel import Panel
from ssa.errors import ConfigError
from ssa.sources import tables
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
    if isinstance(detectors, Mapping):
        recipe = parse(Recipe, {"detectors": detectors, **options}, "detect")
    else:
        recipe = Recipe.within(Path(detectors), options)
    if not recipe.detectors:
        raise ConfigError("There are no `detectors` to run.")
    with tables.naming(table, "The table"):
        frame = tables.read_training(table, recipe.reading, recipe.types)
        panel = Panel.fit(recipe, frame)
        require_time(panel, frame)
        found = events.read(panel.plan, events.load(panel.plan, frame, frame.columns[:1].tolist()))
    added: dict[str, Any] = {}
    for name, scores in panel.try_out(found, list(frame.columns)).items():
        added |= {name: scores.values, f"{name}_rule": scores.rules} if rules else {name: scores.values}
    return frame.assign(**added)


def require_time(panel: Panel, frame: pd.DataFrame) -> None:
    for name, used in panel.plan.uses.items():
        if panel.plan.time in used and panel.plan.time not in frame.columns:
            raise ConfigError(
                f"detector {name}: the table has no column {panel.plan.time!r}, which is its `time`."
            )
