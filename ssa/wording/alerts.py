"""Alerts and notifications in words."""

from typing import assert_never

from ssa.alerting import details
from ssa.alerting.alert import Alert
from ssa.alerting.details import Detail, Message
from ssa.alerting.notifications import Notification
from ssa.decision.status import Status
from ssa.drift.findings import Finding
from ssa.formatting import counted, listing, number
from ssa.wording import findings, verdicts
from ssa.wording.advice import STEPS

MOST_LISTED = 5
_ENDINGS = {
    "gone": "Gone by {}.",
    "withdrawn": "The data no longer shows it.",
    "file_mended": "The file was mended or removed.",
    "data_arrived": "Data has arrived.",
    "run_succeeded": "A later run succeeded.",
    "other_failure": "Runs now fail for another reason.",
}
_TRIGGERS = {
    "advice": "{}:",
    "fall": "{}:",
    "critical_month": "Critical drift in the rows of {}.",
    "critical_streak": "Critical drift in two or more batches running.",
}


def describe(detail: Detail) -> Message:
    """What happened, and what to do."""
    if isinstance(detail, Message):
        return detail
    statement, step = _words(detail)
    return Message([statement], step)


def notification(monitor: str, news: Notification) -> tuple[str, str]:
    """A title and a body."""
    lines = [_line(alert) for alert in news.current[:MOST_LISTED]]
    if more := len(news.current[MOST_LISTED:]):
        lines.append(f"And {more} more; `ssa alerts` lists them.")
    for alert in news.ended[:MOST_LISTED]:
        subject = f"{alert.kind}: {alert.variable}" if alert.variable else alert.kind
        why = (
            f"{alert.resolved_by} resolved it: {alert.resolution}" if alert.resolved_by else alert.resolution
        )
        lines.append(f"{_name(alert)} is over ({subject}). {why}")
    if more := len(news.ended[MOST_LISTED:]):
        lines.append(f"And {more} more ended; `ssa alerts --all` lists them.")
    if news.over:
        lines.append(f"{counted(news.over, 'incident')} came and went; `ssa alerts --all` lists every one.")
    count = len(news.current)
    title = counted(count, f"{news.severity if count == 1 else 'new'} alert") if count else "resolved alerts"
    return f"{monitor}: {title}", "\n\n".join(lines)


def pages(monitor: str, news: Notification) -> list[tuple[str, Status, str]]:
    """A key, a severity and a line for each cause, for a service that keeps incidents of its own."""
    current = zip(news.current_keys, news.current, strict=True)
    opened = [(key, alert.severity, _line(alert, f" of {monitor}")) for key, alert in current]
    return [*opened, *((key, "ok", "It is over.") for key in news.ended_keys)]


def _line(alert: Alert, whose: str = "") -> str:
    """The next step leads, since a pager or a phone may show little more."""
    since = "" if alert.kind in {"schema", "missing"} else f", since {alert.first_batch}"
    return f"{alert.next_step} {_name(alert)}{whose}{since}: {alert.statement}".lstrip()


def _name(alert: Alert) -> str:
    """Every message about a cause carries its id."""
    return f"Alert {alert.id}" + f" (with {alert.cause_id})" * (alert.cause_id != alert.id)


def _words(detail: Detail) -> tuple[str, str]:
    match detail:
        case Message():
            return detail.statement, detail.next_step
        case Finding():
            return f"{findings.describe(detail)}.", verdicts.next_step(detail).value
        case details.VariableAlert(decision, key, confined_to):
            fault = decision.cause.fault
            what = findings.describe(fault) if fault else verdicts.problem(decision)
            what = f"Only {verdicts.where(key)}, {what}." if key else f"{what}."
            if confined_to:
                what += f" It is only {listing(list(map(verdicts.where, confined_to)))}."
            return f"{what} {verdicts.cost(decision.impact.harm)}.", verdicts.next_step(decision).value
        case details.RefreshTrigger(reason, batch, because):
            what, step = _words(because)
            step = step if reason == "advice" else STEPS["retrain"]
            return f"{_TRIGGERS[reason].format(batch)} {what}", step
        case details.Cleared(drift):
            outcomes = "But on the outcomes so far, a refresh would gain nothing."
            return f"{_words(drift)[0]} {outcomes}", verdicts.Step.WATCH.value
        case details.Eased(batch, was):
            what = f"It has eased since {batch}, which showed: {_words(was)[0]}"
            return what, verdicts.Step.WATCH.value
        case details.DetectorHits(detector, batch, hits, score, rule):
            what = f"{detector} reached its alert level on {counted(hits, 'event')} in {batch}."
            return f"{what} The highest scored {number(score)}: {rule}.", "Review them in `detector_hits`."
        case details.Rejection(file, why, waiting):
            step = "Mend the file or the config, and the next run will take it."
            step += f" {counted(waiting, 'file')} are waiting in all." * (waiting > 1)
            return f"{file} was rejected: {why}{'' if why.endswith('?') else '.'}", step
        case details.Silence(since, sources):
            what = f"No new rows have arrived since {since:%Y-%m-%d %H:%M %Z}"
            what += ", so the model is not being watched."
            return what, f"Check whatever writes to {', '.join(sources) or 'this monitor'}."
        case details.Failure(error):
            what = f"A scheduled run failed: {error[:500].rstrip('.?')}."
            return what, "Mend the cause, and a run will follow within the hour. `ssa run` shows it in full."
        case details.Ending(reason, batch):
            return _ENDINGS[reason].format(batch), ""
    assert_never(detail)
