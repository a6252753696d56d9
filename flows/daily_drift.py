"""Fetch the days that have ended, then judge them: python -m flows.daily_drift CONFIG [TABLE [FIRST_DAY]]"""

import sys
from datetime import date, datetime, timedelta
from zoneinfo import ZoneInfo

from prefect import flow

from ssa.config import Config
from ssa.flows import daily_drift
from tasks.fetch_day import fetch_day


@flow(name="fetch-and-monitor")
def fetch_and_monitor(config: str, table: str | None = None, first_day: str | None = None) -> None:
    """Fetching goes on from the last day in incoming/, so downtime loses nothing."""
    if table:
        settings = Config.load(config)
        if not settings.time:
            raise ValueError("Fetching days needs `time` in the config.")
        folder, today = settings.path("incoming"), datetime.now(ZoneInfo(settings.timezone)).date()
        fetched = [date.fromisoformat(path.stem) for path in folder.glob("????-??-??.parquet")]
        last = max(fetched, default=today - timedelta(2))
        first = date.fromisoformat(first_day) if first_day else last + timedelta(1)
        for later in range((today - first).days):
            fetch_day(table, settings.time, first + timedelta(later), folder)
    daily_drift(config)


if __name__ == "__main__":
    fetch_and_monitor(*sys.argv[1:4])
