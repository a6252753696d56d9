"""Keep files that hold records to their owner. On Windows they take their folder's access list instead."""

import os
import shutil
from contextlib import suppress
from pathlib import Path

FILE, FOLDER = 0o600, 0o700


def is_private(path: Path) -> bool:
    """Whether no one but its owner has any access."""
    return os.name != "posix" or not path.stat().st_mode & 0o077


def restrict(path: Path) -> None:
    """Close a file, or a folder and all in it, to everyone but the owner."""
    with suppress(FileNotFoundError, PermissionError):
        path.chmod(FOLDER if path.is_dir() else FILE)
        if path.is_dir() and is_private(path):  # some file systems have no modes
            for each in path.iterdir():
                restrict(each)


def inherit(draft: Path, replaced: Path) -> None:
    """Give a draft the group and mode that the owner chose for the file that it replaces, if any."""
    restrict(draft)
    with suppress(FileNotFoundError, PermissionError):
        if os.name == "posix":
            os.chown(draft, -1, replaced.stat().st_gid)
        shutil.copymode(replaced, draft)
