"""Find the files that the ledger has not seen as they are now."""

import hashlib
import logging
import re
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import TypeVar

from ssa import remote
from ssa.config import Config
from ssa.pipeline import locations
from ssa.store.database import Row

T = TypeVar("T")
GROUP_BYTES = 200 << 20
Touched = dict[str, tuple[str, str]]
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Arrival:
    """A file that looks new from the outside."""

    file: str
    size: int
    stamp: str
    known: str | None = None
    """The digest that would show it to have been merely touched."""

    def opened(self, path: Path) -> "Delivery":
        return Delivery(self.file, self.size, self.stamp, path, digest_of_file(self.file, path))


@dataclass(frozen=True)
class Delivery:
    file: str
    size: int
    stamp: str
    path: Path
    digest: str


def pending(
    config: Config,
    patterns: Sequence[str],
    named: Sequence[str | Path],
    ledger: Mapping[str, Row],
    settings: str,
    version: int | None = None,
) -> list[Arrival]:
    found = locations.named(config, named) if named else locations.matching(config, patterns)
    if not found:
        log.warning("No file matches %s", ", ".join(patterns))
    due = []
    for file in sorted(found, key=_natural):
        (size, stamp), entry = found[file], ledger.get(file)
        if not entry or _is_due_again(entry, settings, version, bool(named)):
            due.append(Arrival(file, size, stamp))
        elif entry["stamp"] != stamp:
            due.append(Arrival(file, size, stamp, entry["digest"]))
    return due


def _is_due_again(entry: Row, settings: str, version: int | None, named: bool) -> bool:
    if entry["state"] == "rejected":
        return named or entry["settings"] != settings
    # What an earlier baseline read stays with it.
    return bool(
        entry["state"] == "processed" and entry["settings"] != settings and entry.get("baseline") == version
    )


def settled(config: Config, arrivals: Sequence[Arrival], seconds: float) -> list[Arrival]:
    """Those that have rested this long. A run waits for the newest, so that it need not miss a day."""
    paths = [config.path(arrival.file) for arrival in arrivals if not remote.is_url(arrival.file)]
    newest = max((path.stat().st_mtime for path in paths if path.exists()), default=0)
    time.sleep(min(max(newest + seconds - time.time(), 0), seconds))
    return [arrival for arrival in arrivals if _is_at_rest(config, arrival)]


def read_group(
    config: Config, group: Sequence[Arrival], read: Callable[[list[Delivery], Path], Mapping[Delivery, T]]
) -> tuple[dict[Delivery, T], Touched]:
    """What files hold, unless they changed meanwhile, and the digest and stamp of those merely touched."""
    with locations.workspace(config) as folder:
        opened = {
            arrival.opened(locations.fetch(config, arrival.file, folder)): arrival.known
            for arrival in group
            if _is_at_rest(config, arrival)
        }
        due = [delivery for delivery, known in opened.items() if delivery.digest != known]
        found = read(due, folder) if due else {}
    whole = {delivery: outcome for delivery, outcome in found.items() if _is_at_rest(config, delivery)}
    return whole, {own.file: (own.digest, own.stamp) for own in opened if own not in found}


def _is_at_rest(config: Config, seen: Arrival | Delivery) -> bool:
    if changed := locations.has_changed(config, seen.file, seen.stamp):
        log.warning("%s is still being written, and is left for the next run", seen.file)
    return not changed


def in_groups(items: Sequence[T], size_of: Callable[[T], float], most: float) -> Iterator[list[T]]:
    group: list[T] = []
    size = 0.0
    for item in items:
        if group and size + size_of(item) > most:
            yield group
            group, size = [], 0
        group.append(item)
        size += size_of(item)
    if group:
        yield group


def in_commits(config: Config, arrivals: Sequence[Arrival]) -> Iterator[list[Arrival]]:
    """Each group is committed alone, which bounds memory and what a failed run has to do again."""
    return in_groups(arrivals, lambda arrival: arrival.size, GROUP_BYTES * config.workers)


def settings_digest(config: Config, version: int) -> str:
    """Covers what changes how a file is read."""
    return digest_of(
        version,
        config.id,
        config.time,
        config.timezone,
        config.reading,
        config.outcomes.acted,
        config.costs and config.costs.columns,
    )


def digest_of_file(file: str, path: Path) -> str:
    """Its bytes, and its `name=value` folders, which are as much a part of its rows."""
    with path.open("rb") as stream:
        digest = hashlib.file_digest(stream, "sha256")
    digest.update("/".join(part for part in PurePosixPath(file).parent.parts if "=" in part).encode())
    return digest.hexdigest()


def digest_of(*settings: object) -> str:
    return hashlib.sha256(repr(settings).encode()).hexdigest()[:16]


def _natural(name: str) -> list[tuple[int, str]]:
    """So that part-2 comes before part-10."""
    return [(int(digits or 0), text) for digits, text in re.findall(r"(\d*)(\D*)", name)]
