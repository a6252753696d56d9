"""SSA Monitor: what drives a model, why it scored each record as it did, and when it needs a refresh."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from ssa.errors import ConfigError, DataError, ModelError, SsaError, StoreError

if TYPE_CHECKING:
    from ssa.baseline import Baseline, Comparison
    from ssa.detectors.api import detect
    from ssa.monitor import Monitor

__all__ = [
    "Baseline",
    "Comparison",
    "ConfigError",
    "DataError",
    "ModelError",
    "Monitor",
    "SsaError",
    "StoreError",
    "detect",
]
_MODULES = {"Baseline": "baseline", "Comparison": "baseline", "Monitor": "monitor", "detect": "detectors.api"}


def __getattr__(name: str) -> Any:
    # Loaded on use, so that `ssa --help` does not wait for pandas.
    if name in _MODULES:
        return getattr(import_module(f"ssa.{_MODULES[name]}"), name)
    raise AttributeError(f"module 'ssa' has no attribute {name!r}")
