"""A baseline's audit in words."""

import pandas as pd

from ssa.audit.leakage import AuditFinding
from ssa.formatting import number, percent
from ssa.profiling.distribution import Task

KEYS = {"order": "The order of", "date": "The date in", "hour": "The time of day in"}
NO_HOLDOUT = "With no hold-out, harm is a rougher guess and estimates are unreliable. Add one if you can."


def describe(finding: AuditFinding, task: Task) -> str:
    """The message that is stored with a finding."""
    name, share, usual_share = finding.variable, percent(finding.value), percent(finding.reference)
    skill, usual_skill = _skill(task, finding.value), _skill(task, finding.reference)
    match finding.kind, finding.subject:
        case "alone", (variable, index):
            events = f"{share} of rows are events, and these are {usual_share} of all events"
            return f"Where {variable.statement(index)}, {events}. Is it known only afterwards?"
        case "alone", subject:
            what = "Whether it is blank" if subject == "blanks" else "It"
            return f"{name}: {what} predicts the outcome almost alone ({skill}). Is it known only afterwards?"
        case "key", str(key):
            return f"{KEYS[key]} {name} separates the classes ({skill}), so they were collected differently."
        case "trivial", _:
            return f"The model is no better than the trivial one on the hold-out ({skill})."
        case "gap", _:
            return f"The model has memorised training: {usual_skill} there, {skill} on the hold-out."
        case "collapse", _:
            fall = f"from {usual_skill} to {skill}"
            return f"{name}: without it the model falls {fall}. Is it known at scoring time?"
        case "overlap", _:
            shared = f"{share} of the hold-out's {'ids' if name else 'rows'} are in training too"
            return f"{shared}, where chance gives {usual_share}. Its figures are too good."
    early = f"{share} of it is from before {finding.subject}"
    return f"The hold-out is not later than training: {early}. It cannot show how the model ages."


def unavailable(variable: str, kind: str) -> str:
    """An input that production has never had. `kind` is "empty" or "constant"."""
    seen = f"{variable} has been {kind} in every batch since the baseline."
    return f"{seen} It is probably not known yet when a record is scored."


def notes(findings: pd.DataFrame, surrogate_r2: float | None, *, held_out: bool) -> list[str]:
    """What is suspect about a baseline, and what limits it."""
    lines = [f"{row['grade'].capitalize()}: {row['message']}" for _, row in findings.iterrows()]
    if surrogate_r2 is not None:
        doubt = "" if surrogate_r2 >= 0.8 else " That is poor: a column that the model uses may be missing."
        fit = f"{max(surrogate_r2, 0):.0%} of the forecasts' variance"
        lines.append(f"Importance comes from a surrogate that explains {fit}.{doubt}")
    return lines if held_out else [*lines, NO_HOLDOUT]


def _skill(task: Task, skill: float) -> str:
    if task == "binary":
        return f"AUC {number((1 + skill) / 2, 3)}"
    return f"{percent(abs(skill))} {'less' if skill >= 0 else 'more'} error than the trivial model"
