"""Fetch new files, then judge them: python -m flows.daily_drift CONFIG [DROP_FOLDER]"""

import sys
from pathlib import Path

from prefect import flow

from ssa.flows import daily_drift
from tasks.fetch_batches import fetch_batches


@flow(name="fetch-and-monitor")
def fetch_and_monitor(config: str, drop_folder: str | None = None) -> None:
    if drop_folder:
        fetch_batches(drop_folder, str(Path(config).parent / "incoming"))
    daily_drift(config)


if __name__ == "__main__":
    fetch_and_monitor(*sys.argv[1:3])
