"""Results as a notebook shows them: with no script, so that they survive saving and sharing."""

from collections.abc import Sequence

from ssa.core.comparison import Comparison
from ssa.markup.rendering import environment


def baseline(task: str, importance: Sequence[object], findings: Sequence[object]) -> str:
    template = environment().get_template("baseline.html")
    return template.render(task=task, importance=importance, findings=findings)


def comparison(result: Comparison) -> str:
    drift = sorted(result.drift.to_dict("records"), key=lambda row: row["status"] == "ok")
    estimates = result.estimates.to_dict("records")
    template = environment().get_template("comparison.html")
    return template.render(
        status=result.status, rows=result.rows, summary=result.summary, drift=drift, estimates=estimates
    )
