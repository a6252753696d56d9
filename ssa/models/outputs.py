"""What a model's output means: an event's probability, a class, or a quantity."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ssa.arrays import Array, Floats
from ssa.config.recipe import Label
from ssa.errors import ConfigError, DataError, ModelError
from ssa.formatting import listing
from ssa.profiling.distribution import Task
from ssa.sources.values import label

_EVENTS = [("0", "1"), ("false", "true"), ("no", "yes")]


@dataclass(frozen=True)
class Output:
    """How to read a model's output. Its field names are in the baseline's JSON."""

    task: Task
    width: int
    """Columns in the model's output, once any labels are one-hot encoded."""
    classes: tuple[str, ...] = ()
    positive: str | None = None
    event_column: int = 0
    outcomes: tuple[str, ...] = ()
    """A classifier's outcomes as the target spells them; for many classes, in their order."""

    @classmethod
    def infer(
        cls,
        raw: Array,
        classes: Sequence[Any] | None,
        outcomes: "pd.Series[Any] | None",
        rows: Array,
        positive: Label | None,
    ) -> "Output":
        """From a model's output on some training rows, the classes that it declares, and the outcomes."""
        known = [] if outcomes is None else outcomes.dropna().unique()[:1000]
        seen = [label(outcome) for outcome in sorted(known, key=_numbers_first)]
        if raw.dtype != np.float64:
            classes = sorted({*map(label, pd.Series(raw[:, 0]).dropna().unique())})
            raw = _one_hot(raw, classes)
        width = raw.shape[1]
        names = [label(name) for name in classes or (seen if len(seen) == width else range(width))]
        if width > 2:
            event = None if positive is None else _find(positive, names)
            recoded = len(seen) == width and set(seen) != set(names)
            return cls("multiclass", width, tuple(names), event, 0, tuple(seen if recoded else names))
        if width == 1:
            probabilities = np.nanmin(raw) >= 0 and np.nanmax(raw) <= 1
            if len(seen) == 2:
                return cls("binary", 1, (), _event(positive, seen), 0, tuple(seen))
            if probabilities and len(seen) < 2:
                return cls("binary", 1, (), None if positive is None else label(positive))
            return cls("regression", 1)

        both = tuple(seen if len(seen) == 2 else names)
        event = _event(positive, both)
        if classes and event in names:
            return cls("binary", 2, tuple(names), event, names.index(event), both)
        column = 1
        if outcomes is not None and len(seen) == 2:
            # The outcomes were recoded for fitting: the event's column is the one that is higher for events.
            happened = outcomes.iloc[rows].map(label).to_numpy() == event
            column = int((raw[:, 1] - raw[:, 1].mean()) @ happened >= 0)
        return cls("binary", 2, tuple(names), event, column, both)

    def aim(self, name: Label | None) -> tuple[int | None, bool]:
        """The output for a class (None for each record's likeliest), and whether to take 1 minus it."""
        if self.task == "multiclass":
            name = self.positive if name is None else name
            return None if name is None else self.classes.index(_find(name, self.classes, "for_class")), False
        if name is None:
            return 0, False
        if len(self.outcomes) != 2:
            problem = "`for_class` needs a classifier whose classes are known."
            raise ConfigError(f"{problem} Use `direction` instead.")
        return 0, _find(name, self.outcomes, "for_class") != self.positive

    def encode(self, outcomes: "pd.Series[Any]") -> Floats | None:
        """Outcomes in the shape of the forecasts. A blank or unknown one is NaN."""
        known = outcomes.dtype == float if self.task == "regression" else bool(self.outcomes)
        return self.shaped(self.numbered(outcomes)) if known else None

    @property
    def by_number(self) -> list[str]:
        """A classifier's outcomes, in the order that `numbered` gives them."""
        return sorted(self.outcomes, key=lambda name: self.task == "binary" and name == self.positive)

    def numbered(self, outcomes: "pd.Series[Any]", strictly_as: str | None = None) -> Floats:
        """Each outcome as one number: the quantity, 1 for the event and else 0, or its class's position.

        An unknown outcome is NaN, or an error if `strictly_as` names the column.
        """
        if self.task == "regression":
            return np.where(np.isfinite(outcomes.to_numpy(float)), outcomes.to_numpy(float), np.nan)
        labels = outcomes.astype("category").cat
        names = [_match(outcome, self.outcomes) for outcome in labels.categories]
        if strictly_as and None in names:
            value, where = label(labels.categories[names.index(None)]), f"column {strictly_as!r}:"
            reason = f"is not an outcome; those are {_quoted(self.outcomes)}"
            raise DataError(f"{where} {value!r} {reason}", strictly_as, public=f"{where} a value {reason}")
        numbers = [np.nan if name is None else self.by_number.index(name) for name in names]
        return np.array([*numbers, np.nan], float)[labels.codes]

    def shaped(self, numbers: Floats) -> Floats:
        """Numbered outcomes in the shape of the forecasts: one column, or one-hot for many classes."""
        if self.task != "multiclass":
            return numbers[:, None]
        return np.where(np.isnan(numbers[:, None]), np.nan, numbers[:, None] == np.arange(self.width))

    def spelled(self, numbers: Floats, numeric: bool) -> "pd.Series[Any]":
        """The inverse of `numbered`."""
        if self.task == "regression":
            return pd.Series(numbers)
        labels = pd.Series(pd.Categorical.from_codes(numbers.astype(int), pd.Index(self.by_number)))
        return labels.astype(float) if numeric else labels

    def forecasts(self, raw: Array, model: str) -> Floats:
        """An array of (records, 1), or of (records, classes) for a multiclass model."""
        if raw.dtype != np.float64:
            raw = _one_hot(raw, self.classes)
        if raw.shape[1] != self.width:
            raise ModelError(f"Model {model} returned {raw.shape[1]} columns, where it had {self.width}.")
        return raw if self.task == "multiclass" else raw[:, self.event_column, None]


