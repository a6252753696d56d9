"""LightGBM and XGBoost, whose categorical inputs need pandas categories whatever a file's types were."""

import json
from collections.abc import Callable, Collection
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from ssa.errors import ModelError

Call = Callable[[Any], Any]


def lightgbm(booster: Any, call: Call | None) -> tuple[Call, list[str] | None]:
    """The call and the feature names, for a booster alone or inside the wrapper whose call is given."""
    names, predict = booster.feature_name(), call or booster.predict
    if names[0] == "Column_0":  # fitted on an array
        return lambda frame: predict(frame.to_numpy()), None
    declared = booster.params.get("categorical_column") or booster.params.get("categorical_feature") or []
    positions = {i for i in declared if isinstance(i, int)}
    # Codes that were plain integers in training stay so. LightGBM recodes the rest by their values.
    coded = positions if len(positions) == len(booster.pandas_categorical or []) else set()
    return lambda frame: predict(_with_categories(frame, coded)), names


def xgboost(booster: Any, call: Call | None, model: str) -> tuple[Call, list[str] | None]:
    """The same for XGBoost, which recodes categories only if it has stored their names."""
    stored = []
    if "c" in (booster.feature_types or []) and not booster.get_categories().empty():
        stored = booster.get_categories(export_to_arrow=True).to_arrow()
    known = {i: pd.Index(levels.to_pylist()) for i, (_, levels) in enumerate(stored) if levels is not None}
    predict = call or _xgboost_call(booster)

    def call_with_categories(frame: pd.DataFrame) -> Any:
        for i, (name, column) in enumerate(frame.items()):
            if i in known:  # a level that it never saw goes in as a blank
                frame[name] = pd.Categorical.from_codes(known[i].get_indexer(pd.Index(column)), known[i])
            elif _is_text(column.dtype):
                raise ModelError(
                    f"Model {model}: it does not know the names of its categories. Give the training table "
                    "as Parquet or a DataFrame, with the category dtypes that it was fitted on."
                )
        return predict(frame)

    return call_with_categories, booster.feature_names


def _xgboost_call(booster: Any) -> Call:
    objective = json.loads(booster.save_config())["learner"]["objective"]["name"]
    best = booster.attr("best_iteration")  # set by early stopping
    predict = partial(booster.inplace_predict, iteration_range=(0, 0 if best is None else int(best) + 1))
    if objective == "multi:softmax":  # which would give class numbers
        return lambda frame: special.softmax(predict(frame, predict_type="margin"), axis=1)
    return predict


def _is_text(dtype: Any) -> bool:
    return bool(dtype == np.dtype(object)) or isinstance(dtype, pd.StringDtype)


def _with_categories(frame: pd.DataFrame, positions: Collection[int]) -> pd.DataFrame:
    for i, (name, dtype) in enumerate(frame.dtypes.items()):
        if (i in positions or _is_text(dtype)) and not isinstance(dtype, pd.CategoricalDtype):
            column = frame[name]
            categories = column.astype("category").cat
            # A blank widens integers to floats.
            integers = column.dtype == float and (column.dropna() % 1 == 0).all()
            frame[name] = categories.rename_categories(int if integers else {})
    return frame
