"""The flows. They take paths, never tables, since Prefect stores a flow's parameters.

It stores their errors too, so those are redacted.
"""

from pathlib import Path
from typing import TypeVar

from prefect import flow

from ssa.errors import redacted
from ssa.monitor import Monitor
from ssa.pipeline.reports import BaselineReport, EvaluationReport, RunReport
from ssa.tasks import artifacts
from ssa.tasks.refreshing import announce_refresh
from ssa.tasks.running import as_task

Report = TypeVar("Report", RunReport, EvaluationReport)


class _FlowMonitor(Monitor):
    """A monitor whose steps are Prefect tasks."""

    runner = as_task


@flow(name="ssa-baseline", persist_result=False)
def baseline(config: str, why: str | None = None) -> BaselineReport:
    """Take a new baseline, and make it current."""
    with redacted():
        report = _FlowMonitor(config).baseline(why)
    artifacts.publish_baseline(report)
    return report


@flow(name="ssa-daily-drift", persist_result=False)
def daily_drift(
    config: str, files: list[str] | None = None, why: str | None = None, settle: float = 0
) -> RunReport:
    """Process every pending file that has not changed for `settle` seconds, and judge the batches."""
    with redacted():
        report = _FlowMonitor(config).run(*files or (), why=why, settle=settle)
    return _published(report, config, "daily drift")


@flow(name="ssa-monthly-review", persist_result=False)
def monthly_review(
    config: str, files: list[str] | None = None, why: str | None = None, settle: float = 0
) -> RunReport:
    """Do the same, and judge the months too."""
    with redacted():
        report = _FlowMonitor(config).run(*files or (), cadence="monthly", why=why, settle=settle)
    return _published(report, config, "monthly review")


@flow(name="ssa-evaluate", persist_result=False)
def evaluate(config: str, files: list[str] | None = None, settle: float = 0) -> EvaluationReport:
    """Join the outcomes that have arrived, and measure performance and ROI."""
    with redacted():
        report = _FlowMonitor(config).evaluate(*files or (), settle=settle)
    return _published(report, config, "evaluation")


def _published(report: Report, config: str, kind: str) -> Report:
    artifacts.publish_run(report, kind)
    as_task(announce_refresh, str(Path(config).absolute()))
    return report