def logged_output(frame: pd.DataFrame, column: str | None) -> Array:
    """Logged forecasts, shaped like a model's output."""
    return np.asarray(frame[column])[:, None]


def _numbers_first(outcome: Any) -> tuple[bool, Any]:
    return isinstance(outcome, str), outcome


def _one_hot(labels: Array, classes: Sequence[Any]) -> Floats:
    codes = pd.Index(classes, dtype=object).get_indexer(pd.Index(labels[:, 0], dtype=object))
    one_hot: Floats = np.vstack([np.eye(len(classes)), np.full(len(classes), np.nan)])[codes]
    return one_hot


def _event(positive: Label | None, names: Sequence[str]) -> str:
    """The positive class: the one that is named, or else the second of a pair such as no and yes."""
    if positive is not None:
        return _find(positive, names)
    words = sorted(names, key=lambda name: name.strip().lower())
    if tuple(word.strip().lower() for word in words) in _EVENTS:
        return words[1]
    raise ConfigError(f"The outcomes are {_quoted(names)}. Set `positive` to the one that is the event.")


def _find(given: Label, names: Sequence[str], key: str = "positive") -> str:
    if (name := _match(given, names)) is None:
        raise ConfigError(f"`{key}` is {given!r}, but the outcomes are {_quoted(names)}.")
    return name


def _match(given: Label, names: Sequence[str]) -> str | None:
    """The name that a label spells, in any letter case. Failing that, 1, true and yes are synonyms."""
    word = label(given).strip().lower()
    synonyms = next((words for words in zip(*_EVENTS, strict=True) if word in words), ())
    return next((n for words in ([word], synonyms) for n in names if n.strip().lower() in words), None)


def _quoted(names: Sequence[str]) -> str:
    return listing(list(map(repr, names)))
