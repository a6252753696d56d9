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
from ssa.pipeline import locations
from ssa.profiling.batches import Batch
from ssa.profiling.windows import Window
from ssa.store import advice, alerts, detections, evaluations, ledger, results
from ssa.store.advice import StoredAdvice
from ssa.store.database import Store
from ssa.store.evaluations import EvaluatedBatch
from ssa.store.results import Key
from ssa.wording.advice import STEPS

Closed = Collection[tuple[Cause, str]]


def update_alerts(store: Store, config: Config, version: int, timeline: Sequence[Batch]) -> list[int]:
    """Returns the ids of the alerts that changed."""
    lifecycle = alerts.lifecycle(store)
    closed = lifecycle.closed_by_hand
    signals = list(batch_signals(store, config, version, timeline))
    incidents = [
        *track(with_refresh(signals, fixed=config.alerts.policy == "fixed"), closed),
        *_detector_incidents(store, version, closed),
        *_schema_incidents(store, config, closed),
    ]
    return alerts.save(store, lifecycle.reconcile(incidents))


def rejection(entries: Sequence[ledger.Entry]) -> Rejection:
    """Of the ledger's entries that were rejected for one column."""
    last = entries[-1]
    return Rejection(last.file, last.message or "", len(entries))


def batch_signals(
    store: Store, config: Config, version: int, timeline: Sequence[Batch]
) -> Iterator[BatchSignals]:
    """What each batch of the timeline says, from its stored verdict and outcomes."""
    signals, judged = results.signals(store, version), results.batches(store)
    evaluated, advised = evaluations.load(store), advice.load(store, version)
    reached = max([store.today(config.timezone), *(batch.day + timedelta(1) for batch in timeline[-1:])])
    shifts, worse = results.critical_shifts(store, version), results.worse_than_their_faults(store, version)
    small = results.too_small(store, version)
    ongoing: dict[str, Sequence[Signal]] = defaultdict(list)
    for batch in timeline:
        key, grain = Key(version, batch.name), batch.window.grain
        # Where days are judged too, a few days of a month must not pass for the whole of it.
        unfinished = batch.cadence not in {"file", config.cadence} and batch.window.end > reached
        tested = judged[key].status != "insufficient"
        if unfinished or not (tested or (batch.name in advised and key in evaluated)):
            continue
        # A batch that is too small to test ends no cause, and shows none but an empty input.
        shown = {signal.cause: signal for signal in signals[batch.name]}
        untested = ongoing[grain] if batch.name in small or not tested else []
        ongoing[grain] = [*shown.values(), *(Signal(s.cause) for s in untested if s.cause not in shown)]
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


def _schema_incidents(store: Store, config: Config, closed: Closed) -> Iterator[Incident]:
    """One incident for all the files that fail on the same column, while they are there."""
    by_cause = defaultdict(list)
    for entry in [*_unmended(store, "files"), *_unmended(store, "outcome_files")]:
        cause = Cause("schema", entry.variable)
        if (cause, entry.digest) not in closed and locations.exists(config, entry.file):
            by_cause[cause].append(entry)
    for cause, entries in by_cause.items():
        yield Incident(cause, "critical", rejection(entries), {entry.file: entry.digest for entry in entries})


def _unmended(store: Store, book: ledger.Book) -> Iterator[ledger.Entry]:
    """The rejected entries. An unnamed table is mended by whatever is taken after it."""
    entries = ledger.entries(store, book).values()
    taken = [entry.processed_at for entry in entries if entry.state == "processed"]
    rejected = (entry for entry in entries if entry.state == "rejected")
    return (e for e in rejected if not (e.unnamed and any(time > e.processed_at for time in taken)))
