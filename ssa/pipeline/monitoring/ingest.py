"""Work out what deliveries hold: cut them into parts, have those profiled, and merge the results."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path

from ssa.baseline import Baseline
from ssa.config import Config
from ssa.errors import DataError, ModelError
from ssa.pipeline import deliveries, locations, records
from ssa.pipeline.monitoring import detecting, profiling
from ssa.pipeline.monitoring.profiling import Part, ProfilingResult
from ssa.pipeline.monitoring.reasons import TopRecords
from ssa.pipeline.runner import Spread
from ssa.sources import files
from ssa.sources.source import Delivery
from ssa.store.ledger import DayContents, Holding

JOB_BYTES = 64 << 20


@dataclass(frozen=True)
class Contents:
    """What a file gives to each day. Rows with no time column, and a file with no rows, are under None."""

    days: dict[date | None, DayContents]
    events: detecting.Events
    records: str = ""
    """The name of its file of records."""


ReadResult = Contents | DataError | ModelError


def read_files(
    config: Config,
    version: int,
    baseline: Baseline,
    group: Sequence[deliveries.Arrival],
    spread: Spread | None,
) -> tuple[dict[Delivery, ReadResult], list[Delivery]]:
    """Profile a group of arrivals, and keep their records. Also returns those with only a new stamp."""
    with locations.workspace(config) as folder:
        changed, touched = deliveries.open_group(config, group, folder)
        unopened: dict[Delivery, ReadResult] = {d: d.error for d in changed if d.error}
        if not (changed := [delivery for delivery in changed if not delivery.error]):
            return unopened, touched
        # A detector's windows reach across a whole file.
        split = bool(spread) and not baseline.snapshot.detector_set
        parts = {delivery: _parts(delivery, folder / str(i), split) for i, delivery in enumerate(changed)}
        sizes = {part: delivery.partition.size / len(cut) for delivery, cut in parts.items() for part in cut}
        if spread:
            most = min(JOB_BYTES, sum(sizes.values()) / (2 * config.workers))
            jobs = deliveries.in_groups(list(sizes), sizes.__getitem__, most)
            # These may be tables, which no worker needs.
            sent = config.model_copy(update=dict.fromkeys(["training", "holdout", "batches", "labels"]))
            profiled = spread(profiling.profile_files, [(sent, version, job) for job in jobs])
        else:
            profiled = [profiling.profile_parts(config, baseline, list(sizes))]
        results = merge(config, baseline, profiled)
        whole = {d: results[d.name] for d in changed if deliveries.is_at_rest(config, d.partition)}
        for delivery, result in whole.items():
            if isinstance(result, Contents):
                name = records.keep(config, version, [part.draft for part in parts[delivery]])
                whole[delivery] = replace(result, records=name)
    return whole | unopened, touched


def profile_again(config: Config, baseline: Baseline, held: Sequence[Holding]) -> dict[Holding, DayContents]:
    """Profile day partitions from their records, as those are now."""
    if not held:
        return {}
    stored = [records.Stored.of(config, group) for group in records.by_file(held)]
    results, profiled = merge(config, baseline, [profiling.profile_records(config, baseline, stored)]), {}
    for holding in held:
        if not isinstance(result := results[holding.records], Contents):
            raise result
        contents = result.days[holding.day]
        partition = replace(holding.partition, rows=contents.profile.rows, content=contents.profile.digest)
        profiled[replace(holding, partition=partition)] = contents
    return profiled


def merge(config: Config, baseline: Baseline, results: Iterable[ProfilingResult]) -> dict[str, ReadResult]:
    """Each file's contents, or else its first error."""
    total, top = ProfilingResult(), TopRecords(config, baseline)
    for result in results:
        for key, profile in result.profiles.items():
            total.add(key, profile)
        for key, kept in result.top_records.items():
            top.merge(key, *kept)
        total.events.update(result.events)
        total.errors.update(result.errors | total.errors)
    reasons = top.explain()
    by_file: dict[str, dict[date | None, DayContents]] = defaultdict(dict)
    for (file, day), profile in total.profiles.items():
        by_file[file][day] = DayContents(profile, reasons[file, day])
    return {
        file: Contents(
            {day: c for day, c in days.items() if c.profile.rows} or days, total.events.get(file, {})
        )
        for file, days in by_file.items()
    } | total.errors


def _parts(delivery: Delivery, draft: Path, split: bool) -> list[Part]:
    tables = files.split(delivery.table) if split and isinstance(delivery.table, Path) else [delivery.table]
    return [Part(delivery.name, table, Path(f"{draft}-{i}.parquet")) for i, table in enumerate(tables)]
