"""ONNX models, with one input for each column or one for them all."""

from typing import Any

import numpy as np
import pandas as pd

from ssa.models.boosters import Call

_DTYPES = {"float": "float32", "double": "float64", "string": "object"}


def open_session(path: str) -> Any:
    """An ONNX Runtime session on one CPU thread."""
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    # With more threads, the order of a sum depends on the number of rows, and so would a record's reasons.
    options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])


def onnx(session: Any) -> tuple[Call, list[str] | None]:
    """The call and, if it has an input for each column, the feature names."""
    inputs = session.get_inputs()
    by_column = len(inputs) > 1

    def call(frame: pd.DataFrame) -> Any:
        parts = [frame.iloc[:, [i]] for i in range(len(inputs))] if by_column else [frame]
        feed = {spec.name: _tensor(part, spec) for spec, part in zip(inputs, parts, strict=True)}
        # A classifier gives its labels first, then its probabilities, often as a map for each row.
        last = session.run(None, feed)[-1]
        return pd.DataFrame(last).sort_index(axis="columns") if isinstance(last, list) else last

    return call, [spec.name for spec in inputs] if by_column else None


def _tensor(part: pd.DataFrame, spec: Any) -> Any:
    kind = spec.type.removeprefix("tensor(").removesuffix(")")
    if kind == "string":
        part = part.astype("str").fillna("")
    elif "int" in kind and (part % 1 != 0).any(axis=None):
        raise ValueError(f"input {spec.name!r} takes whole numbers only")
    tensor = np.ascontiguousarray(part.to_numpy(_DTYPES.get(kind, kind)))
    return tensor[:, 0] if len(spec.shape) == 1 else tensor
