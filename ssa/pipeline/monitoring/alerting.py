"""Bring the alerts up to date with the stored verdicts, outcomes, detector hits and rejected files."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from datetime import timedelta
from itertools import groupby

from ssa.alerting.details import Message, Rejection
from ssa.alerting.incidents import Incident, track
from ssa.alerting.refresh import with_refresh
from ssa.alerting.signals import BatchSignals, Cause, Signal
from ssa.config import Config
from ssa.decision.advice import REFRESHING
from ssa.drift.feed_health import DATES, ROWS, CheckedBatch
from ssa.profiling.windows import Window
from ssa.store import advice, alerts, detections, evaluations, ledger, results
from ssa.store.advice import StoredAdvice
from ssa.store.database import Store
from ssa.store.evaluations import EvaluatedBatch
from ssa.store.results import Key
from ssa.wording.advice import STEPS

Closed = Collection[tuple[Cause, str]]


def update_alerts(
    store: Store, config: Config, version: int, timeline: Sequence[CheckedBatch], removed: Collection[str]
) -> list[int]:
    """Returns the ids of the alerts that changed. `removed` are rejected files that are no longer there."""
    lifecycle = alerts.lifecycle(store)
    closed = lifecycle.closed_by_hand
    signals = list(batch_signals(store, config, version, timeline))
    incidents = [
        *track(with_refresh(signals, fixed=config.alerts.policy == "fixed"), closed),
        *_detector_incidents(store, version, closed),
        *_schema_incidents(store, closed, removed),
    ]
    return alerts.save(store, lifecycle.reconcile(incidents))


def rejection(entries: Sequence[ledger.Entry]) -> Rejection:
    """Of the ledger's entries that were rejected for one column."""
    last = entries[-1]
    return Rejection(last.file, last.message or "", len(entries))


def batch_signals(
    store: Store, config: Config, version: int, timeline: Sequence[CheckedBatch]
) -> Iterator[BatchSignals]:
    """What each batch of the timeline says, from its stored verdict and outcomes."""
    signals = results.signals(store, version)
    evaluated, advised = evaluations.load(store), advice.load(store, version)
    reached = max([store.today(config.timezone), *(batch.day + timedelta(1) for batch in timeline[-1:])])
    shifts, worse = results.critical_shifts(store, version), results.worse_than_their_faults(store, version)
    small, misdated = results.too_small(store, version), {b.window for b in timeline if b.misdated}
    ongoing: dict[str, Sequence[Signal]] = defaultdict(list)
    for batch in timeline:
        key, grain = Key(version, batch.name), batch.window.grain
        # Where days are judged too, a few days of a month must not pass for the whole of it.
        unfinished = batch.cadence not in {"file", config.cadence} and batch.window.end > reached
        tested = batch.name not in small and not batch.misdated
        if unfinished or not (tested or signals[batch.name] or (batch.name in advised and key in evaluated)):
            continue
        # A batch ends only the causes that it could have shown.
        unknown = {ROWS} if batch.arriving else set()
        unknown |= {DATES} if batch.window in misdated else set()
        lasting = {
            s.cause: Signal(s.cause) for s in ongoing[grain] if not tested or s.cause.variable in unknown
        }
        ongoing[grain] = [*(lasting | {signal.cause: signal for signal in signals[batch.name]}).values()]
        drift = BatchSignals(batch.name, batch.evidence, batch.window, ongoing[grain], tested=tested)
        drift = replace(drift, shifts=shifts.get(batch.name, {}), worse_than_its_fault=batch.name in worse)
        yield _with_outcomes(drift, evaluated[key], advised.get(batch.name)) if key in evaluated else drift


def _with_outcomes(
    batch: BatchSignals, evaluation: EvaluatedBatch, given: StoredAdvice | None
) -> BatchSignals:
    """`given` is the advice that ends with this batch. The other days of its week only cite it."""
    why = given.summary if given and given.action in REFRESHING else evaluation.summary
    batch = replace(batch, measured_with_faults=evaluation.advice == "none")
    action = None if evaluation.advice == "none" else evaluation.advice
    fall = Message([why], STEPS.get(action, "")) if evaluation.status == "critical" else None
    return replace(batch, fall=fall, sound=evaluation.status in {"ok", "warning"}, advice=action)


def _detector_incidents(store: Store, version: int, closed: Closed) -> Iterator[Incident]:
    """Each day or file counts, however few its rows: a hit is a fact, and needs no test."""
    for name, rows in groupby(detections.alerting(store, version), lambda row: row[0].detector):
        partitions = ledger.day_partitions(store)[version]
        windows = {p.batch: Window.containing(p.day, "daily") for p in partitions if p.rows}
        timeline = {batch: BatchSignals(batch, "", window) for batch, window in windows.items()}
        for top, severity in (row for row in rows if row[0].batch in windows):
            batch, signal = top.batch, Signal(Cause("detector", name), severity, top)
            timeline[batch] = BatchSignals(batch, f"{batch} {top.hits} {top.score}", windows[batch], [signal])
        yield from track(timeline.values(), closed)


def _schema_incidents(store: Store, closed: Closed, removed: Collection[str]) -> Iterator[Incident]:
    """One incident for all the files that fail on the same column, while they are there."""
    by_cause = defaultdict(list)
    for entry in unmended(store):
        cause = Cause("schema", entry.variable)
        if (cause, entry.digest) not in closed and entry.file not in removed:
            by_cause[cause].append(entry)
    for cause, entries in by_cause.items():
        yield Incident(cause, "critical", rejection(entries), {entry.file: entry.digest for entry in entries})


def unmended(store: Store) -> list[ledger.Entry]:
    """The rejected files of batches and of outcomes."""
    return [*_unmended(store, "files"), *_unmended(store, "outcome_files")]


def _unmended(store: Store, book: ledger.Book) -> Iterator[ledger.Entry]:
    """The rejected entries. An unnamed table is mended by whatever is taken after it."""
    entries = ledger.entries(store, book).values()
    taken = [entry.processed_at for entry in entries if entry.state == "processed"]
    rejected = (entry for entry in entries if entry.state == "rejected")
    return (e for e in rejected if not (e.unnamed and any(time > e.processed_at for time in taken)))
