"""A time limit on a model.

No thread can be stopped from outside, so the model works in one of its own, which is abandoned if it hangs.
It is loaded there too, since what it opens may belong to one thread, as an SQLite connection does.
"""

import contextvars
import weakref
from collections.abc import Callable
from concurrent.futures import Future, wait
from dataclasses import replace
from functools import partial
from queue import SimpleQueue
from threading import Thread
from typing import Any, TypeVar

import sklearn

from ssa.errors import ModelTimeoutError
from ssa.models.model import Model

T = TypeVar("T")
_Jobs = SimpleQueue[tuple[Callable[[], Any], Future[Any]] | None]


def limited(load: Callable[[], Model], seconds: float) -> Model:
    """The model that `load` gives. Loading it, and each call, raise ModelTimeoutError after `seconds`."""
    worker, settings = _Worker(seconds), sklearn.get_config()
    worker.run("scikit-learn", lambda: sklearn.set_config(**settings))  # each thread has its own
    model = worker.run("Loading the model", load)
    return replace(model, call=lambda frame: worker.run(f"Model {model.name}", partial(model.call, frame)))


class _Worker:
    """A daemon thread. An executor's threads would be waited for when the process exits."""

    def __init__(self, seconds: float) -> None:
        self._seconds, self._jobs = seconds, _Jobs()
        Thread(target=_serve, args=[self._jobs], name="ssa-model", daemon=True).start()
        weakref.finalize(self, self._jobs.put, None)

    def run(self, subject: str, job: Callable[[], T]) -> T:
        future = Future[T]()
        self._jobs.put((partial(contextvars.copy_context().run, job), future))
        if not wait([future], self._seconds).done:
            raise ModelTimeoutError(
                f"{subject} took over {self._seconds:g} seconds. Run again, or raise `model_timeout`."
            )
        return future.result()


def _serve(jobs: _Jobs) -> None:
    while job := jobs.get():
        call, future = job
        try:
            future.set_result(call())
        except BaseException as error:
            future.set_exception(error)
        del job, call, future  # or the last frame would stay in memory
