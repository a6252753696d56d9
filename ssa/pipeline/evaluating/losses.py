"""After a loss of records or outcomes, no batch passes on a part, and no evaluation gives way to a poorer."""

from collections.abc import Collection, Mapping, Sequence
from datetime import date

from ssa.config import Config
from ssa.pipeline import damage
from ssa.pipeline.evaluating.advising import judged_in
from ssa.profiling import batches
from ssa.profiling.batches import DayPartition
from ssa.store import ledger, recovery
from ssa.store.database import Row, Store
from ssa.store.evaluations import EvaluatedBatch
from ssa.store.results import Key

Tallies = Mapping[tuple[str, date], Row]
Evaluations = Mapping[Key, EvaluatedBatch]


def lost_partitions(store: Store, config: Config, stored: Evaluations, tallies: Tallies) -> set[DayPartition]:
    """Those that have lost their records or counts, or outcomes that they were measured on."""
    held = (loss.holding for loss in damage.find(store, config) if loss.part != "events")
    lost = {holding.partition for holding in held if holding.joinable and not holding.partition.expired}
    if moment := recovery.outcomes_lost_at(store):
        by_batch: dict[Key, list[DayPartition]] = {}
        for holding in ledger.holdings(store):
            if holding.seen_at < moment and not holding.partition.expired:
                key = Key(holding.baseline, judged_in(config, holding.partition))
                by_batch.setdefault(key, []).append(holding.partition)
        for key, partitions in by_batch.items():
            if _had_more(stored.get(key), partitions, tallies):
                lost.update(partitions)
    return lost


def affected(
    version: int,
    partitions: Sequence[DayPartition],
    lost: Collection[DayPartition],
    stored: Evaluations,
    tallies: Tallies,
) -> tuple[set[str], dict[str, int]]:
    """The batches that keep the evaluation that they had before the loss, and the rows that each has lost."""
    kept, rows = set(), {}
    for batch in batches.timeline(partitions, 0) if lost else ():
        if gone := sum(partition.rows for partition in batch.partitions if partition in lost):
            rows[batch.name], before = gone, stored.get(Key(version, batch.name))
            left = [partition for partition in batch.partitions if partition not in lost]
            if before and before.day == batch.day and _had_more(before, left, tallies):
                kept.add(batch.name)
    return kept, rows


def _had_more(before: EvaluatedBatch | None, partitions: Sequence[DayPartition], tallies: Tallies) -> bool:
    labelled = sum(tallies[p.file, p.day]["labelled"] for p in partitions if (p.file, p.day) in tallies)
    return before is not None and not before.waiting and before.labelled > labelled
