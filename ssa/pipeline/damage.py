"""Find the day partitions whose files under `records/` or `bulk/` are missing or broken.

A loss is not written down, so a file that is put back, or delivered again, ends it.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Literal

from ssa.config import Config
from ssa.formatting import counted, listing
from ssa.pipeline import records
from ssa.pipeline.evaluating.advising import judged_in
from ssa.pipeline.reports import Damage
from ssa.store import bulk, evaluations, ledger
from ssa.store.database import Store
from ssa.store.ledger import Holding

Part = Literal["records", "counts", "events"]


@dataclass(frozen=True)
class StoredFile:
    """A file that holds some part of a day partition."""

    holding: Holding
    part: Part
    path: Path

    def is_readable(self) -> bool:
        """Whether all of it can be decoded."""
        return (records.is_readable if self.part == "records" else bulk.is_readable)(self.path)


def inventory(store: Store, config: Config) -> list[StoredFile]:
    """Every file that the monitor's rows name."""
    held = {(h.partition.file, h.partition.day): h for h in ledger.holdings(store)}
    evaluated = cache(lambda: evaluations.load(store))
    files, folder = [], config.store_folder / "bulk"
    for holding in held.values():
        partition, path = holding.partition, records.path(config, holding.baseline, holding.records)
        # Version 0.1.0 named records by their file's digest, and kept only those that outcomes could find.
        kept = holding.records != partition.digest or path.exists() or _key(config, holding) in evaluated()
        if kept and partition.rows and not partition.expired:
            files.append(StoredFile(holding, "records", path))
    for row in store.select(bulk.HELD):
        if holder := held.get((row["file"], row["day"])):
            files.append(StoredFile(holder, row["part"], folder / row["bulk"]))
    return files


def find(store: Store, config: Config) -> list[StoredFile]:
    """Those that are missing or cut short. Only their last bytes are read."""
    has_records = cache(records.is_intact)
    files = inventory(store, config)
    return [f for f in files if not (has_records if f.part == "records" else bulk.is_intact)(f.path)]


def readable_again(losses: Iterable[StoredFile], version: int) -> set[str]:
    """The digests of the deliveries that would mend them. What an earlier baseline scored stays with it."""
    held = (loss.holding for loss in losses)
    return {h.partition.digest for h in held if h.baseline == version and not h.partition.expired}


def reported(config: Config, losses: Iterable[StoredFile], state: str) -> list[Damage]:
    """One for each file."""
    by_path: dict[Path, list[StoredFile]] = {}
    for loss in losses:
        by_path.setdefault(loss.path, []).append(loss)
    return [
        Damage(path.relative_to(config.store_folder).as_posix(), state, _contents(group))
        for path, group in by_path.items()
    ]


def _key(config: Config, holding: Holding) -> tuple[int, str]:
    return holding.baseline, judged_in(config, holding.partition)


def _contents(group: list[StoredFile]) -> str:
    partitions = [loss.holding.partition for loss in group]
    rows, file = counted(sum(p.rows for p in partitions), "row"), partitions[0].file
    days = listing([str(p.day) for p in partitions if p.dated])
    return f"The {group[0].part} of {rows} from {file}" + (f", on {days}." if days else ".")
