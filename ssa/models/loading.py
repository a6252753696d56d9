"""Load a model from a file or a module."""

import os
import re
import sys
from importlib import import_module
from operator import attrgetter
from pathlib import Path
from typing import Any

from ssa import telemetry
from ssa.errors import ModelError
from ssa.models import onnx, recalibrated
from ssa.models.model import Model, adapt, blend

_EXTRAS = {"lightgbm": "lightgbm", "xgboost": "xgboost", "onnxruntime": "onnx", "mlflow": "mlflow"}


def resolve(given: Any, folder: Path | None = None) -> Model:
    """A model from an object, a path, a `module:callable`, or a list of these or of (model, weight) pairs."""
    if isinstance(given, list | tuple):
        pairs = [member if isinstance(member, list | tuple) else (member, 1) for member in given]
        members = [(resolve(member, folder), weight) for member, weight in pairs]
        return members[0][0] if len(members) == 1 else blend(members)
    if isinstance(given, str | os.PathLike):
        return _load(os.fspath(given), folder or Path.cwd())
    return adapt(given)


def is_reference(source: str) -> bool:
    """Whether a model is given as `module:callable`, and not as a path."""
    return re.fullmatch(r"[\w.]+:[\w.]+", source) is not None


def _load(source: str, folder: Path) -> Model:
    path = folder / Path(source).expanduser()
    if not is_reference(source) and not path.exists():
        raise ModelError(f"Model {source}: there is no such file.")
    if not is_reference(source) and path.suffix.lower() in recalibrated.SUFFIXES:
        mapping = recalibrated.read(path)
        return recalibrated.wrap(resolve(*recalibrated.members(mapping, path)), mapping, source)
    # Modules beside the config hold users' functions, and the classes that their model files name.
    sys.path.insert(0, str(folder))
    try:
        module, _, attribute = source.partition(":")
        loaded = attrgetter(attribute)(import_module(module)) if is_reference(source) else _read(path)
        return adapt(loaded, source)
    except ModelError:
        raise
    except Exception as error:
        extra = _EXTRAS.get(error.name or "") if isinstance(error, ModuleNotFoundError) else None
        mend = f" Install ssa-monitor with its `{extra}` extra." if extra else ""
        failure = f"Model {source} cannot be loaded. {type(error).__name__}"
        raise ModelError(f"{failure}: {error}.{mend}", public=f"{failure}.{mend}") from error
    finally:
        sys.path.remove(str(folder))


def _read(path: Path) -> Any:
    """Boosters are saved under many endings, so a file's first bytes say what it is."""
    if path.is_dir():
        telemetry.switch_off()
        return import_module("mlflow.pyfunc").load_model(str(path))
    if path.suffix.lower() == ".onnx":
        return onnx.open_session(str(path))
    with path.open("rb") as stream:
        head = stream.read(4)
    if head == b"tree":
        return import_module("lightgbm").Booster(model_file=path)
    if head.startswith(b"{"):
        return import_module("xgboost").Booster(model_file=bytearray(path.read_bytes()))
    return import_module("joblib").load(path)
