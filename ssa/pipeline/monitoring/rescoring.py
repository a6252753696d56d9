"""Run the detectors on each file's events beside those of the other files, and again when those change."""

import hashlib
import logging
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ssa.baseline import Baseline
from ssa.config import Config
from ssa.config.detectors import Windowed
from ssa.detectors import events
from ssa.detectors.detector_set import DetectorSet
from ssa.detectors.scoring import Scores
from ssa.errors import DataError, ModelError, StoreError
from ssa.formatting import counted, listing
from ssa.pipeline import damage, locations, records
from ssa.pipeline.deliveries import digest_of, in_groups
from ssa.pipeline.monitoring import ingest, profiling
from ssa.pipeline.monitoring.detecting import ID, ROW, days_reached
from ssa.pipeline.steps import open_store
from ssa.profiling.batches import DayPartition
from ssa.sources.tables import key_text, naming
from ssa.store import detections, ledger
from ssa.store.ledger import Holding
from ssa.store.pairing import INPUT

GROUP_ROWS = 2_000_000
Scored = Mapping[DayPartition, tuple[pa.Table, dict[str, Scores]]]
"""For each day of a file: its events, and each detector's scores for them."""
log = logging.getLogger(__name__)


def score_events(config: Config, version: int, baseline: Baseline) -> None:
    """Store the hits of every file whose context has changed: the events that its windows can reach."""
    detector_set = baseline.snapshot.detector_set
    assert detector_set
    with open_store(config, publish=False) as store:
        held, before = ledger.holdings(store), detections.contexts(store)
        # Files that have lost their events keep the hits that they have.
        lost = {loss.holding.partition.file for loss in damage.find(store, config) if loss.part == "events"}
    by_day, by_file = defaultdict(list), defaultdict(list)
    for partition in (holding.partition for holding in held if holding.partition.dated):
        by_day[partition.day].append(partition)
    current = {h.partition: h for h in held if h.baseline == version and h.partition.rows}
    for partition in current:
        by_file[partition.file].append(partition)
    reached = {file: days_reached(detector_set.plan, [p.day for p in by_file[file]]) for file in by_file}
    contexts = {file: set(by_file[file]).union(*(by_day[d] for d in reached[file])) for file in by_file}
    digests = {file: digest_of(sorted(f"{p.day} {p.digest}" for p in contexts[file])) for file in by_file}
    due = [file for file in by_file if before.get(file) != digests[file] and not by_file[file][0].expired]
    due = [file for file in due if file not in lost]
    levels = {name: detector.alert.model_dump() for name, detector in config.detectors.items()}
    for files in in_groups(due, lambda file: sum(p.rows for p in by_file[file]), GROUP_ROWS):
        log.info("Running the detectors on %s", counted(len(files), "file"))
        days = [partition for file in files for partition in by_file[file]]
        scored = _score(config, detector_set, days, {p for file in files for p in contexts[file]})
        hits = [table for partition in days for table in _hits(config, partition, *scored[partition])]
        groups = records.by_file(current[partition] for partition in days)
        rescored = [holding for group in groups for holding in _rescored(config, baseline, group, scored)]
        profiles = ingest.profile_again(config, baseline, rescored)
        with open_store(config, publish=False) as store:
            detections.replace_hits(store, version, {file: digests[file] for file in files}, hits)
            detections.grade(store, levels, files, None)
            ledger.remove(store, [holding.partition for holding in profiles])
            ledger.add(store, profiles)
    with open_store(config, publish=False) as store:
        # New alert levels apply from the latest batch on, as other thresholds do.
        detections.grade(store, levels, [], [*current][-1].batch if current else None)
        held = ledger.holdings(store)
    records.sweep(config, held)


def _score(
    config: Config, detector_set: DetectorSet, days: Sequence[DayPartition], context: set[DayPartition]
) -> Scored:
    with open_store(config, publish=False) as store:
        stored = detections.events(store, context)
    tables = [stored.pop(partition) for partition in days]
    with naming(listing(sorted({partition.file for partition in context})), ""):
        scores = detector_set.score(events.joined([*tables, *stored.values()]))
    ends = np.cumsum([len(table) for table in tables])
    return {
        partition: (table, {name: column[end - len(table) : end] for name, column in scores.items()})
        for partition, table, end in zip(days, tables, ends, strict=True)
    }


def _hits(
    config: Config, day: DayPartition, table: pa.Table, scores: dict[str, Scores]
) -> Iterator[pa.Table]:
    for name, column in scores.items():
        if len(rows := np.flatnonzero(column.values)):
            detector, hit = config.detectors[name], table.take(rows)
            keys = [key_text(hit[key]) for key in detector.per] if isinstance(detector, Windowed) else []
            entities = pc.binary_join_element_wise(*keys, ", ") if keys else pa.nulls(len(rows), pa.string())
            constants = {"batch": day.batch, "file": day.file, "detector": name}
            yield pa.table(
                {key: pa.repeat(value, len(rows)) for key, value in constants.items()}
                | {"row": hit[ROW], "id": hit[ID], "happened_at": hit[events.INSTANT], "entity": entities}
                | {"score": column.values[rows], "rule": pa.array(column.rules[rows]).cast(pa.string())}
            )


def _rescored(config: Config, baseline: Baseline, held: Sequence[Holding], scored: Scored) -> list[Holding]:
    """Of a file's days, those whose model inputs are no longer the ones profiled, with new records."""
    metadata, stale, parts = baseline.snapshot.metadata, [], []
    inputs = [column.name for column in metadata.batch_columns if column.name in config.detectors]
    for holding in held:
        table, scores = scored[holding.partition]
        as_alone = all(np.array_equal(table[name], scores[name].values) for name in inputs)
        digest = digest_of([hashlib.sha256(scores[name].values.data).hexdigest() for name in inputs])
        if (mended := "" if as_alone else digest) != holding.partition.mended:
            stale.append(replace(holding, partition=replace(holding.partition, mended=mended)))
            parts.append(pd.DataFrame({name: scores[name].values for name in inputs}, table[ROW].to_numpy()))
    if not stale:
        return []
    by_row = pd.concat(parts)

    def with_scores(table: pa.Table) -> pa.Table:
        for name, column in by_row.loc[table["row"].to_numpy()].items():
            table = table.set_column(table.column_names.index(f"{INPUT}{name}"), f"{INPUT}{name}", [column])
        forecasts = records.as_lists(baseline.forecasts(records.from_table(metadata, table).frame))
        return table.set_column(table.column_names.index("forecasts"), "forecasts", forecasts)

    try:
        name = records.write(config, held[0].baseline, map(with_scores, _whole(config, baseline, stale)))
    except (DataError, ModelError, StoreError) as error:
        log.warning(
            "%s keeps the drift results of its earlier scores. %s", held[0].partition.file, error.public
        )
        return []
    return [replace(holding, records=name) for holding in stale]


def _whole(config: Config, baseline: Baseline, held: Sequence[Holding]) -> Iterator[pa.Table]:
    """Records with their inputs. Version 0.1.0 kept those apart, as the rows of the whole file."""
    stored = records.Stored.of(config, held)
    if records.are_whole(records.schema(config, held[0])):
        return stored.tables()
    with open_store(config, publish=False) as store:
        rows = detections.held_file(store, held[0].partition.file)
    if not rows.parts:
        raise DataError("Its records are no longer kept.")
    with locations.workspace(config) as folder:
        part = profiling.Part("", rows, folder / "records.parquet")
        if errors := profiling.profile_parts(config, baseline, [part]).errors:
            raise errors[part.file]
        return iter(list(replace(stored, path=part.draft).tables()))
