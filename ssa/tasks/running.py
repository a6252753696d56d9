"""Run a step as a task that is tried again after an I/O error, and after nothing else."""

from collections.abc import Callable
from typing import Any, TypeVar

from prefect import Task, task
from prefect.cache_policies import NO_CACHE
from prefect.client.schemas.objects import State

T = TypeVar("T")
RETRY_DELAYS = [1.0, 5.0, 20.0]


def failed_on_io(_task: Any, _run: Any, state: State[Any]) -> bool:
    return isinstance(state.data, OSError)


def task_of(step: Callable[..., T], /, *arguments: Any) -> Task[[], T]:
    # The arguments stay in the closure, where Prefect neither walks through them nor stores them.
    @task(
        name=step.__name__.replace("_", "-"),
        retries=len(RETRY_DELAYS),
        retry_delay_seconds=RETRY_DELAYS,
        retry_condition_fn=failed_on_io,
        cache_policy=NO_CACHE,
        persist_result=False,
    )
    def call() -> T:
        return step(*arguments)

    return call


def as_task(step: Callable[..., T], /, *arguments: Any) -> T:
    return task_of(step, *arguments)()
