"""One evaluation: read new outcomes, measure the batches that they complete, and update the alerts."""

from collections.abc import Sequence
from typing import Any

from ssa.config import Config
from ssa.errors import ConfigError
from ssa.pipeline.evaluating import labels
from ssa.pipeline.evaluating.measuring import measure_batches
from ssa.pipeline.monitoring.workflow import judge_batches, load_baseline, mend
from ssa.pipeline.reports import EvaluationReport, RefreshAdvice, typed
from ssa.pipeline.runner import Runner, directly
from ssa.pipeline.steps import draw_dashboard, open_store
from ssa.store import advice


def evaluate(
    config: Config, files: Sequence[Any] = (), *, settle: float = 0, run: Runner = directly
) -> EvaluationReport:
    """The steps of `Monitor.evaluate`."""
    version, baseline = run(load_baseline, config)
    if not baseline.snapshot.metadata.target:
        raise ConfigError("The baseline has no outcome column. Set `target`, and run `ssa baseline` again.")
    mend(config, version, baseline, settle, run)
    entries = run(labels.take_outcomes, config, baseline.snapshot.metadata, files, settle)
    matching, measured = run(measure_batches, config, version, baseline)
    _, alerts = run(judge_batches, config, {version: baseline}, "monthly", None)
    run(draw_dashboard, config)
    return EvaluationReport(config.name, entries, matching, measured, alerts, _latest_advice(config, version))


def _latest_advice(config: Config, version: int) -> RefreshAdvice | None:
    with open_store(config) as store:
        rows = [{"batch": batch, **vars(row)} for batch, row in advice.load(store, version).items()]
    return typed(RefreshAdvice, rows)[-1] if rows else None
