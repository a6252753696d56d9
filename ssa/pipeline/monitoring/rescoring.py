"""Score each file's events beside those of the others, and again whenever those change."""

import hashlib
import logging
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import date
from pathlib import Path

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
from ssa.pipeline import locations
from ssa.pipeline.deliveries import Delivery, digest_of, in_groups
from ssa.pipeline.monitoring import ingest
from ssa.pipeline.monitoring.detecting import ID, ROW, days_reached
from ssa.pipeline.steps import open_store
from ssa.profiling.batches import DayPartition
from ssa.sources.tables import key_text, naming
from ssa.store import detections, ledger
from ssa.store.database import Store

GROUP_ROWS = 2_000_000
Scored = Mapping[DayPartition, tuple[pa.Table, dict[str, Scores]]]
log = logging.getLogger(__name__)


def score_events(config: Config, version: int, baseline: Baseline) -> None:
    detector_set = baseline.snapshot.detector_set
    assert detector_set
    levels = {name: detector.alert.model_dump() for name, detector in config.detectors.items()}
    with open_store(config, publish=False) as store:
        pieces, before = ledger.pieces(store), detections.contexts(store)
        by_day: dict[date, list[DayPartition]] = defaultdict(list)
        by_file: dict[str, list[DayPartition]] = defaultdict(list)
        for piece in (piece for own in pieces.values() for piece in own if piece.dated):
            by_day[piece.day].append(piece)
        current = [piece for piece in pieces[version] if piece.rows]
        for piece in current:
            by_file[piece.file].append(piece)
        seen = {
            file: {
                *own,
                *(p for day in days_reached(detector_set.plan, [p.day for p in own]) for p in by_day[day]),
            }
            for file, own in by_file.items()
        }
        contexts = {file: digest_of(sorted(f"{p.day} {p.digest}" for p in own)) for file, own in seen.items()}
        due = [
            file for file, own in by_file.items() if before.get(file) != contexts[file] and not own[0].expired
        ]
        for files in in_groups(due, lambda file: sum(piece.rows for piece in by_file[file]), GROUP_ROWS):
            log.info("Running the detectors on %s", counted(len(files), "file"))
            own = [piece for file in files for piece in by_file[file]]
            scored = _score(store, detector_set, own, {piece for file in files for piece in seen[file]})
            hits = [table for piece in own for table in _hits(config, piece, *scored[piece])]
            detections.replace_hits(store, version, {file: contexts[file] for file in files}, hits)
            _profile_again(store, config, version, baseline, scored)
        # New alert levels apply from the latest batch on, as other thresholds do.
        detections.grade(store, levels, due, current[-1].batch if current else None)


def _score(
    store: Store, detector_set: DetectorSet, own: Sequence[DayPartition], seen: set[DayPartition]
) -> Scored:
    stored = detections.events(store, seen)
    tables = [stored.pop(piece) for piece in own]
    with naming(listing(sorted({piece.file for piece in seen})), ""):
        scores = detector_set.score(events.joined([*tables, *stored.values()]))
    ends = np.cumsum([len(table) for table in tables])
    return {
        piece: (table, {name: found[end - len(table) : end] for name, found in scores.items()})
        for piece, table, end in zip(own, tables, ends, strict=True)
    }


def _hits(
    config: Config, piece: DayPartition, table: pa.Table, scores: dict[str, Scores]
) -> Iterator[pa.Table]:
    for name, found in scores.items():
        if len(rows := np.flatnonzero(found.values)):
            detector, hit = config.detectors[name], table.take(rows)
            per = detector.per if isinstance(detector, Windowed) else ()
            whose = [key_text(hit[key]) for key in per]
            shared = {"batch": piece.batch, "file": piece.file, "detector": name}
            yield pa.table(
                {
                    **{key: pa.repeat(value, len(rows)) for key, value in shared.items()},
                    "row": hit[ROW],
                    "id": hit[ID],
                    "happened_at": hit[events.INSTANT],
                    "entity": pc.binary_join_element_wise(*whose, ", ")
                    if per
                    else pa.nulls(len(rows), pa.string()),
                    "score": found.values[rows],
                    "rule": pa.array(found.rules[rows]).cast(pa.string()),
                }
            )


def _profile_again(store: Store, config: Config, version: int, baseline: Baseline, scored: Scored) -> None:
    """Where the model's inputs are no longer those that were profiled, read the file again from the store."""
    names = [
        column.name for column in baseline.snapshot.metadata.batch_columns if column.name in config.detectors
    ]
    mended: dict[str, dict[DayPartition, DayPartition]] = defaultdict(dict)
    for piece, (table, scores) in scored.items():
        alone = all(np.array_equal(table[name], scores[name].values) for name in names)
        mark = (
            ""
            if alone
            else digest_of([hashlib.sha256(scores[name].values.data).hexdigest() for name in names])
        )
        mended[piece.file][piece] = replace(piece, mended=mark)
    held = {}
    for file, own in mended.items():
        if any(before != after for before, after in own.items()):
            order = np.argsort(np.concatenate([scored[piece][0][ROW] for piece in own]))
            columns = {
                name: np.concatenate([scored[piece][1][name].values for piece in own]) for name in names
            }
            rows = detections.held_file(store, file)
            held[file] = rows.with_columns({name: column[order] for name, column in columns.items()})
    if not held:
        return
    deliveries = [Delivery(file, 1, "", Path(), next(iter(mended[file])).digest) for file in held]
    with locations.workspace(config) as folder:
        outcomes = ingest.read_files(config, version, baseline, deliveries, folder, held=held)
    for delivery, outcome in outcomes.items():
        file, pieces = delivery.file, mended[delivery.file].values()
        if isinstance(outcome, ingest.Contents):
            profiles = {piece: outcome.profiles[piece.day] for piece in pieces}
            reasons = [
                row | {"file": file, "day": day} for day, own in outcome.reasons.items() for row in own
            ]
            ledger.replace_pieces(store, [file], version, profiles, reasons)
        else:
            log.warning("%s keeps the drift results of its earlier scores. %s", file, outcome)
