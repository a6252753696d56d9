"""Run monitors on their schedules."""

import asyncio
import logging
import signal
import traceback
from collections.abc import Mapping
from contextlib import nullcontext, suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any
from uuid import UUID

from filelock import FileLock
from prefect import flow
from prefect.client.orchestration import get_client
from prefect.client.schemas.filters import FlowRunFilter
from prefect.client.schemas.objects import State
from prefect.runner import Runner
from prefect.schedules import Cron, Interval, Schedule
from prefect.states import Cancelled

from ssa.config import Config
from ssa.errors import ConfigError, SsaError, public
from ssa.flows import monitoring, server
from ssa.pipeline import health, notifying
from ssa.pipeline.steps import open_store
from ssa.store import baselines
from ssa.tasks.running import as_task

LONGEST_RUN = timedelta(hours=12)
log = logging.getLogger(__name__)


@flow(name="ssa-monitor", persist_result=False, timeout_seconds=LONGEST_RUN.total_seconds())
def scheduled(config: str, occasion: str = "daily") -> None:
    """Take all pending files and outcomes. The hourly occasion does so only after trouble."""
    _log_to_stderr()
    settings = Config.load(config)
    with FileLock(settings.store_folder / f"{settings.name}.run.lock"):
        if occasion == "hourly" and not health.needs_a_run(settings):
            as_task(notifying.send_notifications, settings)
            return
        log.info("%s: the %s run starts", settings.name, occasion)
        settle = settings.schedule.settle
        judge = monitoring.monthly_review if occasion == "monthly" else monitoring.daily_drift
        judge(config, settle=settle)
        if as_task(health.has_outcomes, settings):
            monitoring.evaluate(config, settle=settle)
        as_task(health.note_success, settings)


def serve(paths: list[Path]) -> None:
    """Deploy each config's monitor and run its schedules, until a signal stops it."""
    configs = {str(path.absolute()): Config.load(path) for path in paths}
    if len({config.name for config in configs.values()}) < len(configs):
        raise ConfigError("Each monitor needs a `name` of its own.")
    for config in configs.values():
        _schedules(config)
        if not config.batches:
            raise ConfigError(f"{config.name}: set `batches`, such as `incoming/*.csv`.")
        with open_store(config) as store:  # models are loaded only in their runs, where names cannot clash
            baselines.current(store)
    _log_to_stderr()
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # until Prefect's runner takes it over
    if api := server.configured_api():
        server.require_reachable()
    else:
        log.info("Starting a Prefect server on loopback")
    with nullcontext() if api else server.temporary_server(schedules=True):
        try:
            with suppress(KeyboardInterrupt):
                asyncio.run(_run(configs))
        except Exception as error:
            cause = f"`ssa serve` has stopped ({type(error).__name__}). Start it again"
            for config in configs.values():
                health.note_failure(config, cause, _fingerprint(error))
            raise SsaError(f"The schedules have stopped: {error}") from error
    log.info("Stopped")


async def _run(configs: Mapping[str, Config]) -> None:
    # At a restart the old process may stop after the new one has started, and must not pause its schedules.
    runner = Runner(name="ssa", prefetch_seconds=0, pause_on_shutdown=False)
    for path, config in configs.items():
        hooks: Any = [_alarm(path, config)]
        deployment = await runner.aadd_flow(
            scheduled.with_options(on_failure=hooks, on_crashed=hooks),
            name=config.name,
            schedules=_schedules(config),
            parameters={"config": path},
        )
        await _catch_up(deployment)
        plan = config.schedule
        log.info("Serving %s: %s and %s (%s)", config.name, plan.daily, plan.monthly, config.schedule_zone)
    await runner.start()


async def _catch_up(deployment: UUID) -> None:
    """One run does the work of all that were missed while nothing served."""
    missed = FlowRunFilter.model_validate(
        {
            "deployment_id": {"any_": [deployment]},
            "state": {"type": {"any_": ["SCHEDULED"]}},
            "expected_start_time": {"before_": datetime.now(UTC)},
        }
    )
    async with get_client() as client:
        while runs := await client.read_flow_runs(flow_run_filter=missed):
            for run in runs:
                await client.set_flow_run_state(
                    run.id, Cancelled(message="Made up at a restart."), force=True
                )
        await client.create_flow_run_from_deployment(deployment, parameters={"occasion": "monthly"})


def _log_to_stderr() -> None:
    """Each run is a process of its own, and has to ask again."""
    logger = logging.getLogger("ssa")
    if not logger.handlers:
        logger.addHandler(handler := logging.StreamHandler())
        handler.setFormatter(logging.Formatter("%(asctime)s %(message)s", "%Y-%m-%d %H:%M:%S"))
        logger.setLevel(logging.INFO)
        logger.propagate = False


def _schedules(config: Config) -> list[Schedule]:
    zone = config.schedule_zone
    schedules = [Interval(timedelta(hours=1), slug="hourly", parameters={"occasion": "hourly"})]
    for name, cron in ("daily", config.schedule.daily), ("monthly", config.schedule.monthly):
        try:
            schedules.append(Cron(cron, timezone=zone, slug=name, parameters={"occasion": name}))
        except ValueError:
            problem = f"{cron!r} is not a cron expression, such as '0 6 * * *'."
            raise ConfigError(f"schedule.{name}: {problem}") from None
    return schedules


def _alarm(path: str, at_start: Config) -> Any:
    """A hook that opens a `failure` alert. Only Prefect's message tells of a crash or a time-out."""

    def raise_alert(flow: Any, flow_run: Any, state: State[Any]) -> None:
        config = at_start
        with suppress(ConfigError):  # a broken config may be the very cause
            config = Config.load(path)
        error, cause = getattr(state.data, "result", state.data), state.message
        if isinstance(error, Exception) and state.is_failed() and not isinstance(error, TimeoutError):
            cause = public(error)
        fingerprint = _fingerprint(error) if isinstance(error, Exception) else state.type.value
        health.note_failure(config, cause or "it gave no reason", fingerprint)

    return raise_alert


def _fingerprint(error: Exception) -> str:
    """Its type, and the line that raised it. Its message may differ each time, as with a process id."""
    places = [f"{frame.name}:{frame.lineno}" for frame in traceback.extract_tb(error.__traceback__)]
    return " ".join([type(error).__name__, *places[-1:]])
