"""Find out whether a model takes each column of amounts as numbers, as text to parse, or as labels."""

import logging
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ssa.arrays import Array
from ssa.config.recipe import Recipe
from ssa.errors import ModelError
from ssa.models.model import Model
from ssa.sources import tables
from ssa.sources.amounts import Spelling
from ssa.sources.columns import Column
from ssa.sources.raw import to_arrow

TRIED_ROWS = 2000
log = logging.getLogger(__name__)


def as_taken(
    model: Model, columns: Sequence[Column], table: tables.TrainingTable, recipe: Recipe
) -> tuple[Column, ...]:
    """The model's columns, with each column of amounts in the form that it was fitted on.

    A model gets the text wherever it can take it, as in production. If another spelling of the same numbers
    changes its forecasts, they are labels to it, and so are monitored as labels.
    """
    rows = np.random.default_rng(0).permutation(len(table.frame))[:TRIED_ROWS]
    frame = tables.read_frame(table.frame.take(rows), columns, recipe.reading)
    numeric = pd.DataFrame({column.name: column.for_model(frame[column.name]) for column in columns})
    text = {name: table.amounts[name].array[rows] for name in numeric.columns if name in table.amounts}

    def output(spelled: Collection[str], other: Mapping[str, Any] | None = None) -> Array | None:
        given = numeric.copy()
        for name, cells in {**{name: text[name].copy() for name in spelled}, **(other or {})}.items():
            given[name] = cells
        with suppress(ModelError):
            if not pd.isna(result := model.predict(given)).any():
                return result
        return None

    spelled = _taken_as_text(list(text), recipe.types, lambda names: output(names) is not None)
    expected = output(spelled)

    def settled(column: Column) -> Column:
        if (name := column.name) not in spelled:
            if name in text and column.unit == "%":
                log.warning(
                    "Model %s gets column %r as numbers: 12.5 for 12.5%%, not 0.125", model.name, name
                )
            return column
        cells = table.amounts[name]
        spelling = Spelling.of(to_arrow(cells), table.decimal)
        parsed = replace(column, dtype=str(cells.dtype), spelling=spelling)
        respelled = parsed.for_model(frame[name])
        padded = respelled.str.replace(r"(\d)", r"0\1", n=1, regex=True)
        if all(_same(expected, output(spelled, {name: other})) for other in (respelled, padded)):
            return parsed
        log.info(
            "Model %s takes the amounts of column %r as labels, so they are tested as such", model.name, name
        )
        return Column.of(name, cells)

    return tuple(map(settled, columns))


def _taken_as_text(
    names: list[str], declared: Collection[str], works: Callable[[set[str]], bool]
) -> set[str]:
    """As many columns as the model can take as text. One that is declared a number is so only if it must."""
    every, free = set(names), [name for name in names if name not in declared]
    starts = [set(free), set(), every, *({name} for name in names), *(every - {name} for name in names)]
    spelled = next(filter(works, starts), set(free))
    for name in free:
        if name not in spelled and works(spelled | {name}):
            spelled.add(name)
    return spelled


def _same(expected: Array | None, output: Array | None) -> bool:
    if expected is None or output is None:
        return False
    return bool(np.allclose(output, expected) if expected.dtype == float else (output == expected).all())
