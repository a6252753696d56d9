"""Read, validate, score and profile files."""

import logging
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date

import numpy as np

from ssa import quality
from ssa.baseline import Baseline
from ssa.config import Config
from ssa.core.arrays import Floats
from ssa.core.profile import Profile
from ssa.core.text import counted
from ssa.errors import DataError, ModelError
from ssa.pipeline import detecting, records
from ssa.pipeline.deliveries import Delivery
from ssa.pipeline.reasons import Leaders
from ssa.sources import tables
from ssa.sources.files import Table
from ssa.sources.raw import Loaded
from ssa.sources.tables import Chunk
from ssa.store.database import Row

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Contents:
    """What a file gives to each day. Rows with no time column, and a file with no rows, are under None."""

    profiles: dict[date | None, Profile]
    reasons: dict[date | None, list[Row]]
    events: detecting.Events | None = None


Outcome = Contents | DataError | ModelError


def read_files(
    config: Config,
    version: int,
    baseline: Baseline,
    deliveries: Sequence[Delivery],
    held: Mapping[str, Loaded] | None = None,
) -> dict[Delivery, Outcome]:
    """`held` has the files' rows, scores and all, when they come from the store."""
    validator = quality.Validator(quality.checks(baseline.snapshot.suite, config.expectations))
    leaders, columns = Leaders(config, baseline), records.columns_to_read(config, baseline.snapshot.facts)
    outcomes: dict[Delivery, Outcome] = {}
    for number, delivery in enumerate(deliveries, 1):
        log.debug("Reading %s (%d of %d)", delivery.file, number, len(deliveries))
        try:
            delivery.require_bytes()
            file, path = delivery.file, records.folder(config, version) / f"{delivery.digest}.parquet"
            table, events = (
                (held[file], None) if held else detecting.open_file(config, baseline, file, columns)
            )
            with records.writer(config, baseline.snapshot.facts, path) as keep:
                profiles = _profile(config, baseline, file, table, validator, leaders, keep)
            outcomes[delivery] = Contents(profiles, {}, events)
        except (DataError, ModelError) as error:
            outcomes[delivery] = error
    log.debug("Validating and explaining")
    failures, reasons = validator.failures(), leaders.explain()
    for delivery, outcome in outcomes.items():
        if isinstance(outcome, Contents):
            days, file = outcome.profiles, delivery.file
            outcomes[delivery] = Contents(
                {day: replace(days[day], failed=failures[file, day]) for day in days},
                {day: reasons[file, day] for day in days},
                outcome.events,
            )
    return outcomes


def _profile(
    config: Config,
    baseline: Baseline,
    file: str,
    table: Table,
    validator: quality.Validator,
    leaders: Leaders,
    keep: Callable[[Chunk, Floats], None],
) -> dict[date | None, Profile]:
    columns, reference = baseline.snapshot.facts.batch_columns, baseline.snapshot.reference
    found: dict[date | None, Profile] = {}
    for chunk in tables.read_chunks(
        table,
        records.columns_to_read(config, baseline.snapshot.facts),
        config.reading,
        key=config.id,
        time=config.time,
        zone=config.timezone,
    ):
        frame = chunk.frame[[column.name for column in columns]]
        forecasts = baseline.forecasts(frame)
        keep(chunk, forecasts)
        days, day_of_row = [None], np.zeros(len(frame), np.int64)
        if chunk.days is not None and len(frame):
            distinct, day_of_row = np.unique(chunk.days, return_inverse=True)
            days = distinct.tolist()
        validator.add(frame, [(file, day) for day in days], day_of_row)
        by_day = np.split(np.argsort(day_of_row, kind="stable"), np.bincount(day_of_row).cumsum()[:-1])
        for day, rows in zip(days, by_day, strict=True):
            leaders.add((file, day), chunk, forecasts, rows)
            own = (frame, forecasts) if len(days) == 1 else (frame.take(rows), forecasts[rows])
            profile = Profile.of(reference, *own, chunk.start + rows, frozenset([day] if day else []))
            profile = replace(profile, reasons=leaders.explainer.mix(*own))
            found[day] = Profile.total([found[day], profile]) if day in found else profile
        log.debug("Reading %s: %s", file, counted(chunk.start + len(frame), "row"))
    return {day: profile for day, profile in found.items() if profile.rows} or found
