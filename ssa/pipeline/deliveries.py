"""Find the partitions that the ledger has not seen as they are now, and open them a group at a time."""

import hashlib
import logging
import re
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from ssa.config import Config
from ssa.errors import DataError
from ssa.formatting import listing
from ssa.pipeline import locations
from ssa.sources.file_sources import DiskSource
from ssa.sources.source import MEMORY, Delivery, Partition, Source
from ssa.store.ledger import Entry

T = TypeVar("T")
GROUP_BYTES = 200 << 20
_UNOPENED = "unopened "
"""Starts the digest of a partition that could not be opened."""
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Arrival:
    """A partition that is new, has a new stamp, or has to be read again."""

    source: Source
    partition: Partition
    known: str | None = None
    """The digest that would show its contents to be unchanged."""


def pending(
    config: Config,
    configured: Sequence[Any],
    named: Sequence[Any],
    ledger: Mapping[str, Entry],
    settings: str,
    version: int | None = None,
) -> list[Arrival]:
    """What is due among the `named` files and tables, or with none, at the `configured` locations."""
    listed = locations.named(config, named) if named else locations.configured(config, configured)
    present = {partition.name: (source, partition) for source, partition in listed}
    if not present and not named:
        log.warning("No file matches %s", ", ".join(configured))
    due = []
    for name in sorted(present, key=_natural):
        (source, partition), entry = present[name], ledger.get(name)
        if not entry or _is_due_again(entry, settings, version, bool(named)):
            due.append(Arrival(source, partition))
        elif entry.digest.startswith(_UNOPENED) or (
            entry.stamp != partition.stamp and not partition.archived
        ):
            due.append(Arrival(source, partition, entry.digest))
    return due


def _is_due_again(entry: Entry, settings: str, version: int | None, named: bool) -> bool:
    if entry.state == "rejected":
        return named or entry.settings != settings
    # What an earlier baseline read stays with it.
    return entry.settings != settings and entry.baseline == version


def in_commits(config: Config, arrivals: Sequence[Arrival], settle: float) -> Iterator[list[Arrival]]:
    """Wait until the newest file is `settle` seconds old, and group the arrivals.

    Each group is committed alone, which bounds memory and what a failed run has to do again.
    """
    newest = max((arrival.partition.modified or 0 for arrival in arrivals), default=0)
    time.sleep(min(max(newest + settle - time.time(), 0), settle))
    return in_groups(arrivals, lambda arrival: arrival.partition.size, GROUP_BYTES * config.workers)


def open_group(
    config: Config, group: Sequence[Arrival], folder: Path
) -> tuple[list[Delivery], list[Delivery]]:
    """The deliveries that have to be read, and those that have only a new stamp.

    One that cannot be opened comes with its error. It is tried at each run, and is news only the first time.
    """
    changed: list[Delivery] = []
    touched: list[Delivery] = []
    for arrival in group:
        if is_at_rest(config, arrival.partition):
            delivery = _open(arrival, folder)
            (touched if delivery.digest == arrival.known else changed).append(delivery)
    if stuck := [delivery.name for delivery in touched if delivery.error]:
        log.warning("Still cannot read %s", listing(stuck))
    return changed, touched


def _open(arrival: Arrival, folder: Path) -> Delivery:
    partition = arrival.partition
    try:
        return arrival.source.read(partition, folder)
    except DataError as error:
        return Delivery(partition, _UNOPENED + digest_of(partition.name, error.public), Path(), error)


def is_at_rest(config: Config, partition: Partition) -> bool:
    """Whether it is as it was listed. Ask before reading and after: a file on disk may still be growing."""
    if partition.modified is None:
        return True
    now = DiskSource(config.anchor / partition.name, config.anchor).partitions()
    if changed := [current.stamp for current in now] != [partition.stamp]:
        log.warning("%s is still being written, and is left for the next run", partition.name)
    return not changed


def in_groups(items: Sequence[T], size_of: Callable[[T], float], most: float) -> Iterator[list[T]]:
    """Consecutive items whose sizes add up to `most` at the most. A larger item goes alone."""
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


def settings_digest(config: Config, version: int) -> str:
    """A digest of the settings that change how a batch is read."""
    acted, costs = config.outcomes.acted, config.costs and config.costs.columns
    return digest_of(version, config.id, config.time, config.timezone, config.reading, acted, costs)


def digest_of(*settings: object) -> str:
    """A digest of the values' `repr`. Stores keep these, so those must not change between releases."""
    return hashlib.sha256(repr(settings).encode()).hexdigest()[:16]


def _natural(name: str) -> list[tuple[int, str]]:
    """Natural sort order, with part-2 before part-10. Tables keep the order in which they were given."""
    runs = [] if name.startswith(MEMORY) else re.findall(r"(\d*)(\D*)", name)
    return [(int(digits or 0), text) for digits, text in runs]
