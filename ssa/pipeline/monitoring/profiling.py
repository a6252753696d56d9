"""Read, score, validate and profile parts of files. This is all that a Dask worker does."""

import logging
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from pathlib import Path

import numpy as np
import pandas as pd

from ssa import quality
from ssa.arrays import Floats
from ssa.baseline import Baseline
from ssa.config import Config
from ssa.errors import DataError, ModelError
from ssa.formatting import counted
from ssa.pipeline import records
from ssa.pipeline.monitoring import detecting
from ssa.pipeline.monitoring.reasons import Leaders
from ssa.pipeline.steps import baseline_path, load_model
from ssa.profiling.profile import Profile
from ssa.sources import tables
from ssa.sources.files import Table
from ssa.sources.raw import LoadedTable
from ssa.sources.tables import Chunk

Key = tuple[str, date | None]
"""A file and a day. Rows with no time column, and a file with no rows, are under None."""

log = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class Part:
    file: str
    table: Table
    draft: Path
    """Where its records are written."""


@dataclass(frozen=True)
class Haul:
    profiles: dict[Key, Profile] = field(default_factory=dict)
    leaders: dict[Hashable, tuple[pd.DataFrame, pd.DataFrame]] = field(default_factory=dict)
    events: dict[str, detecting.Events | None] = field(default_factory=dict)
    errors: dict[str, DataError | ModelError] = field(default_factory=dict)

    def add(self, key: Key, profile: Profile) -> None:
        self.profiles[key] = Profile.total([self.profiles[key], profile]) if key in self.profiles else profile


def profile_files(config: Config, version: int, parts: Sequence[Part]) -> Haul:
    """A worker loads the model itself, since not every model can be sent to it."""
    return profile_parts(
        config, Baseline.load(baseline_path(config, version), model=load_model(config)), parts
    )


def profile_parts(config: Config, baseline: Baseline, parts: Sequence[Part]) -> Haul:
    metadata, leaders = baseline.snapshot.metadata, Leaders(config, baseline)
    validator = quality.Validator(
        baseline.snapshot.suite, baseline.snapshot.distribution.inputs, config.expectations
    )
    columns, haul = records.columns_to_read(config, metadata), Haul(leaders=leaders.kept)
    for part in parts:
        try:
            table = part.table
            if not isinstance(table, LoadedTable):  # rows from the store have their detectors' scores
                table, haul.events[part.file] = detecting.open_file(config, baseline, table, columns)
            with records.writer(config, metadata, part.draft) as keep:
                for chunk in tables.read_chunks(
                    table, columns, config.reading, key=config.id, time=config.time, zone=config.timezone
                ):
                    log.debug("Reading %s: %s", part.file, counted(chunk.start + len(chunk.frame), "row"))
                    frame = chunk.frame[[column.name for column in metadata.batch_columns]]
                    forecasts = baseline.forecasts(frame)
                    keep(chunk, forecasts)
                    for key, profile in _by_day(
                        baseline, part.file, chunk, frame, forecasts, validator, leaders
                    ):
                        haul.add(key, profile)
        except (DataError, ModelError) as error:
            haul.errors.setdefault(part.file, error)
    failures = validator.failures()
    return replace(
        haul, profiles={key: replace(own, failed=failures[key]) for key, own in haul.profiles.items()}
    )


def _by_day(
    baseline: Baseline,
    file: str,
    chunk: Chunk,
    frame: pd.DataFrame,
    forecasts: Floats,
    validator: quality.Validator,
    leaders: Leaders,
) -> Iterator[tuple[Key, Profile]]:
    days, day_of_row = [None], np.zeros(len(frame), np.int64)
    if chunk.days is not None and len(frame):
        day_of_row, distinct = pd.factorize(chunk.days.view(np.int64), sort=True)
        days = distinct.view("datetime64[D]").tolist()
    validator.add(frame, [(file, day) for day in days], day_of_row)
    by_day = np.split(np.argsort(day_of_row, kind="stable"), np.bincount(day_of_row).cumsum()[:-1])
    for day, rows in zip(days, by_day, strict=True):
        leaders.add((file, day), chunk, forecasts, rows)
        own = (frame, forecasts) if len(days) == 1 else (frame.take(rows), forecasts[rows])
        dates: frozenset[date] = frozenset([day] if day else [])
        profile = Profile.of(baseline.snapshot.distribution, *own, chunk.start + rows, dates)
        yield (file, day), replace(profile, reasons=leaders.explainer.mix(*own))
