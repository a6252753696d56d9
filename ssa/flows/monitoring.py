"""The flows. They take paths, never tables, since Prefect stores a flow's parameters."""

from pathlib import Path

from prefect import flow

from ssa.config import Config
from ssa.pipeline.baselining.workflow import BaselineReport, take_baseline
from ssa.pipeline.evaluating import workflow
from ssa.pipeline.evaluating.workflow import EvaluationReport
from ssa.pipeline.monitoring.workflow import RunReport, monitor
from ssa.tasks import artifacts, cluster
from ssa.tasks.refreshing import announce_refresh
from ssa.tasks.running import as_task


@flow(name="ssa-baseline", persist_result=False)
def baseline(config: str, why: str | None = None) -> BaselineReport:
    """Take a new baseline, and make it current."""
    report = take_baseline(Config.load(config), why, as_task)
    artifacts.publish_baseline(report)
    return report


@flow(name="ssa-daily-drift", persist_result=False)
def daily_drift(
    config: str, files: list[str] | None = None, why: str | None = None, settle: float = 0
) -> RunReport:
    """Process every pending file that has not changed for `settle` seconds, and judge the batches."""
    return _monitor(config, files, why, settle, monthly=False)


@flow(name="ssa-monthly-review", persist_result=False)
def monthly_review(
    config: str, files: list[str] | None = None, why: str | None = None, settle: float = 0
) -> RunReport:
    """Do the same, and judge the months too."""
    return _monitor(config, files, why, settle, monthly=True)


@flow(name="ssa-evaluate", persist_result=False)
def evaluate(config: str, files: list[str] | None = None, settle: float = 0) -> EvaluationReport:
    """Join the outcomes that have arrived, and measure performance and ROI."""
    report = workflow.evaluate(Config.load(config), files or (), settle=settle, run=as_task)
    artifacts.publish_run(report, "evaluation")
    _announce(config)
    return report


def _monitor(
    config: str, files: list[str] | None, why: str | None, settle: float, *, monthly: bool
) -> RunReport:
    settings = Config.load(config)
    with cluster.workers(settings, as_tasks=True) as spread:
        report = monitor(
            settings, files or (), monthly=monthly, why=why, settle=settle, run=as_task, spread=spread
        )
    artifacts.publish_run(report, "monthly review" if monthly else "daily drift")
    _announce(config)
    return report


def _announce(config: str) -> None:
    as_task(announce_refresh, Config.load(config), str(Path(config).absolute()))
