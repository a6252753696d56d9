"""Measure performance on the batches whose outcomes have arrived."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ssa.config import Config
from ssa.errors import ConfigError
from ssa.pipeline.evaluating import labels
from ssa.pipeline.evaluating.measuring import measure_batches
from ssa.pipeline.monitoring.workflow import judge_batches, load_baseline
from ssa.pipeline.steps import Runner, directly, draw_dashboard
from ssa.store.database import Row


@dataclass(frozen=True)
class EvaluationReport:
    monitor: str
    files: list[Row]
    matching: Row | None
    """What became of the outcomes that are new, or whose ids have new records."""
    batches: list[Row]
    """Those whose outcomes changed."""
    alerts: list[Row]


def evaluate(
    config: Config, files: Sequence[str | Path] = (), *, settle: float = 0, run: Runner = directly
) -> EvaluationReport:
    version, baseline = run(load_baseline, config)
    if not baseline.snapshot.metadata.target:
        raise ConfigError("The baseline has no outcome column. Set `target`, and run `ssa baseline` again.")
    entries = run(labels.take_outcomes, config, baseline.snapshot.metadata, files, settle)
    matching, measured = run(measure_batches, config, version, baseline)
    _, alerts = run(judge_batches, config, {version: baseline}, {"monthly"}, None)
    run(draw_dashboard, config)
    return EvaluationReport(config.name, entries, matching, measured, alerts)
