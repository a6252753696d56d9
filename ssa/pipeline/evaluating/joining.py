"""Join outcomes to the records that were scored: all of them, or only the months that may have changed."""

from collections.abc import Collection
from datetime import date

from ssa.baseline import folder
from ssa.baseline.snapshot import Metadata
from ssa.config import Config
from ssa.pipeline import records
from ssa.pipeline.deliveries import digest_of
from ssa.pipeline.reports import Matching
from ssa.pipeline.steps import baseline_path
from ssa.store import evaluations, ledger, outcomes
from ssa.store.database import Store
from ssa.store.ledger import Holding

Joined = tuple[date, Matching]
"""The day from which every record is joined, and what became of the new outcomes."""
_OUTCOMES = "outcomes "
"""Starts the stored marks of outcomes, among those of day partitions and settings."""


def join_incrementally(store: Store, config: Config, metadata: Metadata, settings: object) -> Joined | None:
    """Join what is new since the last call. If anything was replaced or removed, all is joined afresh."""
    held, before = _marked(store), evaluations.reviewed(store)
    marks = {*held, digest_of(settings)}
    appended_only = all(mark in marks or mark.startswith(_OUTCOMES) for mark in before)
    marks -= held.keys() - _with_records(config, held).keys()  # lost records are new when they come back
    evaluations.note_reviewed(store, marks | {_OUTCOMES + digest for digest in outcomes.digests(store)})
    return join(store, config, metadata, before if appended_only else ())


def reach_back(store: Store, config: Config, metadata: Metadata, start: date) -> None:
    """After `join_incrementally`, join again from an earlier day."""
    join(store, config, metadata, evaluations.reviewed(store), start)


def join(
    store: Store, config: Config, metadata: Metadata, seen: Collection[str] = (), start: date | None = None
) -> Joined | None:
    """Join from `start`, or the first month that anything not yet `seen` can touch. None with no records."""
    days = {
        mark: (held.partition.day, (held.baseline, held.records))
        for mark, held in _with_records(config, _marked(store)).items()
        if held.joinable and not held.partition.expired
    }
    if not (kept := {key: records.path(config, *key) for _, key in days.values()}):
        return None
    added = [days[mark] for mark in days if mark not in seen]
    new = [digest for digest in outcomes.digests(store) if _OUTCOMES + digest not in seen]
    firsts = [
        start,
        outcomes.first_touched(store, kept, {kept[key] for _, key in added}, new),
        *(day for day, _ in added),
        max(day for day, _ in days.values()),
    ]
    if config.outcomes.horizon is not None:  # time alone can then complete a batch
        firsts += [batch.day for batch in evaluations.load(store).values() if batch.waiting]
    since = min(filter(None, firsts)).replace(day=1)
    recent = {kept[key] for day, key in days.values() if day >= since}
    numbers = {
        (version, name): number
        for version in {version for version, _ in kept}
        for number, name in enumerate(folder.metadata(baseline_path(config, version)).output.by_number)
    }
    horizon = config.outcomes.horizon if metadata.output.task == "binary" else None
    return since, Matching(**outcomes.join(store, kept, recent, new, numbers, horizon))


def _with_records(config: Config, marked: dict[str, Holding]) -> dict[str, Holding]:
    intact = {key for key, path in records.kept(config).items() if records.is_intact(path)}
    return {mark: held for mark, held in marked.items() if (held.baseline, held.records) in intact}


def _marked(store: Store) -> dict[str, Holding]:
    """Each day partition, under a digest of all about it that the join depends on."""
    return {
        digest_of(held.baseline, p.file, p.day, held.records, p.mended, held.seen_at): held
        for held in ledger.holdings(store)
        for p in [held.partition]
    }
