"""Name a file by its way from a folder."""

import os


def relative(path: str | os.PathLike[str], start: str | os.PathLike[str]) -> str:
    """With forward slashes. On Windows no way leads to another drive, so that path stays absolute."""
    try:
        way = os.path.relpath(path, start)
    except ValueError:
        way = os.path.abspath(path)  # noqa: PTH100
    return way.replace(os.path.sep, "/")
