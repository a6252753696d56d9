"""A report for each flow run, in the Prefect UI."""

import re
from collections.abc import Sequence

from prefect.artifacts import create_markdown_artifact

from ssa.pipeline.reports import BaselineReport, EvaluationReport, RunReport

MOST_ROWS = 100


def publish_baseline(report: BaselineReport) -> None:
    """Leave the ranking, and the notes on it."""
    inputs = list(report.importance[:MOST_ROWS].itertuples())
    ranking = _table(inputs, ["rank", "variable", "importance", "watched"])
    _publish(report.monitor, "baseline", [f"Version {report.baseline}.", *map(_text, report.notes), ranking])


def publish_run(report: RunReport | EvaluationReport, kind: str) -> None:
    """Leave the alerts, and the batches that were judged."""
    alerts = _table(report.alerts[-MOST_ROWS:], ["id", "state", "severity", "kind", "message"])
    size = "rows" if isinstance(report, RunReport) else "labelled"
    batches = _table(report.batches[-MOST_ROWS:], ["batch", size, "status", "summary"])
    _publish(report.monitor, kind, ["## Alerts", alerts, "## Batches", batches])


def _publish(monitor: str, kind: str, parts: Sequence[str]) -> None:
    key = re.sub(r"[^a-z0-9]+", "-", f"ssa-{monitor}-{kind}".lower())
    create_markdown_artifact("\n\n".join([f"# {_text(monitor)}: {kind}", *parts]), key=key)


def _table(rows: Sequence[object], columns: Sequence[str]) -> str:
    cells = [[_text(getattr(row, name)) for name in columns] for row in rows]
    lines = [columns, ["---"] * len(columns), *cells]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines) if rows else "None."


def _text(value: object) -> str:
    """Users' text stays text: anything that Markdown or HTML would act on becomes an entity."""
    shown = f"{value:.4g}" if isinstance(value, float) else "" if value is None else str(value)
    return re.sub(r"[\\`*_\[\]<>&|~\r\n]|(?<=\w):(?=/)", lambda match: f"&#{ord(match[0])};", shown)
