"""Judge every batch whose data has changed, from stored profiles alone."""

import logging
import pickle
import zlib
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date
from itertools import groupby

from ssa import quality
from ssa.alerting import signals
from ssa.baseline import Baseline, comparison
from ssa.config import Config
from ssa.drift.feed_health import CheckedBatch
from ssa.drift.onset import Onset, Place, Trace, following
from ssa.formatting import counted
from ssa.pipeline.monitoring import alerting, feed, learning, reasons, validating
from ssa.pipeline.monitoring.counts import StoredCounts
from ssa.pipeline.reports import BatchResult
from ssa.pipeline.steps import baseline_path, thresholds_in_force
from ssa.profiling.disclosure import MIN_GROUP
from ssa.profiling.profile import Profile
from ssa.profiling.windows import Grain
from ssa.store import advice, baselines, evaluations, history, ledger, results
from ssa.store.database import Row, Store
from ssa.store.results import JudgedBatch, Key, Result
from ssa.wording import alerts, verdicts

ROWS_PER_INSERT = 20_000
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Plan:
    """All that judging needs from the store, so that the model is called with the store's lock released."""

    timeline: Mapping[Key, CheckedBatch]
    stale: Collection[Key]
    """The stored verdicts that no longer hold."""
    gone: Collection[Key]
    """Of those, the ones whose batches are no more."""
    backlogs: Sequence["_Backlog"]
    rejections: Sequence[Result]


def plan(store: Store, config: Config, cadence: Grain | None) -> Plan:
    """What is due at the config's cadence, and among the months too if `cadence` asks. It writes nothing."""
    current, stored, min_rows = baselines.current(store), results.batches(store), baselines.min_rows(store)
    entries, counts = ledger.entries(store), StoredCounts(store, config)
    rejected = {name: _rejection(entry) for name, entry in entries.items() if entry.state == "rejected"}
    wanted = {"file", config.cadence} | ({cadence} - {"daily"})
    timeline = {
        Key(version, batch.name): batch
        for version, checked in feed.timelines(store, config).items()
        for batch in checked
        if ((version, batch.name) in stored or (batch.cadence in wanted and not batch.expired))
        and batch.name not in rejected
    }
    evidence = {key: batch.evidence for key, batch in timeline.items()}
    evidence |= {result.batch.key: result.batch.evidence for result in rejected.values()}
    fresh = {key for key, batch in stored.items() if batch.evidence == evidence.get(key)}
    fresh |= {
        k for k in (timeline.keys() & stored) - fresh if stored[k].evidence == counts.evidence(timeline[k])
    }
    if history.threshold_changes(store, thresholds_in_force(config)):
        # New thresholds apply from the latest verdict on. Earlier ones stay as they were given.
        latest = (batch for key, batch in timeline.items() if key.baseline == current)
        large = (b for b in latest if b.judged_rows >= (config.alerts.min_rows or min_rows[current]))
        fresh -= {Key(current, name) for name in {batch.cadence: batch.name for batch in large}.values()}
    fresh |= {key for key, batch in timeline.items() if batch.expired}
    for key in [key for key in timeline.keys() - fresh if counts.are_all_lost(timeline[key])]:
        if key in stored and stored[key].rows == timeline[key].rows:
            fresh.add(key)
        else:
            del timeline[key]

    changed = [(key.baseline, stored[key].day) for key in stored.keys() - fresh]
    changed += [(key.baseline, timeline[key].day) for key in timeline.keys() - fresh]
    backlogs = []
    for version, keys in groupby(timeline, lambda key: key.baseline):
        if since := min((day for of, day in changed if of == version), default=None):
            backlogs.append(
                _Backlog(store, config, version, [timeline[k] for k in keys], since, fresh, counts)
            )
    return Plan(
        timeline,
        stale=stored.keys() - fresh,
        gone=stored.keys() - evidence.keys(),
        backlogs=[backlog for backlog in backlogs if backlog.due or backlog.onsets],
        rejections=[result for result in rejected.values() if result.batch.key not in fresh],
    )


def judge(config: Config, due: Plan, loaded: Mapping[int, Baseline]) -> list[BatchResult]:
    """Call the model, and keep the results in the plan. The caller holds only `records.locked`."""
    judged: list[BatchResult] = []
    for backlog in due.backlogs:
        baseline = loaded.get(backlog.version) or Baseline.load(baseline_path(config, backlog.version))
        judged += _judge(config, baseline, backlog)
    return [*judged, *map(_reported, due.rejections)]


