"""Commands as whole processes: python -m benchmarks.run [peers] [model] [backfill] [doors]"""

import sys
import tempfile
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv
from lightgbm import LGBMClassifier

from benchmarks import peers
from benchmarks.compare import SHAPES, table
from benchmarks.measuring import METER, print_table, process, seconds
from benchmarks.projects import Monitor, daily
from ssa.flows.server import temporary_server


def logged(folder, shape, **settings):
    monitor = Monitor(folder, table(seed=0, **shape), forecast="score", **settings)
    monitor.once("baseline")
    return monitor


def beside_peers(folder):
    """Each reads a Parquet batch, tests it against a reference of its size, and writes a report."""
    figures, floor = {}, process("-c", "import great_expectations", repeats=5)
    for rows in 10_000, 1_000_000:
        monitor = logged(project := folder / str(rows), {"rows": rows})
        table(rows, 1).to_parquet(project / "incoming/batch.parquet")
        readings = {"`ssa run`": monitor.trial("run", 5), "Importing Great Expectations": floor}
        for peer in peers.NEEDS:
            script = [METER.with_name("whole.py"), peer, project]
            tries = [map(float, peers.run(peer, METER.name, *script).split()) for _ in range(2)]
            readings[peer] = tuple(map(min, zip(*tries, strict=True)))
        figures[f"{rows:,} rows: seconds"] = {name: reading[0] for name, reading in readings.items()}
        figures[f"{rows:,} rows: peak MB"] = {name: reading[1] for name, reading in readings.items()}
    print_table(pd.DataFrame(figures))


def with_a_model(folder):
    """Start-up is the same command on 1,000 rows."""

    def rows(count, seed):
        frame = table(count, seed).astype({f"c{i}": "category" for i in range(4)})
        return frame.assign(bad=(np.random.default_rng(seed).random(count) < frame.pop("score")).astype(int))

    few = rows(50_000, 2)
    model = LGBMClassifier(n_estimators=100, verbose=-1).fit(few.drop(columns="bad"), few["bad"])
    joblib.dump(model, folder / "model.joblib")
    timings = {}
    for count in 1_000, 1_000_000:
        monitor = Monitor(folder / str(count), rows(count, 0), model="../model.joblib", target="bad")
        rows(count, 1).drop(columns="bad").to_parquet(batch := monitor.folder / "incoming/batch.parquet")
        taken = monitor.trial("baseline")[0]
        monitor.once("baseline")
        timings[count] = np.array([monitor.trial("run")[0], taken])
    frame = pd.read_parquet(batch)
    alone = [
        seconds(lambda: model.predict_proba(pd.read_parquet(batch))),
        seconds(lambda: model.predict_proba(frame)),
    ]
    beyond = timings[1_000_000] - timings[1_000]
    columns = {
        "Seconds": timings[1_000_000],
        "Beyond start-up": beyond,
        "Model alone": alone,
        "Ratio": beyond / alone,
    }
    print_table(pd.DataFrame(columns, index=["`ssa run`", "`ssa baseline`"]))


def backfill(folder):
    monitor, readings = logged(folder, {"rows": 10_000}, time="at"), {}
    for number, day in enumerate(pd.date_range("2026-01-01", periods=365), 1):
        daily(1_000, number).assign(at=day).to_csv(folder / f"incoming/{day:%F}.csv", index=False)
        if number in {1, 365}:
            readings[f"{number} x 1,000 rows"] = monitor.trial("run", 2)
    taken = pd.DataFrame(readings, index=["Seconds", "Peak MB"]).T
    print_table(taken.assign(Ratio=taken["Seconds"] / taken["Seconds"].iloc[0]))


def doors(folder):
    """Seconds for each command, directly and as a flow on a running server."""
    timings = {}
    with temporary_server() as api:
        for name, (title, shape, _) in SHAPES.items():
            monitor = Monitor(folder / name, table(seed=0, **shape), forecast="score")
            batch, incoming = table(seed=1, **shape), monitor.folder / "incoming"
            by_command = timings[title] = {"`baseline`": monitor.once("baseline")[0]}
            by_command["`run`, nothing new"] = monitor.trial("run", 2)[0]
            pyarrow.csv.write_csv(pa.table(batch), incoming / "batch.csv")
            by_command["`run`, CSV"] = monitor.trial("run", 2)[0]
            (incoming / "batch.csv").unlink()
            batch.to_parquet(incoming / "batch.parquet")
            by_command["`run`, Parquet"] = monitor.trial("run", 2)[0]
            monitor.api = api
            by_command["The same as a flow"] = monitor.trial("run", 2)[0]
    print_table(pd.DataFrame(timings).T)


if __name__ == "__main__":
    parts = {"peers": beside_peers, "model": with_a_model, "backfill": backfill, "doors": doors}
    for part in sys.argv[1:] or parts:
        with tempfile.TemporaryDirectory() as scratch:
            parts[part](Path(scratch))
