"""Read, score, validate and profile parts of deliveries. This is all that a Dask worker does."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from ssa import quality
from ssa.baseline import Baseline
from ssa.baseline.api import ScoredChunk
from ssa.config import Config
from ssa.errors import DataError, ModelError
from ssa.formatting import counted
from ssa.pipeline import records
from ssa.pipeline.monitoring import detecting
from ssa.pipeline.monitoring.reasons import FileDay, TopRecords
from ssa.pipeline.steps import baseline_path, load_model
from ssa.profiling.profile import Profile
from ssa.sources.files import Table

log = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class Part:
    """A delivery's table, or some of its Parquet row groups."""

    file: str
    table: Table
    draft: Path
    """Where its scored records are written."""


@dataclass(frozen=True)
class ProfilingResult:
    """What some parts hold. Results merge, so it does not matter how the parts were shared out."""

    profiles: dict[FileDay, Profile] = field(default_factory=dict)
    top_records: dict[FileDay, tuple[pd.DataFrame, pd.DataFrame]] = field(default_factory=dict)
    events: dict[str, detecting.Events] = field(default_factory=dict)
    errors: dict[str, DataError | ModelError] = field(default_factory=dict)

    def add(self, key: FileDay, profile: Profile) -> None:
        """Add a profile to that of its file and day."""
        self.profiles[key] = Profile.total([self.profiles[key], profile]) if key in self.profiles else profile


def profile_files(config: Config, version: int, parts: Sequence[Part]) -> ProfilingResult:
    """A worker's job. It loads the model itself, since not every model can be sent to it."""
    baseline = Baseline.load(baseline_path(config, version), model=load_model(config))
    return profile_parts(config, baseline, parts)


def profile_parts(config: Config, baseline: Baseline, parts: Sequence[Part]) -> ProfilingResult:
    """Profile each part by day, and draft its records. A part that fails does not stop the others."""
    columns, events = records.columns_to_read(config, baseline.snapshot), {}
    roles = {"key": config.id, "time": config.time, "zone": config.timezone}

    def read(part: Part) -> Iterator[ScoredChunk]:
        table, events[part.file] = detecting.open_file(config, baseline, part.table, columns)
        with records.writer(part.draft) as keep:
            for scored in baseline.read(table, columns, config.reading, **roles):
                keep(records.to_table(config, baseline.snapshot, scored))
                yield scored

    return replace(_profile(config, baseline, ((part.file, read(part)) for part in parts)), events=events)


def profile_records(config: Config, baseline: Baseline, stored: Sequence[records.Stored]) -> ProfilingResult:
    """Profile stored records with the forecasts that they have, under the names of their files."""
    scored = partial(records.from_table, baseline.snapshot.metadata)
    return _profile(config, baseline, ((part.path.stem, map(scored, part.tables())) for part in stored))


def _profile(
    config: Config, baseline: Baseline, parts: Iterable[tuple[str, Iterable[ScoredChunk]]]
) -> ProfilingResult:
    snapshot, top = baseline.snapshot, TopRecords(config, baseline)
    validator = quality.Validator(snapshot.suite, snapshot.distribution.inputs, config.expectations)
    result = ProfilingResult(top_records=top.kept)
    for file, chunks in parts:
        try:
            for scored in chunks:
                for day, profile in _by_day(baseline, file, scored, validator, top):
                    result.add((file, day), profile)
        except (DataError, ModelError) as error:
            result.errors.setdefault(file, error)
    failures = validator.failures()
    return replace(result, profiles={k: replace(p, failed=failures[k]) for k, p in result.profiles.items()})


def _by_day(
    baseline: Baseline, file: str, scored: ScoredChunk, validator: quality.Validator, top: TopRecords
) -> Iterator[tuple[date | None, Profile]]:
    log.debug("Reading %s: %s", file, counted(scored.chunk.start + len(scored.frame), "row"))
    days, day_of_row = [None], np.zeros(len(scored.frame), np.int64)
    if scored.chunk.days is not None and len(scored.frame):
        day_of_row, distinct = pd.factorize(scored.chunk.days.view(np.int64), sort=True)
        days = distinct.view("datetime64[D]").tolist()
    validator.add(scored.frame, [(file, day) for day in days], day_of_row)
    by_day = np.split(np.argsort(day_of_row, kind="stable"), np.bincount(day_of_row).cumsum()[:-1])
    for day, rows in zip(days, by_day, strict=True):
        top.add((file, day), scored, rows)
        daily = scored if len(days) == 1 else scored.take(rows)
        profile = baseline.profile(daily, frozenset([day] if day else []))
        yield day, replace(profile, reasons=top.explainer.mix(daily.frame, daily.forecasts))
