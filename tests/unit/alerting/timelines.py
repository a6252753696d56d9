"""Timelines in a letter for each day, from the first of March."""

from datetime import date, datetime, timedelta

from ssa.alerting.alert import StoredAlert
from ssa.alerting.details import Message
from ssa.alerting.signals import BatchSignals, Cause, Signal
from ssa.policy import POLICY
from ssa.profiling.windows import Window

START, QUIET = date(2026, 3, 1), POLICY.quiet_days
DEBT, INCOME, FEED = Cause("drift", "debt"), Cause("drift", "income"), Cause("feed", "debt")
LETTERS = {
    ".": [],
    "-": [(DEBT, "ok")],  # it lingers
    "w": [(DEBT, "warning")],
    "c": [(DEBT, "critical")],
    "i": [(INCOME, "warning")],
    "b": [(DEBT, "warning"), (INCOME, "warning")],
    "I": [(DEBT, "warning"), (INCOME, "critical")],
    "j": [(DEBT, "ok"), (INCOME, "warning")],
    "g": [(FEED, "critical"), (Cause("feed", "income"), "warning")],
    "r": [(FEED, "critical"), (Cause("rule", "debt"), "warning")],
    "d": [(Cause("detector", "burst"), "critical")],
    "f": [(FEED, "critical")],
    "x": [(FEED, "critical"), (DEBT, "critical")],
    "s": [(Cause("drift", "debt", "region = north"), "critical")],
}


def said(text, severity="critical"):
    return Message([text], "Act." if severity == "critical" else "Watch.")


def batch(window, letter, outcomes=" "):
    """Its outcomes are v for a fall, + for sound, or a space while they are pending."""
    details = {level: said(f"Seen in {window.name}.", level) for level in ["warning", "critical"]}
    signals = [Signal(cause, level, details.get(level)) for cause, level in LETTERS[letter]]
    fall = said("AUC fell.") if outcomes == "v" else None
    return BatchSignals(window.name, f"{window.name} {letter}", window, signals, fall, outcomes == "+")


def days(letters, outcomes="", start=START):
    windows = (Window.containing(start + timedelta(n), "daily") for n in range(len(letters)))
    return list(map(batch, windows, letters, outcomes.ljust(len(letters))))


def month(letter, outcomes=" ", number=3):
    return [batch(Window.containing(START.replace(month=number), "monthly"), letter, outcomes)]


def april(letters, outcomes=""):
    return days(letters, outcomes, START.replace(month=4))


def alert(id, severity="warning", kind="drift", cause_id=None, **fields):
    fields |= dict.fromkeys(["severity", "own_severity", "worst_severity"], severity)
    return StoredAlert(id, cause_id or id, kind, None, None, opened_at=datetime(2026, 3, 1), **fields)
