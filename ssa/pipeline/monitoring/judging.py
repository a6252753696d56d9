"""Judge every batch whose data has changed, from stored profiles alone."""

import logging
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import date
from itertools import groupby

from ssa import quality
from ssa.alerting import signals
from ssa.baseline import Baseline, comparison
from ssa.config import Config
from ssa.drift.onset import Onset, Place, Trace, following
from ssa.formatting import counted
from ssa.pipeline.monitoring import alerting, learning, reasons, validating
from ssa.pipeline.reports import BatchResult
from ssa.pipeline.steps import baseline_path, thresholds_in_force
from ssa.profiling import batches
from ssa.profiling.batches import Batch
from ssa.profiling.disclosure import MIN_GROUP
from ssa.profiling.profile import Profile
from ssa.profiling.windows import Grain
from ssa.store import advice, baselines, evaluations, history, ledger, results
from ssa.store.database import Row, Store
from ssa.store.results import JudgedBatch, Key, Result
from ssa.wording import alerts, verdicts

ROWS_PER_INSERT = 20_000
log = logging.getLogger(__name__)


def judge_pending(
    store: Store, config: Config, loaded: Mapping[int, Baseline], cadence: Grain | None, why: str | None
) -> tuple[tuple[BatchResult, ...], list[int]]:
    """Judge at the config's cadence, and the months too if `cadence` asks. Then update the alerts.

    Returns the batches that were judged, and the ids of the alerts that changed.
    """
    current, stored, min_rows = baselines.current(store), results.batches(store), baselines.min_rows(store)
    entries = ledger.entries(store)
    rejected = {name: _rejection(entry) for name, entry in entries.items() if entry.state == "rejected"}
    wanted = {"file", config.cadence} | ({cadence} - {"daily"})
    timeline = {
        Key(version, batch.name): batch
        for version, partitions in ledger.day_partitions(store).items()
        for batch in batches.timeline(partitions, config.alerts.min_rows or min_rows[version])
        if ((version, batch.name) in stored or (batch.cadence in wanted and not batch.expired))
        and batch.name not in rejected
    }
    evidence = {key: batch.evidence for key, batch in timeline.items()}
    evidence |= {result.batch.key: result.batch.evidence for result in rejected.values()}
    fresh = {key for key, batch in stored.items() if batch.evidence == evidence.get(key)}
    latest = [batch for key, batch in timeline.items() if key.baseline == current]
    if history.note_thresholds(store, thresholds_in_force(config), why):
        # New thresholds apply from the latest verdict on. Earlier ones stay as they were given.
        large = (b for b in latest if b.judged_rows >= (config.alerts.min_rows or min_rows[current]))
        fresh -= {Key(current, name) for name in {batch.cadence: batch.name for batch in large}.values()}
    fresh |= {key for key, batch in timeline.items() if batch.expired}

    results.remove(store, stored.keys() - fresh)
    evaluations.replace(store, stored.keys() - evidence.keys())
    advice.remove(store, stored.keys() - evidence.keys())
    changed = [(key.baseline, stored[key].day) for key in stored.keys() - fresh]
    changed += [(key.baseline, timeline[key].day) for key in timeline.keys() - fresh]
    judged: list[BatchResult] = []
    for version, keys in groupby(timeline, lambda key: key.baseline):
        if since := min((day for of, day in changed if of == version), default=None):
            backlog = _Backlog(store, version, [timeline[key] for key in keys], since, fresh)
            if backlog.due or backlog.onsets:
                baseline = loaded.get(version) or Baseline.load(baseline_path(config, version))
                judged += _judge_and_store(store, config, baseline, backlog)
    results.add(store, rejections := [r for r in rejected.values() if r.batch.key not in fresh])
    baselines.note_unavailable_inputs(store, current)
    return (*judged, *map(_reported, rejections)), alerting.update_alerts(store, config, current, latest)


