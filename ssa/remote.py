"""Object stores, through fsspec. Each finds its credentials in the environment, in its own way."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from typing import Any

from ssa.errors import ConfigError


def is_url(name: str) -> bool:
    return "://" in name


def listing(pattern: str) -> dict[str, tuple[int, str]]:
    """The size of each object that matches or lies under a URL, and a mark that changes when it does."""
    with _reaching(pattern) as (store, path):
        found = store.glob(f"{path}/**" if store.isdir(path) else path, detail=True)
        return {
            store.unstrip_protocol(name): (facts["size"], store.ukey(name))
            for name, facts in found.items()
            if facts["type"] == "file"
        }


def exists(url: str) -> bool:
    with _reaching(url) as (store, path):
        return bool(store.exists(path))


def download(url: str, folder: Path) -> Path:
    """Copy an object, or all those under a URL. The name and the `name=value` folders are kept."""
    with _reaching(url) as (store, path):
        for name in store.find(path) or [path]:
            *above, own = PurePosixPath(name).parts
            copy = folder.joinpath(*(part for part in above if "=" in part), own)
            copy.parent.mkdir(parents=True, exist_ok=True)
            store.get_file(name, str(copy))
        return copy if name == path else folder


@contextmanager
def _reaching(url: str) -> Iterator[tuple[Any, str]]:
    import fsspec

    try:
        store, path = fsspec.url_to_fs(url)
    except (ImportError, ValueError) as error:
        raise ConfigError(f"Cannot open {url}: {error}") from None
    store.invalidate_cache()
    try:
        yield store, path
    except Exception as error:  # each store's client has errors of its own
        raise OSError(f"Cannot read {url}: {error or type(error).__name__}") from error
