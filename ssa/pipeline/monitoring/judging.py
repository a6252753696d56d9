"""Judge every batch whose data has changed, from stored profiles alone."""

import logging
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import groupby

from ssa import quality
from ssa.alerting import signals
from ssa.baseline import Baseline, comparison
from ssa.config import Config
from ssa.formatting import counted
from ssa.pipeline.monitoring import alerting, reasons
from ssa.pipeline.steps import baseline_path, thresholds_in_force
from ssa.profiling import batches
from ssa.profiling.batches import Batch, Cadence
from ssa.profiling.profile import Profile
from ssa.store import baselines, evaluations, history, ledger, results
from ssa.store.database import Row, Store
from ssa.store.results import JudgedBatch, Key, Result
from ssa.wording import alerts, verdicts

ROWS_PER_INSERT = 20_000
log = logging.getLogger(__name__)


def judge_pending(
    store: Store,
    config: Config,
    loaded: Mapping[int, Baseline],
    cadences: Collection[Cadence],
    why: str | None,
) -> tuple[list[Row], list[int]]:
    """Judge the config's cadence and these, and bring the alerts up to date.

    Returns the batches that were judged, and the ids of the alerts that changed.
    """
    current, stored = baselines.current(store), results.batches(store)
    rejections = [
        _rejection(entry) for entry in ledger.entries(store).values() if entry["state"] == "rejected"
    ]
    wanted, skipped = {"file", config.cadence, *cadences}, {result.batch.batch for result in rejections}
    min_rows = {
        version: config.alerts.min_rows or rows for version, rows in baselines.min_rows(store).items()
    }
    timeline = {
        Key(version, batch.name): batch
        for version, partitions in ledger.pieces(store).items()
        for batch in batches.timeline(partitions, min_rows[version])
        if ((version, batch.name) in stored or (batch.cadence in wanted and not batch.expired))
        and batch.name not in skipped
    }
    evidence = {key: batch.evidence for key, batch in timeline.items()}
    evidence |= {result.batch.key: result.batch.evidence for result in rejections}
    fresh = {key for key, batch in stored.items() if batch.evidence == evidence.get(key)}
    latest = [batch for key, batch in timeline.items() if key.baseline == current]
    if history.note_thresholds(store, thresholds_in_force(config), why):
        # New thresholds apply from the latest verdict on. Earlier ones stay as they were given.
        last = {batch.cadence: batch.name for batch in latest if batch.judged_rows >= min_rows[current]}
        fresh -= {Key(current, name) for name in last.values()}
    fresh |= {key for key, batch in timeline.items() if batch.expired}

    results.remove(store, stored.keys() - fresh)
    evaluations.replace(store, stored.keys() - evidence.keys())
    judged: list[Row] = []
    for version, keys in groupby((key for key in timeline if key not in fresh), lambda key: key.baseline):
        baseline = loaded.get(version) or Baseline.load(baseline_path(config, version))
        judged += map(
            _reported, _judge_and_store(store, config, version, baseline, [timeline[key] for key in keys])
        )
    rejections = [result for result in rejections if result.batch.key not in fresh]
    results.add(store, rejections)
    baselines.note_unavailable_inputs(store, current)
    return [*judged, *map(_reported, rejections)], alerting.update_alerts(store, config, current, latest)


def _judge_and_store(
    store: Store, config: Config, version: int, baseline: Baseline, due: Sequence[Batch]
) -> Iterator[Result]:
    """A month at a time, so that a long backfill never holds all its profiles at once."""
    log.info("Testing %s", counted(len(due), "batch"))
    usual_mix, waiting = reasons.usual_mix(config, baseline), []
    rules = {rule.key: rule.allowed or 0 for rule in quality.own_rules(config.expectations)}
    for _, group in groupby(due, lambda batch: batch.window.month):
        month = list(group)
        profiles = ledger.profiles(store, {partition for batch in month for partition in batch.partitions})
        for batch in month:
            log.debug("Testing %s", batch.name)
            profile = Profile.total([profiles[partition] for partition in batch.partitions])
            # Retention can leave a slice with counts and no rows.
            profile = replace(
                profile, slices={key: part for key, part in profile.slices.items() if len(part.sample)}
            )
            verdict = baseline.judge.judge(profile, config.alerts, config.threshold, rules)
            facts = batch.rows, profile.rows, batch.partitions[0].day, verdict.thin_share
            row = JudgedBatch(
                version, batch.name, batch.cadence, batch.day, verdict.status, batch.evidence, *facts
            )
            details = comparison.tables(verdict) | {
                "checks": _check_rows(profile),
                "reason_mix": reasons.mix_rows(profile.reasons, usual_mix),
            }
            waiting.append(
                Result(row, verdicts.summary(verdict, config.threshold, batch), signals.of(verdict), details)
            )
            yield waiting[-1]
        if len(waiting) * len(baseline.snapshot.distribution.inputs) > ROWS_PER_INSERT:
            results.add(store, waiting)
            waiting = []
    results.add(store, waiting)
    results.pick_reasons(store, version, due, config.reasons.records)


def _check_rows(profile: Profile) -> list[Row]:
    return [
        {"variable": column, "expectation": name, "failed_rows": failed, "share": failed / profile.rows}
        for (column, name), failed in sorted(profile.failed.items())
    ]


def _rejection(entry: Row) -> Result:
    read_at = entry["processed_at"]
    evidence = f"{entry['digest'][:16]} {read_at:%Y%m%d%H%M%S%f}"
    batch = JudgedBatch(entry["baseline"], entry["file"], "file", read_at.date(), "rejected", evidence)
    return Result(batch, alerts.describe(alerting.rejection([entry])))


def _reported(result: Result) -> Row:
    facts = {key: getattr(result.batch, key) for key in ["batch", "baseline", "cadence", "rows", "status"]}
    return facts | {"summary": result.summary.text}
