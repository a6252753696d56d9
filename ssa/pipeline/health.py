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
        return unwell or _is_overdue(store)


def has_outcomes(config: Config) -> bool:
    """Whether there is anything to evaluate: files of outcomes, or batches that may hold their own."""
    if config.labels or not config.target:
        return bool(config.labels)
    with open_store(config) as store:
        return any(held.joinable and not held.partition.expired for held in ledger.holdings(store))


def note_freshness(store: Store, config: Config) -> list[int]:
    """Store when new rows are overdue, and open or resolve that alert. Returns its id, if it changed."""
    hours = config.schedule.overdue
    partitions = [p for p in ledger.all_day_partitions(store) if p.rows and not p.filed]
    last = freshness.last_arrival(partitions) or ledger.began(store)
    due = last + (timedelta(hours=hours) if hours else freshness.patience(partitions, config.cadence))
    baselines.set_due(store, None if hours is False else due)
    lifecycle = alerts.lifecycle(store)
    if not _is_overdue(store):
        return alerts.save(store, lifecycle.let_go("missing", Ending("data_arrived")))
    last = last.astimezone(ZoneInfo(config.schedule_zone))
    evidence = {last.date().isoformat(): last.isoformat()}
    sources = [source for source in config.batches if isinstance(source, str)]
    silence = Incident(Cause("missing"), "warning", Silence(last, sources), evidence)
    return alerts.save(store, lifecycle.hold_open(silence))


def note_success(config: Config) -> None:
    """After a scheduled run, resolve its failure alert."""
    with open_store(config) as store:
        alerts.save(store, alerts.lifecycle(store).let_go("failure", Ending("run_succeeded")))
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


def _is_overdue(store: Store) -> bool:
    due = baselines.due(store)
    return due is not None and store.now > due
