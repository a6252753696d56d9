"""Files as a source: on a disk, or at any URL that fsspec can open."""

import glob
import hashlib
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any

from ssa.errors import ConfigError
from ssa.sources import paths
from ssa.sources.source import Delivery, Partition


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
        paths = [self.whole()]
        if isinstance(self.location, str):
            pattern = Path(self.location, "**" if self.whole().is_dir() else "").expanduser()
            matches = glob.iglob(str(pattern), root_dir=self.folder, recursive=True)  # noqa: PTH207
            paths = [self.folder / match for match in matches]
        files = {self._name_of(path): path.stat() for path in paths if path.is_file()}
        return [
            Partition(name, s.st_size, f"{s.st_size} {s.st_mtime_ns} {s.st_ctime_ns}", s.st_mtime)
            for name, s in files.items()
        ]

    def read(self, partition: Partition, workspace: Path) -> Delivery:
        """A file where it lies, with its digest."""
        path = (self.anchor or self.folder) / partition.name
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

    def _name_of(self, path: Path) -> str:
        """The shorter way from the anchor, as written or with links followed."""
        anchor = self.anchor or self.folder
        ways = (paths.relative(way, anchor) for way in (path, path.parent.resolve() / path.name))
        return min(ways, key=lambda way: way.count(".."))


@dataclass(frozen=True)
class UrlSource:
    """The objects that match or lie under a URL. Each store finds its credentials in the environment."""

    name: str

    def partitions(self) -> list[Partition]:
        """The files that the URL names."""
        with self._opened() as (store, path):
            matches = store.glob(f"{path}/**" if store.isdir(path) else path, detail=True)
            sizes = {name: facts["size"] for name, facts in matches.items() if facts["type"] == "file"}
            return [Partition(store.unstrip_protocol(n), size, store.ukey(n)) for n, size in sizes.items()]

    def read(self, partition: Partition, workspace: Path) -> Delivery:
        """Download a file into the workspace."""
        path = UrlSource(partition.name).whole(workspace)
        return Delivery(partition, digest_of_file(partition.name, path), path)

    def whole(self, workspace: Path) -> Path:
        """Download the object, or all those under the URL. Names and Hive `name=value` folders are kept."""
        folder = Path(tempfile.mkdtemp(dir=workspace))
        with self._opened() as (store, path):
            for name in store.find(path) or [path]:
                copy = folder / _hive_folders(name) / PurePosixPath(name).name
                copy.parent.mkdir(parents=True, exist_ok=True)
                store.get_file(name, str(copy))
            return copy if name == path else folder

    def exists(self) -> bool:
        """Whether anything is at the location, taken literally."""
        with self._opened() as (store, path):
            return bool(store.exists(path))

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


def _hive_folders(name: str) -> str:
    return "/".join(part for part in PurePosixPath(name).parent.parts if "=" in part)
