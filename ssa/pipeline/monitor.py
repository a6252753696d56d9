"""One run: find what is new, read it, judge it."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ssa.baseline import Baseline
from ssa.config import Config
from ssa.core.text import counted
from ssa.errors import ConfigError
from ssa.pipeline import deliveries, detecting, ingest, judging, mending, notifying, recording
from ssa.pipeline.deliveries import Delivery
from ssa.pipeline.steps import Runner, baseline_path, directly, load_model, open_store
from ssa.store import alerts, baselines, ledger, outbox
from ssa.store.database import Row

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class RunReport:
    monitor: str
    files: list[Row]
    batches: list[Row]
    """Those that this run judged or rejected."""
    alerts: list[Row]
    """Those that are open, and those that this run resolved."""


def monitor(
    config: Config,
    files: Sequence[str | Path] = (),
    *,
    monthly: bool = False,
    why: str | None = None,
    run: Runner = directly,
) -> RunReport:
    version, baseline = run(load_baseline, config)
    due = run(find_files, config, version, files)
    if due:
        log.info("Reading %s", counted(len(due), "file"))
    entries = []
    for group in deliveries.in_groups(due):
        entries += run(
            recording.record_files, config, version, run(ingest.read_files, config, version, baseline, group)
        )
    if config.detectors:
        run(mending.score_events, config, version, baseline)
    return RunReport(config.name, entries, *run(judge_batches, config, {version: baseline}, monthly, why))


def load_baseline(config: Config) -> tuple[int, Baseline]:
    with open_store(config) as store:
        version = baselines.current(store)
    baseline = Baseline.load(baseline_path(config, version), model=load_model(config))
    logged = baseline.snapshot.facts.logged
    if config.forecast != (logged and logged.name):
        raise ConfigError("`forecast` has changed since the baseline was taken. Run `ssa baseline` again.")
    detecting.require_unchanged(config, baseline)
    config.alerts.check_names([variable.name for variable in baseline.snapshot.reference.variables])
    baseline.explainer(config.reasons)
    return version, baseline


def find_files(config: Config, version: int, named: Sequence[str | Path]) -> list[Delivery]:
    with open_store(config) as store:
        known = ledger.entries(store)
    due, touched = deliveries.pending(
        config, config.batches, named, known, deliveries.settings_digest(config, version), version
    )
    if touched:
        with open_store(config) as store:
            ledger.restamp(store, touched)
    return due


def judge_batches(
    config: Config, loaded: dict[int, Baseline], monthly: bool, why: str | None
) -> tuple[list[Row], list[Row]]:
    with open_store(config) as store:
        judged, changed = judging.judge_pending(store, config, loaded, monthly, why)
        outbox.fill(store, {channel.env: channel.severity for channel in config.notify})
        listed = store.select(alerts.LISTING, everything=True)
    notifying.send_notifications(config)
    return judged, [alert for alert in listed if alert["state"] != "resolved" or alert["id"] in changed]
