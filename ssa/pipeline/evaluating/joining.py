"""Join outcomes to the records that were scored: all of them, or only the months that may have changed."""

from collections.abc import Collection
from datetime import date

from ssa.baseline import folder
from ssa.baseline.snapshot import Metadata
from ssa.config import Config
from ssa.pipeline import records
from ssa.pipeline.deliveries import digest_of
from ssa.pipeline.steps import baseline_path
from ssa.profiling.batches import DayPartition
from ssa.store import evaluations, ledger, outcomes
from ssa.store.database import Row, Store

Joined = tuple[date, Row]
"""The day from which every record is joined, and what became of the new outcomes."""


def join_news(store: Store, config: Config, metadata: Metadata, settings: object) -> Joined | None:
    """Since the last such call. If anything was replaced or removed meanwhile, all is joined afresh."""
    marks, before = {*_marked(store), digest_of(settings)}, evaluations.reviewed(store)
    told = {f"outcomes {digest}" for digest in outcomes.digests(store)}
    lasts = all(mark in marks or mark.startswith("outcomes") for mark in before)
    evaluations.note_reviewed(store, marks | told)
    return join(store, config, metadata, before if lasts else ())


def join(store: Store, config: Config, metadata: Metadata, seen: Collection[str] = ()) -> Joined | None:
    """None if no records are kept."""
    paths = records.kept(config)
    pieces = {
        mark: (piece.day, key)
        for mark, (version, piece) in _marked(store).items()
        if (key := (version, piece.digest)) in paths and not piece.expired
    }
    if not (kept := {key: paths[key] for _, key in pieces.values()}):
        return None
    added = [own for mark, own in pieces.items() if mark not in seen]
    new = [digest for digest in outcomes.digests(store) if f"outcomes {digest}" not in seen]
    firsts = [
        outcomes.first_touched(store, kept, {kept[key] for _, key in added}, new),
        *(day for day, _ in added),
        max(day for day, _ in pieces.values()),
        # With a horizon, time alone can complete a batch.
        None if config.outcomes.horizon is None else evaluations.first_waiting(store),
    ]
    since = min(filter(None, firsts)).replace(day=1)
    recent = {kept[key] for day, key in pieces.values() if day >= since}
    numbers = {
        (version, name): number
        for version in {version for version, _ in kept}
        for number, name in enumerate(folder.metadata(baseline_path(config, version)).output.by_number)
    }
    horizon = config.outcomes.horizon if metadata.output.task == "binary" else None
    return since, outcomes.join(store, kept, recent, new, numbers, horizon)


def _marked(store: Store) -> dict[str, tuple[int, DayPartition]]:
    """Each piece and its baseline, under a digest of all about it that the join depends on."""
    entries = ledger.entries(store)
    return {
        digest_of(version, own.file, own.day, own.digest, own.mended, entries[own.file]["processed_at"]): (
            version,
            own,
        )
        for version, pieces in ledger.pieces(store).items()
        for own in pieces
    }