class _Backlog:
    """A baseline's batches from the first day that changed, and what each is compared with.

    A verdict rests on the batches before it too. So one whose own rows are as they were is judged again if a
    late or corrected file has changed a comparison that it made.
    """

    def __init__(
        self, store: Store, version: int, timeline: Sequence[Batch], since: date, fresh: Collection[Key]
    ) -> None:
        self.version, self.batches = version, [batch for batch in timeline if batch.day >= since]
        self.due = {batch.name for batch in self.batches if (version, batch.name) not in fresh}
        self.onsets = results.onsets(store, version, [b.name for b in self.batches if not b.expired])
        self.recent = {
            cadence: results.recent(
                store, version, [b.name for b in timeline if b.cadence == cadence and b.day < since]
            )
            for cadence in {batch.cadence for batch in self.batches}
        }

    def is_outdated(self, batch: Batch) -> bool:
        recent, made = self.recent[batch.cadence], self.onsets.get(batch.name, ())
        return any(each != Onset.of(each.symptom, each.size, recent.get(at, ())) for at, each in made)

    def advance(self, batch: Batch, traces: Mapping[Place, Trace]) -> dict[Place, Trace]:
        """Add a batch to the recent ones. Returns its traces, with their jumps."""
        recent = self.recent[batch.cadence] = following(self.recent[batch.cadence], traces)
        return {place: recent[place][-1] for place in traces}


def _judge_and_store(
    store: Store, config: Config, baseline: Baseline, backlog: _Backlog
) -> Iterator[BatchResult]:
    """A month at a time, so that a long backfill never holds all its profiles at once."""
    log.info("Testing %s", counted(len(backlog.due), "batch"))
    usual_mix, version, waiting, tested = reasons.usual_mix(config, baseline), backlog.version, [], []
    own_rules = quality.own_rules(config.expectations)
    validated = validating.BatchValidator(store, config, baseline.snapshot.metadata, own_rules)
    past = learning.past_of(store, config, version)
    for _, group in groupby(backlog.batches, lambda batch: batch.window.month):
        month = list(group)
        profiles = ledger.profiles(store, {p for b in month if b.name in backlog.due for p in b.partitions})
        for batch in month:
            key = Key(version, batch.name)
            if backlog.is_outdated(batch):
                results.remove(store, [key])
                profiles |= ledger.profiles(store, batch.partitions)
            elif batch.name not in backlog.due:
                stored = results.traces(store, key)
                if (traces := backlog.advance(batch, stored)) != stored:
                    results.replace_traces(store, key, traces)
                continue
            log.debug("Testing %s", batch.name)
            profile = validated(batch, Profile.total([profiles[partition] for partition in batch.partitions]))
            # Retention can leave a slice with counts and no rows.
            profile = replace(profile, slices={at: p for at, p in profile.slices.items() if len(p.sample)})
            recent = backlog.recent[batch.cadence]
            rules = quality.allowances(own_rules, profile.failed, profile.rows)
            verdict = baseline.judge.judge(
                profile, config.alerts, config.threshold, rules, past(batch), recent
            )
            summary, details = verdicts.summary(verdict, config.threshold, batch), comparison.tables(verdict)
            details["private.traces"] = results.trace_rows(backlog.advance(batch, verdict.traces))
            details["checks"] = _checks(profile)
            if profile.rows >= MIN_GROUP:
                details["reason_mix"] = reasons.mix_rows(profile.reasons, usual_mix)
            row = JudgedBatch.of(version, batch, verdict)
            waiting.append(Result(row, summary, signals.of(verdict), details))
            tested.append(batch)
            changed = [d.name for d in verdict.decisions if d.alerting]
            yield _reported(waiting[-1], changed or [d.name for d in verdict.decisions if d.test.drifted])
        if len(waiting) * len(baseline.snapshot.distribution.inputs) > ROWS_PER_INSERT:
            results.add(store, waiting)
            waiting = []
    results.add(store, waiting)
    if tested:
        results.pick_reasons(store, version, tested, config.reasons.records)


def _checks(profile: Profile) -> list[Row]:
    return [
        {"variable": column, "expectation": name, "failed_rows": failed, "share": failed / profile.rows}
        for (column, name), failed in sorted(quality.only_failures(profile.failed).items())
    ]


def _rejection(entry: ledger.Entry) -> Result:
    assert entry.baseline
    evidence = f"{entry.digest[:16]} {entry.processed_at:%Y%m%d%H%M%S%f}"
    batch = JudgedBatch(entry.baseline, entry.file, "file", entry.processed_at.date(), "rejected", evidence)
    return Result(batch, alerts.describe(alerting.rejection([entry])))


def _reported(result: Result, changed: Sequence[str] = ()) -> BatchResult:
    row, summary = result.batch, result.summary.text
    names = tuple(sorted(changed))
    return BatchResult(row.batch, row.baseline, row.cadence, row.rows, row.status, summary, names)
