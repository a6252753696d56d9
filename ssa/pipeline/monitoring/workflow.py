"""One run: find what is new, read it, judge it."""

import logging
from collections.abc import Sequence
from typing import Any

from ssa.alerting.alert import Alert
from ssa.baseline import Baseline
from ssa.config import Config
from ssa.errors import ConfigError
from ssa.formatting import counted
from ssa.pipeline import deliveries, health, notifying, records, retention
from ssa.pipeline.monitoring import detecting, ingest, judging, recording, rescoring
from ssa.pipeline.reports import BatchResult, FileResult, RunReport, typed
from ssa.pipeline.runner import Runner, directly
from ssa.pipeline.steps import baseline_path, draw_dashboard, load_model, open_store
from ssa.profiling.windows import Grain
from ssa.store import alerts, baselines, ledger

log = logging.getLogger(__name__)


def monitor(
    config: Config,
    named: Sequence[Any] = (),
    cadence: Grain | None = None,
    why: str | None = None,
    settle: float = 0,
    run: Runner = directly,
) -> RunReport:
    """The steps of `Monitor.run`."""
    version, baseline = run(load_baseline, config)
    with records.locked(config):
        files = _take_files(config, version, baseline, named, settle, run)
        if config.detectors:
            run(rescoring.score_events, config, version, baseline)
    judged, listed = run(judge_batches, config, {version: baseline}, cadence, why)
    if config.retention:
        run(retention.expire, config)
    run(draw_dashboard, config)
    return RunReport(config.name, tuple(files), judged, listed)


def _take_files(
    config: Config, version: int, baseline: Baseline, named: Sequence[Any], settle: float, run: Runner
) -> list[FileResult]:
    if due := run(find_files, config, named):
        log.info("Reading %s", counted(len(due), "file"))
    files: list[FileResult] = []
    with run.workers(config.dask) as spread:
        for group in deliveries.in_commits(config, due, settle):
            # Workers' jobs are steps themselves, and a step around them would be sent to each.
            read = (directly if spread else run)(ingest.read_files, config, version, baseline, group, spread)
            files += run(recording.record_files, config, version, baseline, *read)
    return files


def has_work(config: Config, named: Sequence[Any]) -> bool:
    """Whether a file is pending, or a refresh alert has yet to be announced."""
    with open_store(config) as store:
        unannounced = alerts.unannounced(store)
    return bool(unannounced or find_files(config, named))


def load_baseline(config: Config) -> tuple[int, Baseline]:
    """The current version and its baseline, once the config and the model are seen to fit it still."""
    with open_store(config) as store:
        version = baselines.current(store)
    baseline = Baseline.load(baseline_path(config, version), model=load_model(config))
    logged = baseline.snapshot.metadata.logged
    if config.forecast != (logged and logged.name):
        raise ConfigError("`forecast` has changed since the baseline was taken. Run `ssa baseline` again.")
    detecting.require_unchanged(config, baseline)
    config.alerts.check_names([variable.name for variable in baseline.snapshot.distribution.variables])
    baseline.explainer(config.reasons)
    return version, baseline


def find_files(config: Config, named: Sequence[Any]) -> list[deliveries.Arrival]:
    """The batches' partitions that are due."""
    with open_store(config) as store:
        version, known = baselines.current(store), ledger.entries(store)
    settings = deliveries.settings_digest(config, version)
    return deliveries.pending(config, config.batches, named, known, settings, version)


def judge_batches(
    config: Config, loaded: dict[int, Baseline], cadence: Grain | None, why: str | None
) -> tuple[tuple[BatchResult, ...], tuple[Alert, ...]]:
    """Judge the batches that have changed, and notify. Returns them, and the alerts to report."""
    with open_store(config) as store:
        judged, updated = judging.judge_pending(store, config, loaded, cadence, why)
        health.note_when_due(store, config)
        notifying.fill_outbox(store, config)
        listed = store.select(alerts.LISTING, everything=True)
    notifying.send_notifications(config)
    return judged, typed(Alert, (row for row in listed if row["state"] != "resolved" or row["id"] in updated))
