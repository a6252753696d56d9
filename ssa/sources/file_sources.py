"""Files as a source: on a disk, or at any URL that fsspec can open."""

import errno
import glob
import hashlib
import os
import stat
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import Any

from ssa.errors import ConfigError, DataError
from ssa.sources import folders, paths
from ssa.sources.source import Delivery, Partition

_COLD_STORAGE = {"GLACIER", "DEEP_ARCHIVE"}


@dataclass(frozen=True)
class DiskSource:
    """Files on a disk, named by their path from `anchor`.

    fsspec's local file system would not do: it skips symbolic links, and has no nanoseconds for the stamps.
    """

    location: str | Path
    """A string is a glob pattern or a folder. A Path is that one file."""
    folder: Path
    """Where a relative location starts."""
    anchor: Path | None = None
    """By default, `folder`."""

    def partitions(self) -> list[Partition]:
        """The files that the path, folder or pattern names."""
        found = [self.whole()]
        if isinstance(self.location, str):
            pattern = Path(self.location, "**" if self.whole().is_dir() else "").expanduser()
            matches = glob.iglob(str(pattern), root_dir=self.folder, recursive=True)  # noqa: PTH207
            found = [self.folder / match for match in matches]
        return list({file.name: file for file in map(self._partition, found) if file}.values())

    def read(self, partition: Partition, workspace: Path) -> Delivery:
        """A file where it lies, with its digest."""
        path = (self.anchor or self.folder) / partition.name
        folders.refuse_part_of_delta_table(path, os.path.isdir)
        with _blaming_the_file(partition):
            return Delivery(partition, digest_of_file(partition.name, path), path)

    def whole(self, workspace: Path | None = None) -> Path:
        """The location as one table."""
        return self.folder / Path(self.location).expanduser()

    def exists(self) -> bool:
        """Whether anything is at the location, taken literally."""
        return self.whole().exists()

    @property
    def name(self) -> str:
        """What the ledger calls the location, if it is one file."""
        return self._name_of(self.whole())

    def _partition(self, path: Path) -> Partition | None:
        try:
            s = path.stat()
        except PermissionError:  # reading it will say so
            return Partition(self._name_of(path), 0, "", 0)
        except OSError:  # it has gone, or is a link to nothing
            return None
        stamp = f"{s.st_size} {s.st_mtime_ns} {s.st_ctime_ns}"
        return (
            Partition(self._name_of(path), s.st_size, stamp, s.st_mtime) if stat.S_ISREG(s.st_mode) else None
        )

    def _name_of(self, path: Path) -> str:
        """The shorter way from the anchor, as written or with links followed."""
        anchor = self.anchor or self.folder
        ways = (paths.relative(way, anchor) for way in (path, path.parent.resolve() / path.name))
        return min(ways, key=lambda way: way.count(".."))


@dataclass(frozen=True)
class UrlSource:
    """The objects that match or lie under a URL. Each store finds its credentials in the environment."""

    name: str
    _folders: dict[PurePosixPath, bool] = field(default_factory=dict, compare=False)
    """The paths that have been looked up, and whether each is a folder."""

    def partitions(self) -> list[Partition]:
        """The files that the URL names."""
        with self._opened() as (store, path):
            matches = store.glob(f"{path}/**" if store.isdir(path) else path, detail=True)
            return [
                Partition(
                    store.unstrip_protocol(name),
                    facts["size"],
                    store.ukey(name),
                    archived=facts.get("StorageClass") in _COLD_STORAGE,
                )
                for name, facts in _files(matches).items()
            ]

    def read(self, partition: Partition, workspace: Path) -> Delivery:
        """Download a file into the workspace."""
        source = UrlSource(partition.name)
        folders.refuse_part_of_delta_table(PurePosixPath(partition.name.partition("://")[2]), self._is_folder)
        with _blaming_the_file(partition):
            path = source.whole(workspace)
        return Delivery(partition, digest_of_file(partition.name, path), path)

    def whole(self, workspace: Path) -> Path:
        """Download the object, or all those under the URL. Names and Hive `name=value` folders are kept."""
        folder = Path(tempfile.mkdtemp(dir=workspace))
        with self._opened() as (store, path):
            for name in _files(store.find(path, detail=True)) or [path]:
                copy = folder / _hive_folders(name) / PurePosixPath(name).name
                copy.parent.mkdir(parents=True, exist_ok=True)
                store.get_file(name, str(copy))
            return copy if name == path else folder

    def exists(self) -> bool:
        """Whether anything is at the location, taken literally."""
        with self._opened() as (store, path):
            return bool(store.exists(path))

    def _is_folder(self, path: PurePosixPath) -> bool:
        if path not in self._folders and path.parent.name:
            with self._opened() as (store, _), suppress(PermissionError):  # a key may reach only one prefix
                self._folders[path] = store.isdir(f"{self.name.partition('://')[0]}://{path}")
        return self._folders.setdefault(path, False)

    @contextmanager
    def _opened(self) -> Iterator[tuple[Any, str]]:
        import fsspec

        try:
            store, path = fsspec.url_to_fs(self.name)
        except (ImportError, ValueError) as error:
            raise ConfigError(f"Cannot open {self.name}: {error}") from None
        store.invalidate_cache()
        try:
            yield store, path
        except Exception as error:  # each store's client has errors of its own
            raise OSError(f"Cannot read {self.name}: {error or type(error).__name__}") from error


def file_source(location: str | Path, folder: Path, anchor: Path | None = None) -> DiskSource | UrlSource:
    """The source for a path from `folder`, or for a URL."""
    return UrlSource(str(location)) if "://" in str(location) else DiskSource(location, folder, anchor)


def digest_of_file(name: str, path: Path) -> str:
    """The SHA-256 of its bytes and its Hive `name=value` folders, which are as much a part of its rows."""
    with path.open("rb") as stream:
        digest = hashlib.file_digest(stream, "sha256")
    digest.update(_hive_folders(name).encode())
    return digest.hexdigest()


def _files(objects: dict[str, Any]) -> dict[str, Any]:
    """Less folders, and the empty objects that consoles and Hadoop write to stand for them."""
    parents = {name.rpartition("/")[0] for name in objects}
    return {
        name: facts
        for name, facts in objects.items()
        if facts["type"] == "file"
        and not name.endswith(("/", "$folder$"))
        and not (name in parents and facts["size"] == 0)
    }


@contextmanager
def _blaming_the_file(partition: Partition) -> Iterator[None]:
    """An I/O error is the file's own, unless it is the network or the workspace's disk that fails."""
    try:
        yield
    except OSError as error:
        cause = error.__cause__ or error
        general = not isinstance(cause, OSError) or cause.errno in {errno.ENOSPC, errno.EDQUOT}
        if general or isinstance(cause, ConnectionError | TimeoutError):
            raise
        if partition.archived:
            raise DataError("it is in cold storage; restore it") from error
        raise DataError(f"it cannot be opened: {getattr(cause, 'strerror', None) or cause}") from error


def _hive_folders(name: str) -> str:
    return "/".join(part for part in PurePosixPath(name).parent.parts if "=" in part)
