"""Load a model from a file or a module."""

import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import reduce
from importlib import import_module
from pathlib import Path
from typing import Any

from ssa.errors import ModelError
from ssa.models.model import Model, adapt, blend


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
    return re.fullmatch(r"[\w.]+:[\w.]+", source) is not None


def _load(source: str, folder: Path) -> Model:
    path = folder / Path(source).expanduser()
    if not is_reference(source) and not path.exists():
        raise ModelError(f"Model {source}: there is no such file.")
    try:
        with _importing_from(folder):
            if is_reference(source):
                module, attribute = source.split(":")
                return adapt(reduce(getattr, attribute.split("."), import_module(module)), source)
            import joblib

            return adapt(joblib.load(path), source)
    except ModelError:
        raise
    except Exception as error:
        raise ModelError(f"Model {source} cannot be loaded. {type(error).__name__}: {error}") from error


@contextmanager
def _importing_from(folder: Path) -> Iterator[None]:
    """Modules beside the config hold users' functions, and the classes that their model files name."""
    sys.path.insert(0, str(folder))
    try:
        yield
    finally:
        sys.path.remove(str(folder))
