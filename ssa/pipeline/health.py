"""Alerts about the running of a monitor: data that fails to arrive, and runs that fail."""

import logging
from datetime import timedelta
from zoneinfo import ZoneInfo

from ssa import notify
from ssa.alerting import freshness
from ssa.alerting.incidents import Incident, Moment
from ssa.config import Config
from ssa.drift.testing import Status
from ssa.errors import SsaError
from ssa.formatting import counted
from ssa.pipeline import notifying, records
from ssa.pipeline.steps import draw_dashboard, open_store
from ssa.store import alerts, baselines, ledger
from ssa.store.database import Store

SAME_CAUSE = 50  # characters
log = logging.getLogger(__name__)


def needs_a_run(config: Config) -> bool:
    """Whether the last run failed, or data is overdue and may have come since."""
    with open_store(config) as store:
        return any(row["kind"] in alerts.OPERATIONAL for row in alerts.unresolved(store)) or bool(
            _silence(store, config)
        )


def has_outcomes(config: Config) -> bool:
    """Whether there is anything to evaluate: files of outcomes, or batches that may hold their own."""
    return bool(config.labels or (config.target and records.kept(config)))


def note_when_due(store: Store, config: Config) -> None:
    hours = config.schedule.overdue
    pieces = [piece for piece in ledger.all_day_partitions(store) if piece.rows]
    patience = (
        timedelta(hours=hours) if hours else freshness.patience(pieces, monthly=config.cadence == "monthly")
    )
    baselines.set_due(store, None if hours is False else ledger.last_arrival(store) + patience)


def note_success(config: Config) -> None:
    with open_store(config) as store:
        alerts.let_go(store, "failure", "A later run succeeded.")
        if silence := _silence(store, config):
            alerts.hold_open(store, baselines.current(store), silence)
        else:
            alerts.let_go(store, "missing", "Data has arrived.")
        notifying.fill_outbox(store, config)
        still_open = alerts.unresolved(store)
    log.info("%s: the run is done, with %s", config.name, counted(len(still_open), "open alert"))
    for alert in still_open:
        log.info("%s: alert %d (%s): %s", config.name, alert["id"], alert["severity"], alert["message"])
    notifying.send_notifications(config)
    draw_dashboard(config)


def note_failure(config: Config, cause: str) -> None:
    step = "Mend the cause, and a run will follow within the hour."
    message = f"A scheduled run failed: {cause[:500].rstrip('.?')}. {step}"
    log.error("%s: %s", config.name, message)
    try:
        with open_store(config) as store:
            # The end of a message may differ each time, with a path or a process id.
            if not any(
                row["message"][:SAME_CAUSE] == message[:SAME_CAUSE] for row in alerts.unresolved(store)
            ):
                alerts.let_go(store, "failure", "Runs now fail for another reason.")
            moment = Moment(store.today(config.timezone).isoformat(), store.now.isoformat(), "", False, ())
            alerts.hold_open(
                store, baselines.latest(store), _incident("failure", "critical", message, moment)
            )
            notifying.fill_outbox(store, config)
        notifying.send_notifications(config)
    except (OSError, SsaError):  # the store itself is what fails, as on a full disk
        for channel in config.notify:
            notify.send(channel.env, "critical", f"{config.name}: a run failed", message)
    else:
        draw_dashboard(config)


def _silence(store: Store, config: Config) -> Incident | None:
    due = baselines.due(store)
    if not due or store.now <= due:
        return None
    last = ledger.last_arrival(store).astimezone(ZoneInfo(config.schedule_zone))
    message = (
        f"No new rows have arrived since {last:%Y-%m-%d %H:%M %Z}, so the model is not being watched. "
        f"Check whatever writes to {', '.join(config.batches)}."
    )
    return _incident(
        "missing", "warning", message, Moment(last.date().isoformat(), last.isoformat(), "", False, ())
    )


def _incident(kind: str, severity: Status, message: str, moment: Moment) -> Incident:
    return Incident((kind, None, None), severity, message, (moment,))
