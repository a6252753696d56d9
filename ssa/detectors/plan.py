"""Detectors, the order in which they run, and the types of the columns that they read."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, replace
from datetime import timedelta
from graphlib import CycleError, TopologicalSorter
from typing import Any

import pandas as pd

from ssa.config.detectors import Compound, Detector, Windowed
from ssa.config.recipe import Reading, Recipe, TypeName
from ssa.errors import ConfigError, suggestion
from ssa.sources import files, values
from ssa.sources.columns import Column

MEASURES = {"count", "distinct_count"}


@dataclass(frozen=True)
class Plan:
    """What a baseline keeps of its detectors. Its field names are in the baseline's JSON."""

    detectors: dict[str, Detector]
    uses: dict[str, tuple[str, ...]]
    """The columns and detectors that each one reads. A detector comes after those that it reads."""
    columns: tuple[Column, ...]
    time: str | None
    timezone: str
    reading: Reading

    @classmethod
    def of(cls, recipe: Recipe, table: pd.DataFrame, mentions: Callable[[str], set[str]]) -> "Plan":
        """Sort the detectors topologically. `mentions` gives the names that an SQL expression reads."""
        replaced = {name.casefold() for name in recipe.detectors}  # SQL ignores letter case
        columns = [n for n in table.columns if n != recipe.target and n.casefold() not in replaced]
        columns += [recipe.time] if recipe.time else []
        uses = {}
        for name, detector in recipe.detectors.items():
            with files.prefixing(f"detector {name}: ", ConfigError, ConfigError):
                uses[name] = tuple(sorted(set(_uses(detector, recipe, columns, mentions))))
        try:
            order = list(TopologicalSorter(uses).static_order())
        except CycleError as error:
            cycle = error.args[1][::-1]
            raise ConfigError(f"detector {cycle[0]} depends on itself: {' -> '.join(cycle)}.") from None
        read = [name for name in order if name not in uses and name != recipe.time]
        ordered = {name: uses[name] for name in order if name in uses}
        typed = tuple(event_column(name, table[name], recipe.types.get(name)) for name in read)
        return cls(recipe.detectors, ordered, typed, recipe.time, recipe.timezone, recipe.reading)

    def only(self, wanted: Collection[str]) -> "Plan":
        """Without what the wanted detectors do not need."""
        needed = set(wanted) & self.uses.keys()
        for name in reversed(self.uses):
            needed.update(self.uses[name] if name in needed else ())
        detectors = {name: detector for name, detector in self.detectors.items() if name in needed}
        uses = {name: used for name, used in self.uses.items() if name in needed}
        columns = tuple(column for column in self.columns if column.name in needed)
        return replace(self, detectors=detectors, uses=uses, columns=columns)

    @property
    def timed(self) -> bool:
        """Whether any detector reads the time column."""
        return any(self.time in used for used in self.uses.values())

    @property
    def reach(self) -> timedelta:
        """How far back an event can change a score. Windows over windows add up."""
        zero, reaches = timedelta(0), dict[str, timedelta]()
        for name, used in self.uses.items():
            window = max(rule.within or zero for rule in self.detectors[name].as_rules())
            reaches[name] = window + max((reaches.get(other, zero) for other in used), default=zero)
        return max(reaches.values(), default=zero)


def event_column(name: str, column: "pd.Series[Any]", declared: TypeName | None) -> Column:
    """The type of a column that detectors read.

    Whole numbers too long for a float are codes, or two entities could pass for one.
    No model was fitted on these columns, so padding never tells two values apart.
    """
    if declared is None and pd.api.types.is_integer_dtype(column) and (column.abs() >= 2**53).any():
        declared = "category"
    typed = Column.of(name, column, declared)
    tidied = set(values.tidy(values.texts(typed.originals)).to_pylist())
    return replace(typed, originals={key: level for key, level in typed.originals.items() if key in tidied})


def _uses(
    detector: Detector, recipe: Recipe, columns: list[str], mentions: Callable[[str], set[str]]
) -> Iterator[str]:
    rules = list(detector.as_rules())
    conditions = [detector.when, *(rule.condition for rule in rules)]
    scored = {name for score in {rule.score for rule in rules} for name in mentions(score)}
    yield from _require_known(detector.mitigated_by, recipe.detectors, "detector")
    if isinstance(detector, Compound):
        yield from _require_known([detector.of], recipe.detectors, "detector")
    if isinstance(detector, Windowed):
        if not recipe.time:
            raise ConfigError("its window needs `time`, the column that says when each event happened.")
        yield recipe.time
        yield from _require_known([*detector.per, *filter(None, [detector.distinct])], columns, "column")
        conditions += [detector.where, detector.unless]
        scored -= MEASURES
    mentioned = scored.union(*map(mentions, filter(None, conditions)))
    if recipe.target and recipe.target.casefold() in mentioned:
        raise ConfigError(f"it reads {recipe.target}, the target, which is not known when a batch is scored.")
    yield from (name for name in [*columns, *recipe.detectors] if name.casefold() in mentioned)


def _require_known(names: Collection[str], known: Collection[str], what: str) -> Collection[str]:
    for name in names:
        if name not in known:
            raise ConfigError(f"there is no {what} {name!r}.{suggestion(name, known)}")
    return names
