"""Read files of outcomes."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ssa.baseline.snapshot import Metadata
from ssa.config import Config
from ssa.errors import ConfigError, DataError
from ssa.pipeline import deliveries, records
from ssa.pipeline.steps import open_store
from ssa.sources import tables
from ssa.sources.columns import Column
from ssa.sources.header import IfPresent
from ssa.store import ledger, outcomes
from ssa.store.database import Row


def take_outcomes(
    config: Config, metadata: Metadata, named: Sequence[str | Path], settle: float
) -> list[Row]:
    if not (named or config.labels):
        return []  # the outcomes come inside the batches
    if not config.id:
        raise ConfigError("Set `id` in the config: it joins outcomes to the records that were scored.")
    with open_store(config) as store:
        known = outcomes.entries(store)
    settings = deliveries.digest_of(config.id, config.time, config.reading, config.outcomes, metadata.target)
    due = deliveries.settled(
        config, deliveries.pending(config, config.labels, named, known, settings), settle
    )
    entries = []
    for group in deliveries.in_commits(config, due):
        read, touched = deliveries.read_group(
            config, group, lambda due, _: {delivery: _read(config, metadata, delivery) for delivery in due}
        )
        with open_store(config, publish=False) as store:
            ledger.restamp(store, "outcome_files", touched)
            arrivals = {file: entry["arrival"] for file, entry in outcomes.entries(store).items()}
            for delivery, rows in read.items():
                error = rows if isinstance(rows, DataError) else None
                entry = {
                    "file": delivery.file,
                    "state": "rejected" if error else "processed",
                    "rows": None if error else len(rows),  # type: ignore[arg-type]
                    "message": error and str(error).rstrip("."),
                    "public_message": error and error.public.rstrip("."),
                    "variable": error and error.column,
                    "arrival": arrivals.setdefault(delivery.file, len(arrivals) + 1),
                    "processed_at": store.now,
                    "digest": delivery.digest,
                    "stamp": delivery.stamp,
                    "settings": settings,
                }
                outcomes.record(store, entry, None if error else rows)
                entries.append({key: entry[key] for key in ["file", "state", "rows", "message"]})
    return entries


def _read(config: Config, metadata: Metadata, delivery: deliveries.Delivery) -> pa.Table | DataError:
    assert metadata.target
    acted, dated = config.outcomes.acted, config.outcomes.time
    columns = [metadata.target, *([Column(IfPresent(acted), "boolean", "bool")] if acted else [])]
    time = dated or (IfPresent(config.time) if config.time else None)
    parts = []
    try:
        for chunk in tables.read_chunks(
            delivery.path,
            columns,
            config.reading,
            key=config.id,
            time=time,
            zone=config.timezone,
        ):
            if chunk.keys is None:
                raise DataError(f"column {config.id!r} is missing", config.id)
            days = pa.nulls(len(chunk.frame), pa.date32()) if chunk.days is None else pa.array(chunk.days)
            own = {"row": chunk.start + np.arange(len(days)), "known_on" if dated else "scored_on": days}
            own |= records.outcome_columns(config, metadata, chunk, strict=True)
            if metadata.output.task != "regression":  # kept by name, for whichever baseline scored the record
                names = pa.array(metadata.output.by_number).take(own.pop("outcome").cast(pa.int64()))
                own |= {"label": names, "outcome": pa.nulls(len(names), pa.float64())}
            parts.append(pa.table({"label": pa.nulls(len(days), pa.string())} | own))
    except DataError as error:
        return error
    # A row with no outcome yet must not wipe out one that is known.
    return pa.concat_tables(parts).filter(
        pc.field("outcome").is_valid() | pc.field("label").is_valid() | pc.field("acted").is_valid()
    )
