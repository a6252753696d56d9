"""One run: find what is new, read it, judge it."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from ssa.alerting.alert import Alert
from ssa.baseline import Baseline
from ssa.config import Config
from ssa.errors import ConfigError
from ssa.formatting import counted
from ssa.pipeline import damage, deliveries, health, locations, notifying, records, retention
from ssa.pipeline.damage import StoredFile
from ssa.pipeline.monitoring import alerting, detecting, ingest, judging, rebuilding, recording, rescoring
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
        due, losses = run(find_files, config, named)
        files = _rebuild(config, version, baseline, losses, settle, run)
        if losses:
            due, losses = run(find_files, config, named)
        files += _take_files(config, version, baseline, due, losses, settle, run)
        if losses:
            _name_losses(config)
        if config.detectors:
            run(rescoring.score_events, config, version, baseline)
    judged, listed = run(judge_batches, config, {version: baseline}, cadence, why)
    if config.retention:
        run(retention.expire, config)
    run(draw_dashboard, config)
    return RunReport(config.name, tuple(files), judged, listed)


def mend(
    config: Config, version: int, baseline: Baseline, settle: float = 0, run: Runner = directly
) -> list[StoredFile]:
    """Rebuild the stored files that are lost, as a run does first. Returns those that are lost still."""
    with records.locked(config):
        if not (losses := _losses(config)):
            return []
        _rebuild(config, version, baseline, losses, settle, run)
        if config.detectors:
            run(rescoring.score_events, config, version, baseline)
        return _name_losses(config)


def _losses(config: Config) -> list[StoredFile]:
    with open_store(config, publish=False) as store:
        return damage.find(store, config)


def _name_losses(config: Config) -> list[StoredFile]:
    for each in damage.reported(config, losses := _losses(config), "lost"):
        log.warning("%s is lost. %s", each.path, each.message)
    return losses


def _rebuild(
    config: Config, version: int, baseline: Baseline, losses: Sequence[StoredFile], settle: float, run: Runner
) -> list[FileResult]:
    if not losses:
        return []
    run(rebuilding.count_again, config, version, baseline, losses)
    sources = run(rebuilding.sources, config, version)
    return (
        _take_files(config, version, baseline, *find_files(config, sources), settle, run) if sources else []
    )


def _take_files(
    config: Config,
    version: int,
    baseline: Baseline,
    due: Sequence[deliveries.Arrival],
    losses: Sequence[StoredFile],
    settle: float,
    run: Runner,
) -> list[FileResult]:
    damaged = damage.readable_again(losses, version)
    if due:
        log.info("Reading %s", counted(len(due), "file"))
    files: list[FileResult] = []
    with run.workers(config.dask) as spread:
        for group in deliveries.in_commits(config, due, settle):
            # Workers' jobs are steps themselves, and a step around them would be sent to each.
            read = (directly if spread else run)(ingest.read_files, config, version, baseline, group, spread)
            files += run(recording.record_files, config, version, baseline, damaged, *read)
    return files


def has_work(config: Config, named: Sequence[Any]) -> bool:
    """Whether a file is pending, or a refresh alert has yet to be announced."""
    with open_store(config) as store:
        unannounced = alerts.unannounced(store)
    return bool(unannounced or find_files(config, named)[0])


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


def find_files(config: Config, named: Sequence[Any]) -> tuple[list[deliveries.Arrival], list[StoredFile]]:
    """The batches' partitions that are due, and the stored files that are lost, whose sources are due too."""
    with open_store(config) as store:
        version, known = baselines.current(store), ledger.entries(store)
        losses = damage.find(store, config)
    settings, damaged = deliveries.settings_digest(config, version), damage.readable_again(losses, version)
    for name, entry in known.items():
        if entry.digest in damaged and entry.state != "rejected":
            known[name] = replace(entry, settings="")
    return deliveries.pending(config, config.batches, named, known, settings, version), losses


def judge_batches(
    config: Config, loaded: dict[int, Baseline], cadence: Grain | None, why: str | None
) -> tuple[tuple[BatchResult, ...], tuple[Alert, ...]]:
    """Judge the batches that have changed, and notify. Returns them, and the alerts to report."""
    with records.locked(config):
        with open_store(config, publish=False) as store:
            due, rejected = judging.plan(store, config, cadence), alerting.unmended(store)
        judged = tuple(judging.judge(config, due, loaded))
        removed = locations.removed(config, [entry.file for entry in rejected])
        with open_store(config) as store:
            updated = judging.commit(store, config, due, why, removed)
            updated += health.note_freshness(store, config)
            notifying.fill_outbox(store, config)
            listed = store.select(alerts.LISTING, everything=True)
    notifying.send_notifications(config)
    return judged, typed(Alert, (row for row in listed if row["state"] != "resolved" or row["id"] in updated))
