"""Where a monitor's files are: on disk, named by their path from the config's folder, or at a URL."""

import glob
import os
import re
import shutil
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path, PurePosixPath

from ssa import remote
from ssa.config import Config
from ssa.config.monitor import without_secrets
from ssa.errors import ConfigError

ABANDONED_SECONDS = 86_400
_UNFINISHED = re.compile(r"^[.~_]|\.(tmp|part|partial|crdownload)$")

Found = dict[str, tuple[int, str]]
"""Each file's size, and a stamp that changes when it does."""


def matching(config: Config, patterns: Sequence[str]) -> Found:
    if not patterns:
        raise ConfigError("Set `batches` in the config, such as `incoming/*.csv`, or name the files to run.")
    own = {
        table if remote.is_url(table) else name_of(config, config.path(table))
        for table in filter(None, [config.training, config.holdout])
    }
    return {
        file: facts
        for pattern in patterns
        for file, facts in (
            remote.listing(pattern) if remote.is_url(pattern) else _on_disk(config, pattern)
        ).items()
        if file not in own and not _is_unfinished(file, pattern)
    }


def named(config: Config, files: Sequence[str | Path]) -> Found:
    found: Found = {}
    for file in files:
        if remote.is_url(str(file)):
            own = remote.listing(without_secrets(str(file)))
        else:
            own = _stamped(config, [Path(file).absolute()])
        if not own:
            raise ConfigError(f"There is no file {file}.")
        found |= own
    return found


def has_changed(config: Config, file: str, stamp: str) -> bool:
    """An object appears whole or not at all, but a file on disk may be read while it is written."""
    if remote.is_url(file):
        return False
    return [own for _, own in _stamped(config, [config.path(file)]).values()] != [stamp]


def exists(config: Config, file: str) -> bool:
    return remote.exists(file) if remote.is_url(file) else config.path(file).exists()


@contextmanager
def workspace(config: Config) -> Iterator[Path]:
    """A folder for downloads and drafts, inside the store so that workers can reach it."""
    scratch = config.path(config.store) / "scratch"
    scratch.mkdir(parents=True, exist_ok=True)
    for folder in scratch.iterdir():
        with suppress(FileNotFoundError):
            if folder.stat().st_mtime < time.time() - ABANDONED_SECONDS:
                shutil.rmtree(folder, ignore_errors=True)
    with tempfile.TemporaryDirectory(dir=scratch) as own:
        yield Path(own)


def fetch(config: Config, file: str, folder: Path) -> Path:
    """A path to read, which for a URL is that of a copy in the folder."""
    return (
        remote.download(file, Path(tempfile.mkdtemp(dir=folder)))
        if remote.is_url(file)
        else config.path(file)
    )


def name_of(config: Config, path: Path) -> str:
    """The shorter way from the config's folder, as written or with links followed."""
    ways = (os.path.relpath(way, config.folder) for way in (path, path.parent.resolve() / path.name))
    return Path(min(ways, key=lambda way: way.count(".."))).as_posix()


def _on_disk(config: Config, pattern: str) -> Found:
    store, given = config.path(config.store).resolve(), Path(pattern).expanduser()
    given = given / "**" if config.path(pattern).is_dir() else given
    paths = map(config.path, glob.iglob(str(given), root_dir=config.folder, recursive=True))  # noqa: PTH207
    return _stamped(config, [path for path in paths if store not in path.resolve().parents])


def _stamped(config: Config, paths: Sequence[Path]) -> Found:
    statuses = {name_of(config, path): path.stat() for path in paths if path.is_file()}
    return {
        file: (status.st_size, f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}")
        for file, status in statuses.items()
    }


def _is_unfinished(file: str, pattern: str) -> bool:
    """A name that writers use while they work, such as day.csv.part or Spark's _temporary/."""
    *folders, name = PurePosixPath(file).parts
    spelled = {*PurePosixPath(pattern).parts, ".."}
    matched = [folder for folder in folders if folder not in spelled and "=" not in folder]
    return any(map(_UNFINISHED.search, [*matched, name]))