def commit(store: Store, config: Config, due: Plan, why: str | None, removed: Collection[str]) -> list[int]:
    """Store what was judged, and update the alerts. Returns the ids of those that changed.

    `removed` are the rejected files that are no longer there.
    """
    history.note_thresholds(store, thresholds_in_force(config), why)
    results.remove(store, due.stale)
    evaluations.replace(store, due.gone)
    advice.remove(store, due.gone)
    for backlog in due.backlogs:
        backlog.store(store, config)
    results.add(store, due.rejections)
    baselines.note_unavailable_inputs(store, current := baselines.current(store))
    latest = [batch for key, batch in due.timeline.items() if key.baseline == current]
    return alerting.update_alerts(store, config, current, latest, removed)


class _Backlog:
    """A baseline's batches from the first day that changed, and what each is compared with.

    A verdict rests on the batches before it too. So one whose own rows are as they were is judged again if a
    late or corrected file has changed a comparison that it made.
    """

    def __init__(
        self,
        store: Store,
        config: Config,
        version: int,
        timeline: Sequence[CheckedBatch],
        since: date,
        fresh: Collection[Key],
        counts: StoredCounts,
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
        self.counts, self.past = counts, learning.past_of(store, config, version)
        self.held = ledger.holdings(store) if config.expectations else []
        others = (b.name for b in self.batches if b.name not in self.due and (self.due or self.onsets))
        self.traces = {name: results.traces(store, Key(version, name)) for name in others}
        self._tested: set[str] = set()
        self._results: list[bytes] = []
        self._new_traces: dict[Key, Mapping[Place, Trace]] = {}

    def is_outdated(self, batch: CheckedBatch) -> bool:
        recent, made = self.recent[batch.cadence], self.onsets.get(batch.name, ())
        differs = any(each != Onset.of(each.symptom, each.size, recent.get(at, ())) for at, each in made)
        return differs and not self.counts.lost_rows(batch)

    def advance(self, batch: CheckedBatch, traces: Mapping[Place, Trace]) -> dict[Place, Trace]:
        """Add a batch to the recent ones. Returns its traces, with their jumps."""
        recent = self.recent[batch.cadence] = following(self.recent[batch.cadence], traces)
        return {place: recent[place][-1] for place in traces}

    def pass_over(self, batch: CheckedBatch) -> None:
        """Advance by a batch whose verdict stays."""
        if (traces := self.advance(batch, self.traces[batch.name])) != self.traces[batch.name]:
            self._new_traces[Key(self.version, batch.name)] = traces

    def keep(self, judged: Sequence[Result]) -> None:
        """Hold results until they are stored. They are packed, since a long backfill has millions of rows."""
        self._tested |= {result.batch.batch for result in judged}
        worded = [replace(result, signals=[*map(_worded, result.signals)]) for result in judged]
        self._results.append(zlib.compress(pickle.dumps(worded), 1))

    def store(self, store: Store, config: Config) -> None:
        results.remove(store, [Key(self.version, name) for name in self._tested - self.due])
        for key, traces in self._new_traces.items():
            results.replace_traces(store, key, traces)
        for packed in self._results:
            results.add(store, pickle.loads(zlib.decompress(packed)))
        if tested := [batch for batch in self.batches if batch.name in self._tested]:
            results.pick_reasons(store, self.version, tested, config.reasons.records)


def _judge(config: Config, baseline: Baseline, backlog: _Backlog) -> Iterator[BatchResult]:
    """A month at a time, so that a long backfill never holds all its profiles at once."""
    log.info("Testing %s", counted(len(backlog.due), "batch"))
    usual_mix, version, waiting = reasons.usual_mix(config, baseline), backlog.version, []
    own_rules = quality.own_rules(config.expectations)
    validated = validating.BatchValidator(backlog.held, config, baseline.snapshot.metadata, own_rules)
    past, counts = backlog.past, backlog.counts
    for _, group in groupby(backlog.batches, lambda batch: batch.window.month):
        month = list(group)
        profiles = counts.load({p for b in month if b.name in backlog.due for p in b.partitions})
        for batch in month:
            if batch.name not in backlog.due:
                if not backlog.is_outdated(batch):
                    backlog.pass_over(batch)
                    continue
                profiles |= counts.load(batch.partitions)
            log.debug("Testing %s", batch.name)
            profile = validated(
                batch, Profile.total([profiles[p] for p in batch.partitions if p in profiles])
            )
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
            result = feed.with_faults(Result(row, summary, signals.of(verdict), details), batch)
            waiting.append(counts.with_losses(result, batch))
            changed = [d.name for d in verdict.decisions if d.alerting]
            yield _reported(waiting[-1], changed or [d.name for d in verdict.decisions if d.test.drifted])
        if len(waiting) * len(baseline.snapshot.distribution.inputs) > ROWS_PER_INSERT:
            backlog.keep(waiting)
            waiting = []
    backlog.keep(waiting)


def _worded(signal: signals.Signal) -> signals.Signal:
    """With its words in place of its detail, which holds a rule, and so cannot be packed."""
    return signals.Signal(signal.cause, signal.severity, signal.detail and alerts.describe(signal.detail))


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
