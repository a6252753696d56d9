"""A report for each flow run, in the Prefect UI."""

import re
from collections.abc import Sequence

from prefect.artifacts import create_markdown_artifact

from ssa.pipeline.baselining.workflow import BaselineReport
from ssa.pipeline.evaluating.workflow import EvaluationReport
from ssa.pipeline.monitoring.workflow import RunReport
from ssa.store.database import Row

MOST_ROWS = 100


def publish_baseline(report: BaselineReport) -> None:
    ranking = _table(report.importance[:MOST_ROWS], ["rank", "variable", "importance", "watched"])
    _publish(report.monitor, "baseline", [f"Version {report.baseline}.", *map(_text, report.notes), ranking])


def publish_run(report: RunReport | EvaluationReport, kind: str) -> None:
    parts = [
        "## Alerts",
        _table(report.alerts[-MOST_ROWS:], ["id", "state", "severity", "kind", "message"]),
        "## Batches",
        _table(
            report.batches[-MOST_ROWS:],
            ["batch", "rows" if isinstance(report, RunReport) else "labelled", "status", "summary"],
        ),
    ]
    _publish(report.monitor, kind, parts)


def _publish(monitor: str, kind: str, parts: Sequence[str]) -> None:
    key = re.sub(r"[^a-z0-9]+", "-", f"ssa-{monitor}-{kind}".lower())
    create_markdown_artifact("\n\n".join([f"# {_text(monitor)}: {kind}", *parts]), key=key)


def _table(rows: Sequence[Row], columns: Sequence[str]) -> str:
    lines = [columns, ["---"] * len(columns), *([_text(row[name]) for name in columns] for row in rows)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines) if rows else "None."


def _text(value: object) -> str:
    """Users' text stays text: anything that Markdown or HTML would act on becomes an entity."""
    shown = f"{value:.4g}" if isinstance(value, float) else "" if value is None else str(value)
    return re.sub(r"[\\`*_\[\]<>&|~\r\n]|(?<=\w):(?=/)", lambda found: f"&#{ord(found[0])};", shown)
