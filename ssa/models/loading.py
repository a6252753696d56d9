"""Load a model from a file or a module."""

import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from inspect import getattr_static
from operator import attrgetter
from pathlib import Path
from threading import RLock
from typing import Any

from ssa import telemetry
from ssa.errors import ModelError
from ssa.models import onnx, recalibrated
from ssa.models.model import Model, adapt, blend

_EXTRAS = {"lightgbm": "lightgbm", "xgboost": "xgboost", "onnxruntime": "onnx", "mlflow": "mlflow"}
_IMPORTING = RLock()
_imported: set[Path] = set()
"""The files of the modules that were imported from a config's folder."""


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
    try:
        module, _, attribute = source.partition(":")
        with _IMPORTING, _importing_from(folder):
            loaded = attrgetter(attribute)(import_module(module)) if is_reference(source) else _read(path)
        return adapt(loaded, source)
    except ModelError:
        raise
    except Exception as error:
        extra = _EXTRAS.get(error.name or "") if isinstance(error, ModuleNotFoundError) else None
        mend = f" Install ssa-monitor with its `{extra}` extra." if extra else ""
        failure = f"Model {source} cannot be loaded. {type(error).__name__}"
        raise ModelError(f"{failure}: {error}.{mend}", public=f"{failure}.{mend}") from error


@contextmanager
def _importing_from(folder: Path) -> Iterator[None]:
    """Modules beside the config hold users' functions, and the classes that their model files name.

    Python caches modules by name alone, so those of other folders are dropped from the cache first.
    """
    stale = {name.partition(".")[0] for name, file in _own_modules() if _is_foreign(name, file, folder)}
    for name in [name for name in list(sys.modules) if name.partition(".")[0] in stale]:
        del sys.modules[name]
    before = set(sys.modules)
    sys.path.insert(0, str(folder))
    try:
        yield
    finally:
        sys.path.remove(str(folder))
        new = ((name, file) for name, file in _own_modules() if name.partition(".")[0] not in before)
        _imported.update(file for name, file in new if file == _file_in(folder, name))


def _own_modules() -> Iterator[tuple[str, Path]]:
    """The name and file of each cached module that is no library's."""
    for name, module in sys.modules.copy().items():
        file = getattr_static(module, "__file__", None)  # `getattr` would load a lazy module
        library = (top := name.partition(".")[0]) in sys.stdlib_module_names or top in {"__main__", "ssa"}
        if isinstance(file, str) and not library and not re.search(r"(site|dist)-packages", file):
            yield name, Path(file).resolve()


def _is_foreign(name: str, file: Path, folder: Path) -> bool:
    """Whether a cached module hides one in this folder, or came from another config's."""
    return file != here if (here := _file_in(folder, name)) else file in _imported


def _file_in(folder: Path, name: str) -> Path | None:
    stem = folder.joinpath(*name.split("."))
    return next((p.resolve() for p in [stem / "__init__.py", Path(f"{stem}.py")] if p.is_file()), None)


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
