"""Find the files that the ledger has not seen as they are now."""

import glob
import hashlib
import logging
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from ssa.config import Config
from ssa.errors import ConfigError, DataError
from ssa.store.database import Row

log = logging.getLogger(__name__)
GROUP_BYTES = 200 << 20
_UNFINISHED = re.compile(r"^[.~_]|\.(tmp|part|partial|crdownload)$")


@dataclass(frozen=True)
class Delivery:
    file: str
    """Its path from the config's folder."""
    digest: str
    stamp: str
    size: int

    def require_bytes(self) -> None:
        """No bytes are a failed export, which must not wipe out what the file gave before."""
        if not self.size:
            raise DataError("it is empty, without even a header")


def pending(
    config: Config,
    patterns: Sequence[str],
    named: Sequence[str | Path],
    ledger: Mapping[str, Row],
    settings: str,
    version: int | None = None,
) -> tuple[list[Delivery], list[Row]]:
    """The files to read, and the ledger entries of those that were merely touched."""
    due, touched = [], []
    found = set(_named(config, named) if named else _matching(config, patterns))
    if not found:
        log.warning("No file matches %s", ", ".join(patterns))
    for file in sorted(found, key=_natural):
        status, entry = config.path(file).stat(), ledger.get(file)
        stamp = f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"
        retry = entry and _is_due_again(entry, settings, version, bool(named))
        if entry and entry["stamp"] == stamp and not retry:
            continue
        digest = digest_of_file(config.path(file))
        if entry and entry["digest"] == digest and not retry:
            touched.append(entry | {"stamp": stamp})
        else:
            due.append(Delivery(file, digest, stamp, status.st_size))
    return due, touched


def _is_due_again(entry: Row, settings: str, version: int | None, named: bool) -> bool:
    if entry["state"] == "rejected":
        return named or entry["settings"] != settings
    # What an earlier baseline read stays with it.
    return bool(
        entry["state"] == "processed" and entry["settings"] != settings and entry.get("baseline") == version
    )


def in_groups(deliveries: Sequence[Delivery]) -> Iterator[list[Delivery]]:
    """Each group is committed alone, which bounds memory and what a failed run has to do again."""
    group: list[Delivery] = []
    size = 0
    for delivery in deliveries:
        if group and size + delivery.size > GROUP_BYTES:
            yield group
            group, size = [], 0
        group.append(delivery)
        size += delivery.size
    if group:
        yield group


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


def digest_of_file(path: Path) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def digest_of(*settings: object) -> str:
    return hashlib.sha256(repr(settings).encode()).hexdigest()[:16]


def _named(config: Config, files: Sequence[str | Path]) -> Iterator[str]:
    for file in files:
        if not Path(file).is_file():
            raise ConfigError(f"There is no file {file}.")
        yield name_of(config, Path(file).absolute())


def _matching(config: Config, patterns: Sequence[str]) -> Iterator[str]:
    if not patterns:
        raise ConfigError("Set `batches` in the config, such as `incoming/*.csv`, or name the files to run.")
    own = {name_of(config, config.path(table)) for table in [config.training, config.holdout] if table}
    store = config.path(config.store).resolve()
    for pattern in patterns:
        pattern = str(
            Path(pattern).expanduser() / "**" if config.path(pattern).is_dir() else Path(pattern).expanduser()
        )
        for found in glob.iglob(pattern, root_dir=config.folder, recursive=True):  # noqa: PTH207
            path = config.path(found)
            if path.is_file() and not _UNFINISHED.search(path.name) and store not in path.resolve().parents:
                yield from {name_of(config, path)} - own


def name_of(config: Config, path: Path) -> str:
    """The shorter way from the config's folder, as written or with links followed."""
    ways = (os.path.relpath(way, config.folder) for way in (path, path.parent.resolve() / path.name))
    return Path(min(ways, key=lambda way: way.count(".."))).as_posix()


def _natural(name: str) -> list[tuple[int, str]]:
    """So that part-2 comes before part-10."""
    return [(int(digits or 0), text) for digits, text in re.findall(r"(\d*)(\D*)", name)]
