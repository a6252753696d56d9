"""One huge file, and a year of daily runs: python -m benchmarks.scale [huge] [year]"""

import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from benchmarks.measuring import print_table
from benchmarks.projects import Monitor, daily
from ssa.config import Config
from ssa.pipeline.evaluating.workflow import evaluate
from ssa.pipeline.monitoring.workflow import monitor as run

SETTINGS = {"forecast": "score", "target": "bad", "id": "ref", "time": "at", "labels": "outcomes/*"}


def records(rows, number):
    """A day's rows, with ids and outcomes."""
    frame = daily(rows, number + 1)
    bad = np.random.default_rng(number).random(rows) < frame["score"]
    day = pd.Timestamp("2026-01-01") + pd.Timedelta(days=number)
    return frame.assign(bad=bad.astype(int), ref=number * rows + np.arange(rows), at=day)


def start(folder):
    monitor = Monitor(folder, records(100_000, 999)[1:].drop(columns="at"), **SETTINGS)
    monitor.once("baseline")
    return monitor


def huge(folder, millions=50):
    monitor = start(folder)
    parts = (pa.table(records(1_000_000, number).drop(columns="bad")) for number in range(millions))
    first = next(parts)
    with pq.ParquetWriter(folder / "incoming/huge.parquet", first.schema, use_dictionary=False) as writer:
        writer.write_table(first)
        for part in parts:
            writer.write_table(part)
    readings = {f"`ssa run`, {millions:,},000,000 x 20": monitor.once("run")}
    print_table(pd.DataFrame(readings, index=["Seconds", "Peak MB"]).T)


def year(folder, rows=10_000):
    """Each day is a run of its own, as in service, so that the store ages as it would."""
    monitor, timings = start(folder), {}
    for number in range(365):
        day = records(rows, number)
        day.drop(columns="bad").to_parquet(folder / f"incoming/{number}.parquet")
        day[["ref", "bad"]].to_parquet(folder / f"outcomes/{number}.parquet")
        if timed := number in {0, 364}:
            timings[f"Day {number + 1}"] = {"`ssa run`": monitor.trial("run", 5)[0]}
        run(Config.load(monitor.config))
        if timed:
            timings[f"Day {number + 1}"]["`ssa evaluate`"] = monitor.trial("evaluate")[0]
        if number % 30 == 3:  # day 364 too
            evaluate(Config.load(monitor.config))
    seconds = pd.DataFrame(timings)
    print_table(seconds.assign(Ratio=seconds["Day 365"] / seconds["Day 1"]))


if __name__ == "__main__":
    for name in sys.argv[1:] or ["huge", "year"]:
        with tempfile.TemporaryDirectory() as scratch:
            {"huge": huge, "year": year}[name](Path(scratch))
