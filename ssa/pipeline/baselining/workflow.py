"""Take a new baseline, and make it current."""

from dataclasses import dataclass
from itertools import count

import pandas as pd
import pyarrow as pa

from ssa.baseline import Baseline
from ssa.config import Config
from ssa.config.thresholds import Thresholds
from ssa.errors import ConfigError
from ssa.pipeline import locations
from ssa.pipeline.steps import (
    Runner,
    baseline_path,
    directly,
    draw_dashboard,
    load_model,
    open_store,
    thresholds_in_force,
)
from ssa.store import alerts, baselines, history, published
from ssa.store.database import Row


@dataclass(frozen=True)
class BaselineReport:
    monitor: str
    baseline: int
    facts: Row
    importance: list[Row]
    interaction: Row | None
    clusters: list[Row]
    findings: list[Row]

    @property
    def notes(self) -> list[str]:
        """What is suspect about this baseline, and what limits it."""
        notes = [f"{row['grade'].capitalize()}: {row['message']}" for row in self.findings]
        if (r2 := self.facts["surrogate_r2"]) is not None:
            doubt = "" if r2 >= 0.8 else " That is poor: a column that the model uses may be missing."
            fit = f"{max(r2, 0):.0%} of the forecasts' variance"
            notes.append(f"Importance comes from a surrogate that explains {fit}.{doubt}")
        if self.facts["holdout_rows"] is None:
            notes.append(
                "With no hold-out, harm is a rougher guess and estimates are unreliable. Add one if you can."
            )
        return notes


def take_baseline(config: Config, why: str | None = None, run: Runner = directly) -> BaselineReport:
    report = run(store_baseline, config, run(fit_baseline, config), why)
    run(draw_dashboard, config)
    return report


def fit_baseline(config: Config) -> Baseline:
    with locations.workspace(config) as folder:
        holdout = locations.fetch(config, config.holdout, folder) if config.holdout else None
        training = locations.fetch(config, config.training, folder)
        baseline = Baseline.fit(training, model=load_model(config), holdout=holdout, **config.recipe)
    config.alerts.check_names([variable.name for variable in baseline.snapshot.distribution.variables])
    baseline.explainer(config.reasons)
    if config.costs and baseline.task != "binary":
        raise ConfigError(f"`costs` needs a binary model, and this one is {baseline.task}.")
    return baseline


def store_baseline(config: Config, baseline: Baseline, why: str | None) -> BaselineReport:
    known = baseline.snapshot.metadata
    facts = {
        "task": baseline.task,
        "model": known.model,
        "fingerprint": known.fingerprint,
        "training_rows": known.training_rows,
        "holdout_rows": known.holdout_rows,
        "min_rows": baseline.judge.min_rows(Thresholds()),
        "surrogate_r2": known.surrogate_r2,
    }
    tables = {
        name: getattr(baseline, name)
        for name in ["importance", "segments", "interactions", "clusters", "forecast_bins", "findings"]
    }
    with open_store(config) as store:
        # A folder with no rows is left by a run that was cut short, or by a store that was removed.
        version = next(n for n in count(baselines.latest(store) + 1) if not baseline_path(config, n).exists())
        baseline.save(baseline_path(config, version))
        baselines.add(store, version, facts, tables, thresholds_in_force(config))
        history.record(store, "baseline", f"Baseline {version}, from {config.training}", why)
        history.note_thresholds(store, thresholds_in_force(config), why)
        alerts.resolve_all(store, f"Baseline {version} was taken.")
    pairs = _rows(baseline.interactions.query("strength > 0"))
    return BaselineReport(
        config.name,
        version,
        facts,
        _rows(baseline.importance),
        next(iter(pairs), None),
        _rows(baseline.clusters),
        _rows(baseline.findings),
    )


def compare_versions(config: Config, before: int | None, after: int | None) -> tuple[int, int, list[Row]]:
    query = "SELECT baseline FROM baselines WHERE monitor = $monitor ORDER BY 1"
    versions = published.query(config.path(config.store), query, {"monitor": config.name})[0].to_pylist()
    after = max(versions, default=0) if after is None else after
    before = (
        max((version for version in versions if version < after), default=0) if before is None else before
    )
    if not {before, after} <= set(versions):
        raise ConfigError(
            f"Name two baselines. {config.name} has: {', '.join(map(str, versions)) or 'none'}."
        )
    earlier, later = (Baseline.load(baseline_path(config, version)) for version in (before, after))
    return before, after, _rows(later.compare_ranking(earlier))


def _rows(table: pd.DataFrame) -> list[Row]:
    rows: list[Row] = pa.Table.from_pandas(table, preserve_index=False).to_pylist()
    return rows
