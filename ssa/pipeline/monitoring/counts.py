"""Read stored profiles with the store's lock released, and allow for those that are lost."""

from collections.abc import Collection
from dataclasses import replace

from ssa.config import Config
from ssa.profiling.batches import Batch, DayPartition
from ssa.profiling.profile import Profile
from ssa.store import bulk
from ssa.store.database import Store
from ssa.store.profiles import from_table
from ssa.store.results import Result
from ssa.wording import losses


class StoredCounts:
    """The monitor's profiles. Their files stay as they are for whoever holds `records.locked`."""

    def __init__(self, store: Store, config: Config) -> None:
        rows = (row for row in store.select(bulk.HELD) if row["part"] == "counts")
        self._folder, self._names = (
            config.store_folder / "bulk",
            {(r["file"], r["day"]): r["bulk"] for r in rows},
        )

    def load(self, partitions: Collection[DayPartition]) -> dict[DayPartition, Profile]:
        """Less those that are lost."""
        tables = bulk.get_each(self._folder, {p: self._names[p.file, p.day] for p in partitions})
        return {p: from_table(table, frozenset([p.day] if p.dated else [])) for p, table in tables.items()}

    def lost_rows(self, batch: Batch) -> int:
        """How many of the rows to be judged have no profile."""
        return sum(partition.rows for partition in batch.partitions if self._is_lost(partition))

    def are_all_lost(self, batch: Batch) -> bool:
        """Whether nothing is left to judge."""
        return all(map(self._is_lost, batch.partitions))

    def evidence(self, batch: Batch) -> str:
        """That of a verdict on what is left, which is given again when the rest comes back."""
        return f"{batch.evidence} less {lost}" if (lost := self.lost_rows(batch)) else batch.evidence

    def with_losses(self, result: Result, batch: Batch) -> Result:
        """A verdict on part of a batch says so, and cannot clear it."""
        if not (lost := self.lost_rows(batch)):
            return result
        status = "insufficient" if result.batch.status == "ok" else result.batch.status
        row = replace(result.batch, status=status, evidence=self.evidence(batch))
        return replace(result, batch=row, summary=losses.qualified(result.summary, lost))

    def _is_lost(self, partition: DayPartition) -> bool:
        return not bulk.is_intact(self._folder / self._names[partition.file, partition.day])
