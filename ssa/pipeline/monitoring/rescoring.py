"""Run the detectors on each file's events beside those of the other files, and again when those change."""

import hashlib
import logging
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ssa.baseline import Baseline
from ssa.config import Config
from ssa.config.detectors import Windowed
from ssa.detectors import events
from ssa.detectors.detector_set import DetectorSet
from ssa.detectors.scoring import Scores
from ssa.formatting import counted, listing
from ssa.pipeline import locations, records
from ssa.pipeline.deliveries import digest_of, in_groups
from ssa.pipeline.monitoring import ingest, profiling
from ssa.pipeline.monitoring.detecting import ID, ROW, days_reached
from ssa.pipeline.steps import open_store
from ssa.profiling.batches import DayPartition
from ssa.sources.tables import key_text, naming
from ssa.store import detections, ledger
from ssa.store.database import Store

GROUP_ROWS = 2_000_000
Scored = Mapping[DayPartition, tuple[pa.Table, dict[str, Scores]]]
"""For each day of a file: its events, and each detector's scores for them."""
log = logging.getLogger(__name__)


def score_events(config: Config, version: int, baseline: Baseline) -> None:
    """Store the hits of every file whose context has changed: the events that its windows can reach."""
    detector_set = baseline.snapshot.detector_set
    assert detector_set
    with open_store(config, publish=False) as store:
        by_day, by_file, before = defaultdict(list), defaultdict(list), detections.contexts(store)
        for partition in filter(lambda partition: partition.dated, ledger.all_day_partitions(store)):
            by_day[partition.day].append(partition)
        current = [partition for partition in ledger.day_partitions(store)[version] if partition.rows]
        for partition in current:
            by_file[partition.file].append(partition)
        reached = {file: days_reached(detector_set.plan, [p.day for p in by_file[file]]) for file in by_file}
        contexts = {file: set(by_file[file]).union(*(by_day[d] for d in reached[file])) for file in by_file}
        digests = {file: digest_of(sorted(f"{p.day} {p.digest}" for p in contexts[file])) for file in by_file}
        due = [file for file in by_file if before.get(file) != digests[file] and not by_file[file][0].expired]
        for files in in_groups(due, lambda file: sum(p.rows for p in by_file[file]), GROUP_ROWS):
            log.info("Running the detectors on %s", counted(len(files), "file"))
            days = [partition for file in files for partition in by_file[file]]
            scored = _score(store, detector_set, days, {p for file in files for p in contexts[file]})
            hits = [table for partition in days for table in _hits(config, partition, *scored[partition])]
            detections.replace_hits(store, version, {file: digests[file] for file in files}, hits)
            _profile_again(store, config, version, baseline, scored)
        # New alert levels apply from the latest batch on, as other thresholds do.
        levels = {name: detector.alert.model_dump() for name, detector in config.detectors.items()}
        detections.grade(store, levels, due, current[-1].batch if current else None)


def _score(
    store: Store, detector_set: DetectorSet, days: Sequence[DayPartition], context: set[DayPartition]
) -> Scored:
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


def _profile_again(store: Store, config: Config, version: int, baseline: Baseline, scored: Scored) -> None:
    """Profile the store's copy of each file whose model inputs are no longer those that were profiled."""
    inputs = [c.name for c in baseline.snapshot.metadata.batch_columns if c.name in config.detectors]
    by_file: dict[str, dict[DayPartition, DayPartition]] = defaultdict(dict)
    for partition, (table, scores) in scored.items():
        as_alone = all(np.array_equal(table[name], scores[name].values) for name in inputs)
        digest = digest_of([hashlib.sha256(scores[name].values.data).hexdigest() for name in inputs])
        by_file[partition.file][partition] = replace(partition, mended="" if as_alone else digest)
    stale = {file: days for file, days in by_file.items() if list(days) != list(days.values())}
    if not stale:
        return
    with locations.workspace(config) as folder:
        parts: list[profiling.Part] = []
        for file, days in stale.items():
            order = np.argsort(np.concatenate([scored[day][0][ROW] for day in days]))
            columns = {n: np.concatenate([scored[day][1][n].values for day in days])[order] for n in inputs}
            rows = detections.held_file(store, file).with_columns(columns)
            parts.append(profiling.Part(file, rows, folder / f"{len(parts)}.parquet"))
        results = ingest.merge(config, baseline, [profiling.profile_parts(config, baseline, parts)])
        for part in parts:
            result, rescored = results[part.file], list(stale[part.file].values())
            if isinstance(result, ingest.Contents):
                records.keep(config, version, rescored[0].digest, [part.draft])
                profiles = {partition: result.days[partition.day] for partition in rescored}
                ledger.replace_profiles(store, [part.file], version, profiles)
            else:
                log.warning("%s keeps the drift results of its earlier scores. %s", part.file, result)
