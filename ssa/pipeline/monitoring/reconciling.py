"""Work out, one delivery after another, which day partition holds each record. Nothing is committed here."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import NamedTuple
from zoneinfo import ZoneInfo

import pyarrow as pa

from ssa.baseline import Baseline
from ssa.config import Config
from ssa.pipeline import records
from ssa.pipeline.deliveries import settings_digest
from ssa.pipeline.monitoring.ingest import Contents
from ssa.pipeline.monitoring.overlap import Comparison, Overlap
from ssa.pipeline.monitoring.scope import Days, date_in, scope_of
from ssa.profiling.batches import DayPartition
from ssa.sources.source import Delivery
from ssa.store import receipts
from ssa.store.ledger import DayContents, Holding
from ssa.store.pairing import Pairing, Scratch, Summary
from ssa.store.receipts import Receipt
from ssa.wording.deliveries import message


@dataclass(frozen=True, eq=False)
class Origin:
    """Where a day partition's profile and events come from."""

    stored: Holding | None = None
    """Its row in the store, or None if it was just read and has the next two."""
    contents: DayContents | None = None
    events: pa.Table | None = None
    cut: bool = False
    """Whether it has lost rows since they were profiled."""


class Reconciled(NamedTuple):
    """What became of a delivery."""

    receipt: Receipt
    message: str | None
    changes_nothing: bool


@dataclass(frozen=True)
class Reconciler:
    """The day partitions and receipts as they are to be, given the deliveries added so far."""

    config: Config
    version: int
    baseline: Baseline
    scratch: Scratch
    now: datetime
    held: dict[Holding, Origin]
    receipts: list[Receipt]
    damaged: Collection[str]
    """The digests of the deliveries whose stored files are lost."""

    def add(self, delivery: Delivery, contents: Contents) -> Reconciled:
        """Take in a delivery that has been read."""
        path = records.path(self.config, self.version, contents.records)
        pairing = Pairing(self.scratch, path, self.config.detectors)
        summary = pairing.summary()
        days = self._days(delivery, contents, summary)
        rows = sum(holding.partition.rows for holding in days.values())
        receipt = Receipt(delivery.name, self.now, delivery.digest, summary.content, repeated=rows)
        for empty in [h for h in self.held if h.partition.file == delivery.name and not h.partition.rows]:
            del self.held[empty]
        outdated = self._outdated(receipt)
        if rows and not outdated and (original := receipts.original(self.receipts, receipt)):
            self._note(receipt)
            return Reconciled(receipt, message(delivery.name, original.file, 0, {}), changes_nothing=True)

        for holding in outdated:
            del self.held[holding]
        overwritten = {old.digest for old in receipts.overwritten(self.receipts, delivery.name)}
        scope = scope_of(days, list(self.held) if rows else [], overwritten)
        later = receipts.digests_since(self.receipts, receipt) if outdated else ()
        metadata = self.baseline.snapshot.metadata
        found = Comparison(self.config, metadata, pairing, summary, days, scope, later).overlap()
        self._give_way(pairing, found)
        self._take(pairing, found, days, contents, outdated)

        if not outdated:
            receipt = replace(
                receipt,
                new=rows - found.repeated - found.corrected,
                repeated=found.repeated,
                corrected=found.corrected,
                replaced=found.corrected + found.withdrawn,
                ambiguous=found.doubts.total(),
            )
        self._note(receipt)
        changes_nothing = bool(rows) and not (found.taken or found.amended)
        repeats = found.shared.most_common(1)[0][0].partition.file if changes_nothing else None
        return Reconciled(
            receipt, message(delivery.name, repeats, receipt.replaced, found.doubts), changes_nothing
        )

    def _days(self, delivery: Delivery, contents: Contents, summary: Summary) -> Days:
        filed = date_in(delivery.name) or self.now.astimezone(ZoneInfo(self.config.timezone)).date()
        joinable = bool((summary.ids or summary.outcomes) and self.baseline.snapshot.metadata.target)
        facts = contents.records, joinable, settings_digest(self.config, self.version), self.now
        days = {}
        for day, read in contents.days.items():
            counts = read.profile.rows, bool(day), read.profile.digest
            partition = DayPartition(delivery.name, delivery.digest, day or filed, *counts)
            partition = replace(partition, duplicated=summary.duplicated.get(day, 0.0))
            days[day] = Holding(self.version, partition, *facts)
        return days

    def _outdated(self, receipt: Receipt) -> list[Holding]:
        """What the same rows gave under the current baseline, if lost or read with other settings."""
        digests = {copy.digest for copy in receipts.copies(self.receipts, receipt)}
        settings = settings_digest(self.config, self.version)
        current = (holding for holding in self.held if holding.baseline == self.version)
        return [
            holding
            for holding in current
            if holding.partition.digest in digests
            and (holding.settings != settings or holding.partition.digest in self.damaged)
        ]

    def _note(self, receipt: Receipt) -> None:
        if not receipts.is_read_again(self.receipts, receipt):
            self.receipts.append(receipt)

    def _give_way(self, pairing: Pairing, found: Overlap) -> None:
        """Take out of the stored partitions what the delivery takes over, and amend those that stay."""
        for holding in [h for h in found.lost if found.lost[h] == h.partition.rows]:
            del self.held[holding]
        for group in records.by_file(h for h in self.held if h in found.lost or h in found.amended):
            parts = [found.numbers[holding] for holding in group]
            dropped = [found.numbers[holding] for holding in group if holding in found.lost]
            tables = records.Stored.of(self.config, group).tables()
            revised = (pairing.revised(table, found.taken, dropped, parts) for table in tables)
            name = records.write(self.config, group[0].baseline, revised)
            for holding in group:
                origin, lost = self.held.pop(holding), found.lost[holding]
                partition = replace(holding.partition, rows=holding.partition.rows - lost)
                joinable = holding.joinable or holding in found.amended
                holding = replace(holding, partition=partition, records=name, joinable=joinable)
                self.held[holding] = replace(origin, cut=origin.cut or bool(lost))

    def _take(
        self, pairing: Pairing, found: Overlap, days: Days, contents: Contents, outdated: Sequence[Holding]
    ) -> None:
        """Add the delivery's partitions. Each carries on from those whose records it takes."""
        taken = {day: new for day, new in days.items() if day in found.taken or not new.partition.rows}
        name, earlier = contents.records, [*outdated, *found.lost]
        if found.taken and found.repeated + found.corrected:
            tables = records.Stored.of(self.config, [*taken.values()]).tables()
            revised = (pairing.revised(table, found.taken, found.left_out) for table in tables)
            name = records.write(self.config, self.version, revised)
        for day, new in taken.items():
            before = [old for old in earlier if old.day == day] or outdated
            partition = replace(new.partition, rows=found.taken[day])
            if before and not (day or date_in(partition.file)):
                partition = replace(partition, day=before[-1].partition.day)
            seen_at = min(holding.seen_at for holding in [new, *before])
            joinable = new.joinable or any(old.joinable for old in before if old in found.lost)
            holding = replace(new, partition=partition, records=name, seen_at=seen_at, joinable=joinable)
            cut = partition.rows < new.partition.rows
            self.held[holding] = Origin(None, contents.days[day], contents.events.get(day), cut)
