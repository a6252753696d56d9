"""What the workflows share: opening a config's store, model and baselines."""

from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

from ssa.config import Config
from ssa.models import timeouts
from ssa.models.loading import resolve
from ssa.models.model import Model
from ssa.report import dashboard
from ssa.store import baselines
from ssa.store.database import Store


def open_store(config: Config, *, publish: bool = True) -> AbstractContextManager[Store]:
    """Hold the monitor's store for one transaction."""
    return Store.open(config.store_folder, config.name, publish=publish)


def draw_dashboard(config: Config) -> None:
    """Draw the pages whose rows have changed."""
    dashboard.write(config.store_folder)


def load_model(config: Config) -> Model | None:
    """The config's model, or the weighted blend of its models."""
    members = [(member.model, member.weight) for member in config.model or ()]
    return limited_model(config, members, config.folder) if members else None


def limited_model(config: Config, given: Any, folder: Path | None = None) -> Model:
    """Any model, held to the config's `model_timeout`."""
    if not config.model_timeout:
        return resolve(given, folder)
    return timeouts.limited(lambda: resolve(given, folder), config.model_timeout)


def baseline_path(config: Config, version: int) -> Path:
    """The folder of a saved baseline."""
    return baselines.location(config.store_folder, config.name, version)


def thresholds_in_force(config: Config) -> dict[str, float | str | None]:
    """Every threshold by its dotted key, for the history to note changes."""
    levels = {
        f"detectors.{name}.{level}": score
        for name, detector in config.detectors.items()
        for level, score in detector.alert.model_dump(exclude_none=True).items()
    }
    return {**config.alerts.flat(), "threshold": config.threshold, **levels}
