"""From a config's locations, or a call's files and tables, to sources and their partitions."""

import re
import shutil
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path, PurePosixPath
from typing import Any

from ssa.config import Config
from ssa.config.validation import as_location
from ssa.errors import ConfigError
from ssa.sources import paths
from ssa.sources.file_sources import file_source
from ssa.sources.source import MEMORY, MemorySource, Partition, Source

ABANDONED_SECONDS = 86_400
_UNFINISHED = re.compile(r"^[.~_]|\.(tmp|part|partial|crdownload)$")

Listing = Iterator[tuple[Source, Partition]]


def configured(config: Config, locations: Sequence[Any]) -> Listing:
    """What `batches` or `labels` holds, less training, the hold-out, the store and unfinished files."""
    if not locations:
        raise ConfigError("Set `batches` in the config, such as `incoming/*.csv`, or name the files to run.")
    fitted = [table for table in (config.training, config.holdout) if isinstance(table, str)]
    folder, anchor = config.folder, config.anchor
    excluded, store = {file_source(t, folder, anchor).name for t in fitted}, config.store_folder.resolve()
    for location in locations:
        if not isinstance(location, str):
            yield from _listed(MemorySource(location))
            continue
        pattern = f"{paths.relative(folder, anchor)}/{location}"
        for source, partition in _listed(file_source(location, folder, anchor)):
            on_disk, name = partition.modified is not None, partition.name
            stored = on_disk and store in (anchor / name).resolve().parents
            if not (stored or name in excluded or _is_unfinished(name, pattern)):
                yield source, partition


def named(config: Config, arguments: Sequence[Any]) -> Listing:
    """The partitions of files, URLs, tables, lists of these, and mappings of names to tables."""
    for argument in arguments:
        if isinstance(argument, Mapping):
            for name, table in argument.items():
                if isinstance(table := as_location(table), str):
                    raise ConfigError(f"{name}: only a table takes a name. A file has its path for one.")
                yield from _listed(MemorySource(table, str(name)))
        elif isinstance(argument, list | tuple):
            yield from named(config, argument)
        elif isinstance(given := as_location(argument), str):
            file = given if "://" in given else Path(given).absolute()
            if not (listing := _listed(file_source(file, config.anchor))):
                raise ConfigError(f"There is no file {given}.")
            yield from listing
        else:
            yield from _listed(MemorySource(given))


def exists(config: Config, name: str) -> bool:
    """Whether something in the ledger is still there. Nothing shows that a table was withdrawn."""
    return name.startswith(MEMORY) or file_source(name, config.anchor).exists()


def removed(config: Config, names: Sequence[str]) -> set[str]:
    """Those that are known to be there no longer."""
    gone = set()
    for name in names:
        with suppress(OSError):
            gone |= set() if exists(config, name) else {name}
    return gone


def whole(config: Config, location: Any, folder: Path) -> Any:
    """A table, a file, or a folder of files as one table. A URL is downloaded into `folder`."""
    return file_source(location, config.folder).whole(folder) if isinstance(location, str) else location


@contextmanager
def workspace(config: Config) -> Iterator[Path]:
    """A temporary folder for downloads and drafts, inside the store so that workers can reach it."""
    scratch = config.store_folder / "scratch"
    scratch.mkdir(parents=True, exist_ok=True)
    for folder in scratch.iterdir():
        with suppress(FileNotFoundError):
            if folder.stat().st_mtime < time.time() - ABANDONED_SECONDS:
                shutil.rmtree(folder, ignore_errors=True)
    with tempfile.TemporaryDirectory(dir=scratch) as temporary:
        yield Path(temporary)


def _listed(source: Source) -> list[tuple[Source, Partition]]:
    return [(source, partition) for partition in source.partitions()]


def _is_unfinished(file: str, pattern: str) -> bool:
    """A name that writers use while they work, such as day.csv.part or Spark's _temporary/."""
    *folders, name = PurePosixPath(file).parts
    spelled = {*PurePosixPath(pattern).parts, ".."}
    matched = [folder for folder in folders if folder not in spelled and "=" not in folder]
    return any(map(_UNFINISHED.search, [*matched, name]))
