"""Spread work over Dask workers."""

import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import cache, partial
from typing import Any

from ssa.config import Config
from ssa.errors import ConfigError, SsaError
from ssa.pipeline.steps import Spread


@contextmanager
def workers(config: Config, *, as_tasks: bool = False) -> Iterator[Spread | None]:
    """None without `dask`. The workers start at the first job."""
    with ExitStack() as stack:
        connect = cache(lambda: _client(config, stack))

        def spread(step: Callable[..., Any], jobs: Sequence[tuple[Any, ...]]) -> Iterator[Any]:
            client = connect()
            from distributed import KilledWorker

            from ssa.tasks.running import task_of

            # Outside a flow they are plain calls, or each worker would start a Prefect server of its own.
            calls = (task_of(step, *job) if as_tasks else partial(step, *job) for job in jobs)
            futures = [client.submit(call, pure=False) for call in calls]
            try:
                while futures:
                    yield futures.pop(0).result()
            except KilledWorker:
                raise SsaError("Dask workers died again and again. They may be short of memory.") from None

        yield spread if config.dask else None


def _client(config: Config, stack: ExitStack) -> Any:
    try:
        from distributed import LocalCluster
        from prefect_dask.client import PrefectDaskClient
    except ImportError:
        raise ConfigError(
            "`dask` needs the package's `dask` extra: in a clone, pip install '.[dask]'"
        ) from None
    cluster: Any = config.dask
    if isinstance(cluster, int):
        own = LocalCluster(
            n_workers=cluster,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address="127.0.0.1:0",
            silence_logs=logging.ERROR,
        )
        cluster = stack.enter_context(own)
    return stack.enter_context(PrefectDaskClient(cluster, set_as_default=False))
