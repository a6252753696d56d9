"""One shape for every kind of model."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ssa.core.arrays import Array
from ssa.errors import ModelError
from ssa.sources import header


@dataclass(frozen=True, eq=False)
class Model:
    name: str
    call: Callable[[pd.DataFrame], Any]
    features: tuple[str, ...] | None = None
    """The columns that it was fitted on, in its own order, if it knows them."""
    classes: tuple[Any, ...] | None = None

    def predict(self, frame: pd.DataFrame) -> Array:
        """An array of (records, outputs): numbers, or the labels that a function returned."""
        try:
            raw = np.asarray(self.call(frame))
        except ModelError:
            raise
        except Exception as error:
            first_lines = " ".join(str(error).split())[:300]
            raise ModelError(
                f"Model {self.name} failed with {type(error).__name__}: {first_lines}"
            ) from error
        if raw.ndim not in {1, 2} or len(raw) != len(frame) or not raw.size:
            raise ModelError(
                f"Model {self.name} returned an array of shape {raw.shape} for {len(frame)} records. "
                "It must return one forecast, or one row of class probabilities, for each."
            )
        raw = raw.reshape(len(frame), -1)
        if raw.dtype.kind in "OU" and any(isinstance(value, str) for value in raw[:100, 0]):
            return raw
        try:
            return raw.astype(np.float64)
        except (TypeError, ValueError):
            raise ModelError(f"Model {self.name} returned {raw[0, 0]!r}, which is not a forecast.") from None


def adapt(thing: Any, name: str | None = None) -> Model:
    """Wrap an estimator, a function of a DataFrame, or a list of (model, weight) pairs."""
    if isinstance(thing, Model):
        return thing
    name = name or getattr(thing, "__name__", type(thing).__name__)
    classes = getattr(thing, "classes_", None)
    classes = None if classes is None else tuple(np.asarray(classes).tolist())
    if hasattr(thing, "predict_proba"):
        call = thing.predict_proba
    elif hasattr(thing, "predict") and classes:
        call = _certain(thing.predict, classes)
    elif hasattr(thing, "predict"):
        call = thing.predict
    elif callable(thing):
        call = thing
    else:
        raise ModelError(f"Model {name} has no predict_proba or predict, and is not a function.")

    features = getattr(thing, "feature_names_in_", None)
    if features is not None and list(features)[:1] != ["Column_0"]:  # LightGBM's name for no name
        return Model(name, call, tuple(map(str, features)), classes)
    if hasattr(thing, "n_features_in_"):  # fitted on an array
        return Model(name, lambda frame: call(frame.to_numpy()), None, classes)
    return Model(name, call, None, classes)


def blend(members: Sequence[tuple[Model, float]]) -> Model:
    """The weighted mean of several models. Each gets its own columns."""
    models = [model for model, _ in members]
    weights = [weight for _, weight in members]
    if not weights or min(weights) <= 0:
        raise ModelError("An ensemble needs at least one model, and weights above zero.")
    name = " + ".join(model.name for model in models)
    classes = {model.classes for model in models} - {None}
    if len(classes) > 1:
        raise ModelError(f"The members of {name} have different classes: {sorted(map(str, classes))}.")

    def call(frame: pd.DataFrame) -> Any:
        outputs = [model.predict(_own_columns(model, frame)) for model in models]
        if max(output.shape[1] for output in outputs) == 2:
            outputs = [np.hstack([1 - out, out]) if out.shape[1] == 1 else out for out in outputs]
        return np.average(outputs, axis=0, weights=weights)

    features = tuple(dict.fromkeys(feature for model in models for feature in model.features or ()))
    known = all(model.features for model in models)
    return Model(name, call, features if known else None, next(iter(classes), None))


def _own_columns(model: Model, frame: pd.DataFrame) -> pd.DataFrame:
    if model.features is None:
        return frame.copy(deep=False)
    return frame.iloc[:, list(header.match(list(frame.columns), model.features).values())]


def _certain(predict: Callable[[Any], Any], classes: tuple[Any, ...]) -> Callable[[Any], Any]:
    """A classifier that gives no probabilities is wholly sure of the class that it picks."""
    return lambda frame: np.asarray(predict(frame)).reshape(-1, 1) == np.array(classes)
