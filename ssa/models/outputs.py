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
    task: Task
    width: int
    """Columns in the model's output, once any labels are spread into a column each."""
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
        seen = [label(outcome) for outcome in sorted(known, key=_natural)]
        if raw.dtype != np.float64:
            classes = sorted({*map(label, pd.Series(raw[:, 0]).dropna().unique())})
            raw = _spread(raw, classes)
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
            raise ConfigError(
                "`for_class` needs a classifier whose classes are known. Use `direction` instead."
            )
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
        """Each outcome as one number: the quantity, 1 for the event and else 0, or its class's place."""
        if self.task == "regression":
            return np.where(np.isfinite(outcomes.to_numpy(float)), outcomes.to_numpy(float), np.nan)
        labels, numbers = outcomes.astype("category").cat, list[float]()
        for outcome in labels.categories:
            try:
                numbers.append(self.by_number.index(_find(outcome, self.outcomes)))
            except ConfigError:
                if strictly_as:
                    known = listing(list(map(repr, self.outcomes)))
                    message = (
                        f"column {strictly_as!r}: {label(outcome)!r} is not an outcome; those are {known}"
                    )
                    raise DataError(message, strictly_as) from None
                numbers.append(np.nan)
        return np.array([*numbers, np.nan], float)[labels.codes]

    def shaped(self, numbers: Floats) -> Floats:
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
            raw = _spread(raw, self.classes)
        if raw.shape[1] != self.width:
            raise ModelError(f"Model {model} returned {raw.shape[1]} columns, where it had {self.width}.")
        return raw if self.task == "multiclass" else raw[:, self.event_column, None]


def logged_output(frame: pd.DataFrame, column: str | None) -> Array:
    """Logged forecasts, shaped like a model's output."""
    return np.asarray(frame[column])[:, None]


def _natural(outcome: Any) -> tuple[bool, Any]:
    return isinstance(outcome, str), outcome


def _spread(labels: Array, classes: Sequence[Any]) -> Floats:
    codes = pd.Index(classes, dtype=object).get_indexer(pd.Index(labels[:, 0], dtype=object))
    spread: Floats = np.vstack([np.eye(len(classes)), np.full(len(classes), np.nan)])[codes]
    return spread


def _event(positive: Label | None, names: Sequence[str]) -> str:
    if positive is not None:
        return _find(positive, names)
    words = sorted(names, key=lambda name: name.strip().lower())
    if tuple(word.strip().lower() for word in words) in _EVENTS:
        return words[1]
    raise ConfigError(
        f"The outcomes are {listing(list(map(repr, names)))}. Set `positive` to the one that is the event."
    )


def _find(positive: Label, names: Sequence[str], key: str = "positive") -> str:
    wanted = label(positive).strip().lower()
    alike = next((words for words in zip(*_EVENTS, strict=True) if wanted in words), ())
    for accepted in [wanted], alike:
        for name in names:
            if name.strip().lower() in accepted:
                return name
    raise ConfigError(f"`{key}` is {positive!r}, but the outcomes are {listing([repr(n) for n in names])}.")
