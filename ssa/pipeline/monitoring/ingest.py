"""Work out what deliveries hold: cut them into parts, have those profiled, and put the results together."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from pathlib import Path

from ssa.baseline import Baseline
from ssa.config import Config
from ssa.errors import DataError, ModelError
from ssa.pipeline import locations, records
from ssa.pipeline.deliveries import Delivery, in_groups
from ssa.pipeline.monitoring import detecting, profiling
from ssa.pipeline.monitoring.profiling import Haul, Part
from ssa.pipeline.monitoring.reasons import Leaders
from ssa.pipeline.steps import Spread
from ssa.profiling.profile import Profile
from ssa.sources import files
from ssa.sources.files import Table
from ssa.sources.raw import LoadedTable
from ssa.store.database import Row

JOB_BYTES = 64 << 20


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
    folder: Path,
    *,
    spread: Spread | None = None,
    held: Mapping[str, LoadedTable] | None = None,
) -> dict[Delivery, Outcome]:
    """`folder` takes drafts. `held` has the files' rows, scores and all, when they come from the store."""

    def tables(delivery: Delivery) -> Sequence[Table]:
        if held:
            return [held[delivery.file]]
        # A detector's windows reach across a whole file.
        return (
            files.split(delivery.path) if spread and not baseline.snapshot.detector_set else [delivery.path]
        )

    parts = {
        delivery: [
            Part(delivery.file, own, folder / f"{i}-{j}.parquet") for j, own in enumerate(tables(delivery))
        ]
        for i, delivery in enumerate(deliveries)
    }
    sizes = {part: delivery.size / len(own) for delivery, own in parts.items() for part in own}
    if spread:
        most = min(JOB_BYTES, sum(sizes.values()) / (2 * config.workers))
        jobs = in_groups(list(sizes), sizes.__getitem__, most)
        hauls = spread(profiling.profile_files, [(config, version, job) for job in jobs])
    else:
        hauls = [profiling.profile_parts(config, baseline, list(sizes))]
    found = _put_together(hauls, Leaders(config, baseline))
    outcomes = {own: found[own.file] for own in deliveries}
    for delivery, outcome in outcomes.items():
        if isinstance(outcome, Contents) and (
            held or not locations.has_changed(config, delivery.file, delivery.stamp)
        ):
            records.keep(
                [part.draft for part in parts[delivery]], records.location(config, version, delivery.digest)
            )
    return outcomes


def _put_together(hauls: Iterable[Haul], leaders: Leaders) -> dict[str, Outcome]:
    whole = Haul()
    for haul in hauls:
        for key, profile in haul.profiles.items():
            whole.add(key, profile)
        for piece, own in haul.leaders.items():
            leaders.merge(piece, *own)
        whole.events.update(haul.events)
        whole.errors.update(haul.errors | whole.errors)
    reasons = leaders.explain()
    by_file: dict[str, dict[date | None, Profile]] = defaultdict(dict)
    for (file, day), profile in whole.profiles.items():
        by_file[file][day] = profile
    found: dict[str, Outcome] = {}
    for file, days in by_file.items():
        days = {day: profile for day, profile in days.items() if profile.rows} or days
        found[file] = Contents(days, {day: reasons[file, day] for day in days}, whole.events.get(file))
    return found | whole.errors
