"""What the pipelines share: how a step is run, and how a config's things are opened."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any, Protocol, TypeVar

from ssa.config import Config
from ssa.models.loading import resolve
from ssa.models.model import Model
from ssa.report import dashboard
from ssa.store import baselines
from ssa.store.database import Store

T = TypeVar("T")


class Runner(Protocol):
    def __call__(self, step: Callable[..., T], /, *arguments: Any) -> T: ...


Spread = Callable[[Callable[..., Any], Sequence[tuple[Any, ...]]], Iterable[Any]]
"""Like `starmap`, on other processes."""


def directly(step: Callable[..., T], /, *arguments: Any) -> T:
    return step(*arguments)


def open_store(config: Config, *, publish: bool = True) -> AbstractContextManager[Store]:
    return Store.open(config.path(config.store), config.name, publish=publish)


def draw_dashboard(config: Config) -> None:
    dashboard.write(config.path(config.store))


def load_model(config: Config) -> Model | None:
    return (
        resolve([(member.model, member.weight) for member in config.model], config.folder)
        if config.model
        else None
    )


def baseline_path(config: Config, version: int) -> Path:
    return baselines.location(config.path(config.store), config.name, version)


def thresholds_in_force(config: Config) -> dict[str, float | None]:
    levels = {
        f"detectors.{name}.{level}": score
        for name, detector in config.detectors.items()
        for level, score in detector.alert.model_dump(exclude_none=True).items()
    }
    return {**config.alerts.flat(), "threshold": config.threshold, **levels}
