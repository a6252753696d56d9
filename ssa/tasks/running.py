"""Run each step as a Prefect task that is tried again after an I/O error, and after nothing else."""

from collections.abc import Callable
from typing import Any, TypeVar

from prefect import task
from prefect.cache_policies import NO_CACHE

from ssa.errors import redacted
from ssa.pipeline.runner import Runner

T = TypeVar("T")
RETRY_DELAYS = [1.0, 5.0, 20.0]


class TaskRunner(Runner):
    """Only for use inside a flow: outside one, each Dask worker would start a Prefect server of its own."""

    def bind(self, step: Callable[..., T], /, *arguments: Any) -> Callable[[], T]:
        """A step as a Prefect task, which is retried after an `OSError`."""

        # The arguments stay in the closure, where Prefect neither walks through them nor stores them.
        @task(
            name=step.__name__.replace("_", "-"),
            retries=len(RETRY_DELAYS),
            retry_delay_seconds=RETRY_DELAYS,
            retry_condition_fn=lambda task, task_run, state: isinstance(state.data, OSError),
            cache_policy=NO_CACHE,
            persist_result=False,
        )
        def call() -> T:
            with redacted():
                return step(*arguments)

        return call

    def client(self, cluster: Any) -> Any:
        """A Dask client whose jobs Prefect tracks."""
        from prefect_dask.client import PrefectDaskClient

        return PrefectDaskClient(cluster, set_as_default=False)


as_task = TaskRunner()
