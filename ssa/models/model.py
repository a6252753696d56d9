"""One interface for every kind of model: a DataFrame in, an array of outputs out."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ssa.arrays import Array
from ssa.errors import ModelError, ModelTimeoutError
from ssa.models import boosters, onnx
from ssa.sources import header


@dataclass(frozen=True, eq=False)
class Model:
    """A user's model behind an adapter. `adapt` makes one."""

    name: str
    call: Callable[[pd.DataFrame], Any]
    features: tuple[str, ...] | None = None
    """The columns that it was fitted on, in its own order, if it knows them."""
    classes: tuple[Any, ...] | None = None

    def predict(self, frame: pd.DataFrame) -> Array:
        """An array of (records, outputs): numbers, or the labels that a function returned."""
        try:
            raw = np.asarray(self.call(frame))
        except (ModelError, ModelTimeoutError):  # from an adapter or a member, which names itself
            raise
        except Exception as error:
            failure = f"Model {self.name} failed with {type(error).__name__}"
            cause = " ".join(str(error).split())[:300]
            hint = _spelling_hint(cause, list(frame.columns))
            raise ModelError(f"{failure}: {cause}{hint}", public=f"{failure}.") from error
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
            message = f"Model {self.name} returned {raw[0, 0]!r}, which is not a forecast."
            raise ModelError(message, public=f"Model {self.name} returned what is not a forecast.") from None


def _spelling_hint(error: str, columns: Sequence[str]) -> str:
    """If a function's error names a column that training spells differently, say so."""
    spelled = {header.plain(name): name for name in columns}
    for name in re.findall(r"'([^']+)'", error):
        if name not in columns and (given := spelled.get(header.plain(name))):
            return f". The training table calls that column {given!r}; rename it to {name!r}."
    return ""


def adapt(model: Any, name: str | None = None) -> Model:
    """Wrap an estimator, a booster, an ONNX session, an MLflow model or a function of a DataFrame."""
    if isinstance(model, Model):
        return model
    name = name or getattr(model, "__name__", type(model).__name__)
    libraries = {kind.__module__.partition(".")[0] for kind in type(model).__mro__}
    if "mlflow" in libraries and hasattr(model, "get_raw_model"):
        return _from_mlflow(model, name)
    classes = getattr(model, "classes_", None)
    classes = None if classes is None else tuple(np.asarray(classes).tolist())
    # A booster may come alone, or inside its library's scikit-learn wrapper.
    wrapper = _prediction_method(model, name, classes) if "sklearn" in libraries else None
    if "lightgbm" in libraries:
        call, features = boosters.lightgbm(model.booster_ if wrapper else model, wrapper)
    elif "xgboost" in libraries:
        call, features = boosters.xgboost(model.get_booster() if wrapper else model, wrapper, name)
    elif "onnxruntime" in libraries:
        call, features = onnx.onnx(model)
    else:
        call, features = _prediction_method(model, name, classes), getattr(model, "feature_names_in_", None)
        if features is None and hasattr(model, "n_features_in_"):  # fitted on an array
            return Model(name, lambda frame: call(frame.to_numpy()), None, classes)
    return Model(name, call, None if features is None else tuple(map(str, features)), classes)


def _prediction_method(model: Any, name: str, classes: tuple[Any, ...] | None) -> boosters.Call:
    if classes and not hasattr(model, "predict_proba"):
        # A classifier that gives no probabilities is wholly sure of the class that it picks.
        return lambda frame: np.asarray(model.predict(frame)).reshape(-1, 1) == np.array(classes)
    call: boosters.Call = getattr(model, "predict_proba", None) or getattr(model, "predict", model)
    if not callable(call):
        raise ModelError(f"Model {name} has no predict_proba or predict, and is not a function.")
    return call


def _from_mlflow(wrapper: Any, name: str) -> Model:
    """MLflow's own `predict` gives a classifier's labels, so the model inside is used where there is one."""
    with suppress(NotImplementedError):
        inner = adapt(wrapper.get_raw_model(), name)
        if inner.features or inner.classes:
            return inner
    schema = wrapper.metadata.get_input_schema()
    features = tuple(schema.input_names()) if schema and schema.has_input_names() else None
    return Model(name, wrapper.predict, features)


def blend(members: Sequence[tuple[Model, float]]) -> Model:
    """Soft voting: the weighted mean of several models' outputs. Each gets the columns it was fitted on."""
    models = [model for model, _ in members]
    weights = [weight for _, weight in members]
    if not weights or min(weights) <= 0:
        raise ModelError("An ensemble needs at least one model, and weights above zero.")
    name = " + ".join(model.name for model in models)
    classes = {model.classes for model in models} - {None}
    if len(classes) > 1:
        raise ModelError(f"The members of {name} have different classes: {sorted(map(str, classes))}.")

    def call(frame: pd.DataFrame) -> Any:
        outputs = [model.predict(_columns_for(model, frame)) for model in models]
        if max(output.shape[1] for output in outputs) == 2:
            outputs = [np.hstack([1 - out, out]) if out.shape[1] == 1 else out for out in outputs]
        return np.average(outputs, axis=0, weights=weights)

    # Libraries spell one column differently: LightGBM turns spaces into underscores.
    last_with = {header.plain(column): model for model in models for column in model.features or ()}
    features = [n for key, model in last_with.items() for n in model.features or () if header.plain(n) == key]
    known = all(model.features for model in models)
    return Model(name, call, tuple(features) if known else None, next(iter(classes), None))


def _columns_for(model: Model, frame: pd.DataFrame) -> pd.DataFrame:
    if model.features is None:
        return frame.copy(deep=False)
    return frame.iloc[:, list(header.match(list(frame.columns), model.features).values())]
