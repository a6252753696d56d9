"""Announce each refresh alert once: as a Prefect event, and by starting the retraining deployment."""

from uuid import NAMESPACE_OID, uuid5

from prefect.deployments import run_deployment
from prefect.events import emit_event
from prefect.exceptions import ObjectNotFound

from ssa.config import Config
from ssa.errors import ConfigError
from ssa.pipeline.steps import open_store
from ssa.store import alerts

EVENT = "ssa.refresh.opened"


def announce_refresh(path: str) -> None:
    """`path` is the config's file, which the retraining flow gets as its `config`."""
    config = Config.load(path)
    with open_store(config) as store:
        due = alerts.unannounced(store)
    for alert in due:
        # Marked last, so that a failure is tried again. The key keeps a second try from doing it twice.
        key = uuid5(NAMESPACE_OID, f"{config.name} {alert.id} {alert.opened_at}")
        if config.retrain:
            try:
                run_deployment(
                    config.retrain,
                    parameters={"config": path},
                    timeout=0,
                    idempotency_key=str(key),
                    as_subflow=False,
                )
            except (ObjectNotFound, ValueError):
                problem = f"Prefect has no deployment {config.retrain!r} (flow/name)."
                raise ConfigError(f"`retrain`: {problem}") from None
        payload = {name: getattr(alert, name) for name in ["id", "baseline", "first_batch", "message"]}
        emit_event(EVENT, {"prefect.resource.id": f"ssa.monitor.{config.name}"}, payload=payload, id=key)
        with open_store(config) as store:
            alerts.mark_announced(store, alert.id)
