"""How a workflow's steps are run: as plain calls, and for a config with `dask`, on workers."""

import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import cache, partial
from importlib.util import find_spec
from typing import Any, TypeVar

from ssa.errors import ConfigError, SsaError

T = TypeVar("T")
_KILLED = "Dask workers died again and again. They may be short of memory."
Spread = Callable[[Callable[..., Any], Sequence[tuple[Any, ...]]], Iterable[Any]]
"""Like `starmap`, on other processes."""


class Runner:
    """Runs steps as plain calls. `ssa.tasks.running.TaskRunner` makes each a Prefect task instead."""

    def __call__(self, step: Callable[..., T], /, *arguments: Any) -> T:
        return self.bind(step, *arguments)()

    def bind(self, step: Callable[..., T], /, *arguments: Any) -> Callable[[], T]:
        """A step with its arguments, ready to be called here or sent to a worker."""
        return partial(step, *arguments)

    def client(self, cluster: Any) -> Any:
        """A Dask client that can submit what `bind` returns."""
        from distributed import Client

        return Client(cluster, set_as_default=False)

    @contextmanager
    def workers(self, dask: int | str | None) -> Iterator[Spread | None]:
        """A number of local workers, or a scheduler's. They are started or reached at the first job."""
        with ExitStack() as stack:
            connect = cache(lambda: stack.enter_context(self.client(_cluster(dask, stack))))

            def spread(step: Callable[..., Any], jobs: Sequence[tuple[Any, ...]]) -> Iterator[Any]:
                client = connect()
                from distributed import KilledWorker

                futures = [client.submit(self.bind(step, *job), pure=False) for job in jobs]
                try:
                    while futures:
                        yield futures.pop(0).result()
                except KilledWorker:
                    raise SsaError(_KILLED) from None

            yield spread if dask else None


directly = Runner()


def _cluster(dask: int | str | None, stack: ExitStack) -> Any:
    if not find_spec("prefect_dask"):  # the extra's one package, which brings Dask
        raise ConfigError("`dask` needs the package's `dask` extra: in a clone, pip install '.[dask]'")
    if isinstance(dask, str):
        return dask
    from distributed import LocalCluster

    loopback: dict[str, Any] = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    cluster = LocalCluster(n_workers=dask, threads_per_worker=1, silence_logs=logging.ERROR, **loopback)
    return stack.enter_context(cluster)
