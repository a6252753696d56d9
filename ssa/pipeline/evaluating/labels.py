"""Read deliveries of outcomes into the store."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from ssa.baseline.snapshot import Metadata
from ssa.config import Config
from ssa.errors import ConfigError, DataError
from ssa.pipeline import deliveries, locations, records
from ssa.pipeline.reports import FileResult
from ssa.pipeline.steps import open_store
from ssa.sources import tables
from ssa.sources.columns import Column
from ssa.sources.files import Table
from ssa.sources.header import IfPresent
from ssa.store import ledger, outcomes


def take_outcomes(
    config: Config, metadata: Metadata, named: Sequence[Any], settle: float
) -> tuple[FileResult, ...]:
    """Store the `named` files and tables, or else all that is new in `labels`."""
    if not (named or config.labels):
        return ()  # the outcomes come inside the batches
    if not config.id:
        raise ConfigError("Set `id` in the config: it joins outcomes to the records that were scored.")
    with open_store(config) as store:
        known = ledger.entries(store, "outcome_files")
    due, results = deliveries.pending(config, config.labels, named, known, _settings(config, metadata)), []
    for group in deliveries.in_commits(config, due, settle):
        with locations.workspace(config) as folder:
            changed, touched = deliveries.open_group(config, group, folder)
            read = {d: d.error or _read(config, metadata, d.table) for d in changed}
        read = {d: rows for d, rows in read.items() if deliveries.is_at_rest(config, d.partition)}
        with open_store(config, publish=False) as store:
            ledger.restamp(store, "outcome_files", touched)
            new = ledger.new_entries(store, "outcome_files", read, _settings(config, metadata))
            for delivery, rows in read.items():
                receipt = None
                if not isinstance(rows, DataError):
                    new[delivery] = replace(new[delivery], rows=len(rows))
                    receipt = outcomes.record(store, new[delivery], rows)
                results.append(FileResult.of(new[delivery], rows, receipt))
            ledger.write(store, "outcome_files", new.values())
    return tuple(results)


def _settings(config: Config, metadata: Metadata) -> str:
    """A digest of the settings that change how outcomes are read. For UTC it is that of version 0.1.0."""
    zone = [] if config.timezone == "UTC" else [config.timezone]
    return deliveries.digest_of(
        config.id, config.time, config.reading, config.outcomes, metadata.target, *zone
    )


def _read(config: Config, metadata: Metadata, table: Table) -> pa.Table | DataError:
    assert metadata.target
    acted, dated = config.outcomes.acted, config.outcomes.time
    columns = [metadata.target, *([Column(IfPresent(acted), "boolean", "bool")] if acted else [])]
    time, parts = dated or (IfPresent(config.time) if config.time else None), []
    try:
        for chunk in tables.read_chunks(
            table, columns, config.reading, key=config.id, time=time, zone=config.timezone
        ):
            if chunk.keys is None:
                raise DataError(f"column {config.id!r} is missing", config.id)
            part = records.record_columns(config, metadata, chunk, strict=True)
            part["known_on" if dated else "scored_on"] = part.pop("day")
            if not dated:
                part["scored_at"] = records.times_of(chunk)
            part["label"] = pa.nulls(len(chunk.frame), pa.string())
            if metadata.output.task != "regression":  # kept by name, for whichever baseline scored the record
                part["label"] = pa.array(metadata.output.by_number).take(part["outcome"].cast(pa.int64()))
                part["outcome"] = pa.nulls(len(chunk.frame), pa.float64())
            parts.append(pa.table(part))
    except DataError as error:
        return error
    # A row with no outcome yet must not wipe out one that is known.
    known = pc.field("outcome").is_valid() | pc.field("label").is_valid() | pc.field("acted").is_valid()
    return pa.concat_tables(parts).filter(known)
