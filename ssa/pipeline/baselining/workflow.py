"""Take a new baseline, and make it current."""

from itertools import count

from ssa.baseline import Baseline
from ssa.config import Config
from ssa.config.thresholds import Thresholds
from ssa.errors import ConfigError
from ssa.pipeline import locations
from ssa.pipeline.reports import BaselineReport, RankingReport
from ssa.pipeline.runner import Runner, directly
from ssa.pipeline.steps import baseline_path, draw_dashboard, load_model, open_store, thresholds_in_force
from ssa.store import alerts, baselines, history, published
from ssa.wording import audit

_TABLES = ["importance", "segments", "interactions", "clusters", "forecast_bins", "findings"]
_FACTS = ["model", "fingerprint", "training_rows", "holdout_rows"]


def take_baseline(config: Config, why: str | None = None, run: Runner = directly) -> BaselineReport:
    """The steps of `Monitor.baseline`."""
    report = run(store_baseline, config, run(fit_baseline, config), why)
    run(draw_dashboard, config)
    return report


def fit_baseline(config: Config) -> Baseline:
    """Fit on the config's tables, and check the settings that depend on the result."""
    with locations.workspace(config) as folder:
        training, holdout = (locations.whole(config, t, folder) for t in (config.training, config.holdout))
        baseline = Baseline.fit(training, model=load_model(config), holdout=holdout, **config.recipe)
    config.alerts.check_names([variable.name for variable in baseline.snapshot.distribution.variables])
    baseline.explainer(config.reasons)
    if config.costs and baseline.task != "binary":
        raise ConfigError(f"`costs` needs a binary model, and this one is {baseline.task}.")
    return baseline


def store_baseline(config: Config, baseline: Baseline, why: str | None) -> BaselineReport:
    """Save it as the next version, and resolve the alerts that were open against the last."""
    facts = {"task": baseline.task} | {name: getattr(baseline.snapshot.metadata, name) for name in _FACTS}
    facts |= {"min_rows": baseline.judge.min_rows(Thresholds()), "surrogate_r2": baseline.surrogate_r2}
    tables = {name: getattr(baseline, name) for name in _TABLES}
    origin = config.training if isinstance(config.training, str) else "a table in memory"
    with open_store(config) as store:
        # A folder with no rows is left by a run that was cut short, or by a store that was removed.
        version = next(n for n in count(baselines.latest(store) + 1) if not baseline_path(config, n).exists())
        baseline.save(baseline_path(config, version))
        baselines.add(store, version, facts, tables, thresholds_in_force(config))
        history.record(store, "baseline", f"Baseline {version}, from {origin}", why)
        history.note_thresholds(store, thresholds_in_force(config), why)
        alerts.save(store, alerts.lifecycle(store).supersede(f"Baseline {version} was taken."))
    pair = next(iter(baseline.interactions.query("strength > 0").to_dict("records")), None)
    findings, ranking = baseline.findings, baseline.importance
    notes = audit.notes(findings, baseline.surrogate_r2, held_out=facts["holdout_rows"] is not None)
    return BaselineReport(config.name, version, facts, ranking, pair, baseline.clusters, findings, notes)


def compare_versions(config: Config, before: int | None, after: int | None) -> RankingReport:
    """Compare two versions' rankings. `after` defaults to the latest, and `before` to the one before it."""
    query = "SELECT baseline FROM baselines WHERE monitor = $monitor ORDER BY 1"
    versions = published.query(config.store_folder, query, {"monitor": config.name})[0].to_pylist()
    after = max(versions, default=0) if after is None else after
    before = max((n for n in versions if n < after), default=0) if before is None else before
    if not {before, after} <= set(versions):
        known = ", ".join(map(str, versions)) or "none"
        raise ConfigError(f"Name two baselines. {config.name} has: {known}.")
    earlier, later = (Baseline.load(baseline_path(config, version)) for version in (before, after))
    return RankingReport(before, after, later.compare_ranking(earlier))
