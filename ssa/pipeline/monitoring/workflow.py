"""One run: find what is new, read it, judge it."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from ssa.baseline import Baseline
from ssa.config import Config
from ssa.errors import ConfigError
from ssa.formatting import counted
from ssa.pipeline import deliveries, health, notifying, retention
from ssa.pipeline.deliveries import Arrival, Delivery, Touched
from ssa.pipeline.monitoring import detecting, ingest, judging, recording, rescoring
from ssa.pipeline.steps import Runner, Spread, baseline_path, directly, draw_dashboard, load_model, open_store
from ssa.profiling.batches import Cadence
from ssa.store import alerts, baselines, ledger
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
    settle: float = 0,
    run: Runner = directly,
    spread: Spread | None = None,
) -> RunReport:
    """`settle` is the seconds for which a file must not have changed."""
    version, baseline = run(load_baseline, config)
    due = deliveries.settled(config, run(find_files, config, files), settle)
    if due:
        log.info("Reading %s", counted(len(due), "file"))
    entries = []
    for group in deliveries.in_commits(config, due):
        # Workers' jobs are steps themselves, and a step around them would be sent to each.
        read, touched = (directly if spread else run)(read_files, config, version, baseline, group, spread)
        entries += run(recording.record_files, config, version, read, touched)
    if config.detectors:
        run(rescoring.score_events, config, version, baseline)
    report = RunReport(
        config.name,
        entries,
        *run(judge_batches, config, {version: baseline}, {"monthly"} if monthly else set(), why),
    )
    if config.retention:
        run(retention.expire, config)
    run(draw_dashboard, config)
    return report


def has_work(config: Config, named: Sequence[str | Path]) -> bool:
    """Whether a file is pending, or a refresh alert has yet to be announced."""
    with open_store(config) as store:
        unannounced = alerts.unannounced(store)
    return bool(unannounced or find_files(config, named))


def load_baseline(config: Config) -> tuple[int, Baseline]:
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


def find_files(config: Config, named: Sequence[str | Path]) -> list[Arrival]:
    with open_store(config) as store:
        version, known = baselines.current(store), ledger.entries(store)
    settings = deliveries.settings_digest(config, version)
    return deliveries.pending(config, config.batches, named, known, settings, version)


def read_files(
    config: Config, version: int, baseline: Baseline, group: Sequence[Arrival], spread: Spread | None
) -> tuple[dict[Delivery, ingest.Outcome], Touched]:
    return deliveries.read_group(
        config, group, partial(ingest.read_files, config, version, baseline, spread=spread)
    )


def judge_batches(
    config: Config, loaded: dict[int, Baseline], cadences: set[Cadence], why: str | None
) -> tuple[list[Row], list[Row]]:
    with open_store(config) as store:
        judged, changed = judging.judge_pending(store, config, loaded, cadences, why)
        health.note_when_due(store, config)
        notifying.fill_outbox(store, config)
        listed = store.select(alerts.LISTING, everything=True)
    notifying.send_notifications(config)
    return judged, [alert for alert in listed if alert["state"] != "resolved" or alert["id"] in changed]
