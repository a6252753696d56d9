"""An audit finding in words."""

from ssa.audit.leakage import AuditFinding
from ssa.formatting import number, percent
from ssa.profiling.distribution import Task

KEYS = {"order": "The order of", "date": "The date in", "hour": "The time of day in"}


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


def _skill(task: Task, skill: float) -> str:
    if task == "binary":
        return f"AUC {number((1 + skill) / 2, 3)}"
    return f"{percent(abs(skill))} {'less' if skill >= 0 else 'more'} error than the trivial model"
