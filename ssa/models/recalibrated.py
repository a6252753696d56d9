"""A recalibrated model: a table that maps forecasts to corrected ones, and the model that it is for."""

import json
import os
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ssa.arrays import Array, Floats
from ssa.errors import ModelError
from ssa.models.model import Model

SUFFIXES = {".csv", ".parquet"}
COLUMNS = ["forecast", "recalibrated", "output", "model", "fingerprint", "since"]


def read(path: Path) -> pd.DataFrame:
    """A mapping that `ssa recalibrate` wrote."""
    if not path.is_file():
        raise ModelError(f"Model {path}: there is no such file.")
    mapping = pd.read_csv(path) if path.suffix.lower() == ".csv" else pd.read_parquet(path)
    if not set(COLUMNS) <= set(mapping.columns) or mapping.empty:
        raise ModelError(f"Model {path.name} is a table, but not one that `ssa recalibrate` wrote.")
    return mapping


def members(mapping: pd.DataFrame, path: Path) -> tuple[Any, Path]:
    """The models that the mapping is for, as the config gave them, and the config's folder."""
    if pd.isna(given := mapping["model"].iloc[0]):
        raise ModelError(
            f"Model {path.name} names no model file. Apply it where you score, then take a new baseline."
        )
    source = json.loads(given)
    return source["members"], Path(os.path.normpath(path.parent / source["folder"]))


def apply(mapping: pd.DataFrame, forecasts: Floats) -> Floats:
    """Interpolate each column linearly between its points. Several classes then add up to 1 again."""
    curves = [curve for _, curve in mapping.groupby("output")]
    mapped = np.column_stack(
        [np.interp(x, c["forecast"], c["recalibrated"]) for x, c in zip(forecasts.T, curves, strict=True)]
    )
    return mapped if len(curves) == 1 else np.asarray(mapped / mapped.sum(1, keepdims=True))


def wrap(model: Model, mapping: pd.DataFrame, name: str) -> Model:
    """The model with the mapping applied to its output."""
    outputs = np.unique(mapping["output"])

    def call(frame: pd.DataFrame) -> Array:
        raw = model.predict(frame)
        mapped = apply(mapping, raw[:, outputs])
        if raw.shape[1] > len(outputs):  # two classes, of which the mapping is for the event
            return np.where(np.arange(2) == outputs[0], mapped, 1 - mapped)
        return mapped

    return replace(model, name=name, call=call)
