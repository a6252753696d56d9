"""Bring new files to the monitor. This one copies from a drop folder; yours might query a warehouse."""

import shutil
from pathlib import Path

from prefect import task

from ssa.tasks.running import RETRY_DELAYS, failed_on_io


@task(retries=len(RETRY_DELAYS), retry_delay_seconds=RETRY_DELAYS, retry_condition_fn=failed_on_io)
def fetch_batches(source: str, destination: str) -> list[str]:
    """Copy the files that are new or have changed, and return their names."""
    folder = Path(destination)
    folder.mkdir(parents=True, exist_ok=True)
    fetched = []
    for path in sorted(filter(Path.is_file, Path(source).iterdir())):
        copy = folder / path.name
        if not copy.exists() or _stamp(copy) != _stamp(path):
            # The monitor skips a .part file, so it never reads half a copy.
            Path(shutil.copy2(path, folder / f"{path.name}.part")).replace(copy)
            fetched.append(path.name)
    return fetched


def _stamp(path: Path) -> tuple[int, int]:
    return path.stat().st_size, path.stat().st_mtime_ns
