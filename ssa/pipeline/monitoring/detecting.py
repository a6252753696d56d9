"""Detectors in a monitor: read a file's events, and score them."""

import logging
import math
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import date, timedelta

import numpy as np
import pyarrow as pa

from ssa.arrays import Array, Ints
from ssa.baseline import Baseline
from ssa.config import Config
from ssa.config.detectors import Detector
from ssa.config.recipe import Recipe
from ssa.detectors import events
from ssa.detectors.detector_set import read_side_tables
from ssa.detectors.plan import Plan
from ssa.errors import ConfigError
from ssa.pipeline.steps import open_store
from ssa.sources import tables, times
from ssa.sources.columns import Column
from ssa.sources.files import Table
from ssa.sources.header import IfPresent
from ssa.sources.raw import LoadedTable
from ssa.store import detections, ledger

ROW, ID = "(row)", "(id)"
log = logging.getLogger(__name__)
Events = Mapping[date | None, pa.Table]
"""What the detectors read of one file, by day: each event's row and id, and its scores in that file alone."""


def require_unchanged(config: Config, baseline: Baseline) -> None:
    """Alert levels are free to change. All else that shapes a score belongs to the baseline."""
    detector_set = baseline.snapshot.detector_set
    before, now = _scoring(detector_set.plan.detectors if detector_set else {}), _scoring(config.detectors)
    changed = [f"detector {name}" for name in before | now if before.get(name) != now.get(name)]
    if detector_set:
        plan = detector_set.plan
        changed += [f"`{key}`" for key in ["time", "timezone"] if getattr(config, key) != getattr(plan, key)]
    if changed:
        raise ConfigError(f"{changed[0]} has changed since the baseline was taken. Run `ssa baseline` again.")
    with suppress(ConfigError):  # the baseline has its own copy, so the files need not be there
        if detector_set and read_side_tables(Recipe(**config.recipe)) != detector_set.side_tables:
            log.warning(
                "A side table has changed. Detectors use the baseline's copy until `ssa baseline` is run"
            )


def _scoring(detectors: Mapping[str, Detector]) -> dict[str, object]:
    return {name: detector.model_dump(exclude={"alert"}) for name, detector in detectors.items()}


def open_file(
    config: Config, baseline: Baseline, file: Table, columns: Sequence[Column]
) -> tuple[Table, Events]:
    """A file, scored as if it were the only one. Only the ledger can say which others count beside it."""
    if not (detector_set := baseline.snapshot.detector_set):
        return file, {}
    loaded, table, days = _read(config, detector_set.plan, file, columns)
    scores = {name: scored.values for name, scored in detector_set.score(table).items()}
    for name, column in {ROW: np.arange(len(table)), **scores}.items():
        table = table.append_column(name, pa.array(column))
    return loaded.with_columns(scores), {day: table.take(rows) for day, rows in days.items()}


def with_history(
    config: Config, baseline: Baseline, file: Table, columns: Sequence[Column], name: str | None
) -> Table:
    """A file with the scores that a run would give it. `name` is the ledger's, if it has one."""
    if not (detector_set := baseline.input_detectors):
        return file
    windowed = config if detector_set.plan.reach else config.model_copy(update={"time": None})
    loaded, table, by_day = _read(windowed, detector_set.plan, file, columns)
    if days := list(filter(None, by_day)):
        reached = days_reached(detector_set.plan, days)
        with open_store(config) as store:
            partitions = [p for p in ledger.all_day_partitions(store) if p.day in reached]
            # What this file gave to these days before is what it now corrects.
            others = [p for p in partitions if p.file != name or p.day < min(days)]
            earlier = list(detections.events(store, others).values())
        has_ids = table[ID].null_count < len(table)
        table = events.after(table if has_ids else table.drop_columns(ID), earlier)
    return detector_set.add_scores(loaded, table)


def days_reached(plan: Plan, days: Collection[date]) -> set[date]:
    """The days that the windows of some days' events can touch. A day may be an hour short."""
    back = math.ceil((plan.reach + timedelta(hours=1)) / timedelta(1)) if plan.reach else -1
    return {day - timedelta(i) for day in days for i in range(back + 1)}


def _read(
    config: Config, plan: Plan, path: Table, columns: Sequence[Column]
) -> tuple[LoadedTable, pa.Table, dict[date | None, Ints]]:
    """A file, its events with their ids, and the rows of each day."""
    plan, roles = replace(plan, reading=config.reading), [config.time, config.id and IfPresent(config.id)]
    loaded = events.load(plan, path, [*(column.name for column in columns), *filter(None, roles)])
    ids, days = [], list[Array]()
    for raw in loaded.parts:
        ids.append(tables.key_text(raw.columns.get(config.id or "", pa.nulls(raw.rows))))
        with tables.locating(config.time or "", sum(map(len, days))):
            if config.time:
                days.append(times.days(raw.columns[config.time], config.timezone, config.reading.time_format))
            else:
                days.append(np.full(raw.rows, np.datetime64("NaT", "D")))
    distinct, day_of_row = np.unique(np.concatenate(days), return_inverse=True)
    rows = np.split(np.argsort(day_of_row, kind="stable"), np.bincount(day_of_row).cumsum())
    table = events.read(plan, loaded).append_column(ID, pa.chunked_array(ids))
    return loaded, table, dict(zip(distinct.tolist(), rows, strict=False))
