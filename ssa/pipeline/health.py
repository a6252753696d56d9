"""Alerts about the running of a monitor: data that fails to arrive, and runs that fail."""

import logging
from datetime import timedelta
from zoneinfo import ZoneInfo

from ssa import notify
from ssa.alerting import freshness
from ssa.alerting.details import Ending, Failure, Silence
from ssa.alerting.incidents import Incident
from ssa.alerting.lifecycle import OPERATIONAL
from ssa.alerting.signals import Cause
from ssa.config import Config
from ssa.errors import SsaError
from ssa.formatting import counted
from ssa.pipeline import notifying
from ssa.pipeline.steps import draw_dashboard, open_store
from ssa.store import alerts, baselines, ledger
from ssa.store.database import Store
from ssa.wording.alerts import describe

log = logging.getLogger(__name__)


def needs_a_run(config: Config) -> bool:
    """Whether the last run failed, or data is overdue and may have come since."""
    with open_store(config) as store:
        unwell = any(alert.kind in OPERATIONAL for alert in alerts.lifecycle(store).unresolved)
        return unwell or _silence(store, config) is not None


def has_outcomes(config: Config) -> bool:
    """Whether there is anything to evaluate: files of outcomes, or batches that may hold their own."""
    if config.labels or not config.target:
        return bool(config.labels)
    with open_store(config) as store:
        return any(held.joinable and not held.partition.expired for held in ledger.holdings(store))


def note_when_due(store: Store, config: Config) -> None:
    """Store the time after which new rows are overdue."""
    hours = config.schedule.overdue
    partitions = [partition for partition in ledger.all_day_partitions(store) if partition.rows]
    patience = timedelta(hours=hours) if hours else freshness.patience(partitions, config.cadence)
    baselines.set_due(store, None if hours is False else ledger.last_arrival(store) + patience)


def note_success(config: Config) -> None:
    """After a scheduled run: resolve its failure alert, and open or resolve the alert of missing data."""
    with open_store(config) as store:
        lifecycle, silence = alerts.lifecycle(store), _silence(store, config)
        arrived = Ending("data_arrived")
        missing = lifecycle.hold_open(silence) if silence else lifecycle.let_go("missing", arrived)
        alerts.save(store, [*lifecycle.let_go("failure", Ending("run_succeeded")), *missing])
        notifying.fill_outbox(store, config)
        still_open = alerts.lifecycle(store).unresolved
    log.info("%s: the run is done, with %s", config.name, counted(len(still_open), "open alert"))
    for alert in still_open:
        log.info("%s: alert %d (%s): %s", config.name, alert.id, alert.severity, alert.message)
    notifying.send_notifications(config)
    draw_dashboard(config)


def note_failure(config: Config, error: str, fingerprint: str) -> None:
    """Alert with an error's public text. Failed runs with the same `fingerprint` are one alert."""
    message = describe(Failure(error))
    log.error("%s: %s", config.name, message.text)
    try:
        with open_store(config) as store:
            evidence = {store.today(config.timezone).isoformat(): store.now.isoformat()}
            incident = Incident(Cause("failure"), "critical", message, evidence)
            alerts.save(store, alerts.lifecycle(store).hold_open(incident, fingerprint))
            notifying.fill_outbox(store, config)
        notifying.send_notifications(config)
    except (OSError, SsaError):  # the store itself is what fails, as on a full disk
        title, body = f"{config.name}: a run failed", f"{message.next_step} {message.statement}"
        for channel in config.notify:
            notify.send(
                channel.env, "critical", title, body, [notify.Page(title, "critical", f"{title}. {body}")]
            )
    else:
        draw_dashboard(config)


def _silence(store: Store, config: Config) -> Incident | None:
    due = baselines.due(store)
    if not due or store.now <= due:
        return None
    last = ledger.last_arrival(store).astimezone(ZoneInfo(config.schedule_zone))
    evidence = {last.date().isoformat(): last.isoformat()}
    return Incident(Cause("missing"), "warning", Silence(last, config.batches), evidence)
