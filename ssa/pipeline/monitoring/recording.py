"""Enter deliveries that have been read in the ledger, with each of their records counted once."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

import pyarrow as pa
import pyarrow.compute as pc

from ssa.baseline import Baseline
from ssa.config import Config
from ssa.pipeline import locations, records
from ssa.pipeline.deliveries import settings_digest
from ssa.pipeline.monitoring import ingest
from ssa.pipeline.monitoring.detecting import ROW
from ssa.pipeline.monitoring.ingest import Contents, ReadResult
from ssa.pipeline.monitoring.reconciling import Origin, Reconciled, Reconciler
from ssa.pipeline.reports import FileResult
from ssa.pipeline.steps import open_store
from ssa.sources.source import Delivery
from ssa.store import detections, ledger, pairing, receipts
from ssa.store.database import Store
from ssa.store.ledger import Entry, Holding


def record_files(
    config: Config,
    version: int,
    baseline: Baseline,
    damaged: Collection[str],
    results: Mapping[Delivery, ReadResult],
    touched: Sequence[Delivery],
) -> tuple[FileResult, ...]:
    """Commit a group of deliveries. The caller holds `records.locked`, so the store is free meanwhile."""
    with open_store(config, publish=False) as store:
        stored, known = ledger.holdings(store), receipts.load(store, "batches")
    with locations.workspace(config) as folder, pairing.scratch(folder) as scratch:
        origins = {holding: Origin(holding) for holding in stored}
        reconciler = Reconciler(config, version, baseline, scratch, store.now, origins, [*known], damaged)
        reconciled = {d: reconciler.add(d, read) for d, read in results.items() if isinstance(read, Contents)}
    held = _profiled(config, baseline, reconciler.held)
    with open_store(config, publish=False) as store:
        ledger.restamp(store, "files", touched)
        _store_partitions(store, config, stored, held)
        entries = ledger.new_entries(store, "files", results, settings_digest(config, version))
        before, holders = ledger.entries(store), {holding.partition.file for holding in held}
        rows, reported = [], []
        for delivery, entry in entries.items():
            result = reconciled.get(delivery)
            rows.append(entry := _entry(replace(entry, baseline=version), result))
            reported.append(FileResult.of(entry, results[delivery], result and result.receipt))
            if entry.state == "duplicate" and entry.file in holders:  # what it gave before is still its own
                rows[-1] = replace(entry, state="processed", processed_at=before[entry.file].processed_at)
        ledger.write(store, "files", rows)
        receipts.add(store, "batches", reconciler.receipts[len(known) :])
    records.sweep(config, held)
    return tuple(reported)


def _profiled(config: Config, baseline: Baseline, held: Mapping[Holding, Origin]) -> dict[Holding, Origin]:
    """With new profiles for the partitions that have lost rows."""
    cut = [holding for holding, origin in held.items() if origin.cut]
    profiled = {holding: origin for holding, origin in held.items() if not origin.cut}
    for old, (holding, contents) in zip(
        cut, ingest.profile_again(config, baseline, cut).items(), strict=True
    ):
        profiled[holding] = replace(held[old], contents=contents)
    return profiled


def _store_partitions(
    store: Store, config: Config, stored: Sequence[Holding], held: Mapping[Holding, Origin]
) -> None:
    events = detections.events(store, [o.stored.partition for o in held.values() if o.stored and o.cut])
    intact = {origin.stored for origin in held.values() if not origin.cut}
    outdated = [holding.partition for holding in stored if holding not in intact]
    ledger.remove(store, outdated)
    detections.remove(store, outdated)
    for holding, origin in held.items():
        if origin.stored and origin.stored != holding and not origin.cut:
            ledger.repoint(store, holding)
    surviving = {h: replace(o, events=events.get(o.stored.partition)) for h, o in held.items() if o.stored}
    new = {holding: origin for holding, origin in held.items() if not origin.stored}
    _add(store, config, surviving)
    for file in sorted({h.partition.file for h in new} & {h.partition.file for h in surviving}):
        _set_aside(store, [holding for holding in surviving if holding.partition.file == file])
    _add(store, config, new)


def _add(store: Store, config: Config, held: Mapping[Holding, Origin]) -> None:
    ledger.add(store, {holding: origin.contents for holding, origin in held.items() if origin.contents})
    events = {}
    for holding, origin in held.items():
        if (table := origin.events) is not None:
            if origin.cut:
                kept = pa.concat_tables(records.Stored.of(config, [holding]).tables(["row"]))
                table = table.filter(pc.is_in(table[ROW], kept["row"]))
            events[holding.partition] = table
    detections.keep(store, events)


def _set_aside(store: Store, held: Collection[Holding]) -> None:
    """Free a name for its new contents. What its earlier ones gave is kept under a name of their own."""
    entries, days = ledger.entries(store), [holding.partition for holding in held]
    entry, name = entries[days[0].file], f"{days[0].file} (to {max(day.day for day in days)})"
    while name in entries:
        name += "+"
    ledger.move(store, entry.file, name)
    entry = replace(entry, file=name, state="processed", message=None, variable=None)
    ledger.write(store, "files", [replace(entry, rows=sum(day.rows for day in days), digest=days[0].digest)])


def _entry(entry: Entry, result: Reconciled | None) -> Entry:
    if not result:
        return entry
    receipt, state = result.receipt, "duplicate" if result.changes_nothing else "processed"
    return replace(
        entry, state=state, message=result.message, rows=receipt.new + receipt.repeated + receipt.corrected
    )
