"""Seconds to read a batch with logged forecasts and test it: python -m benchmarks.compare [SHAPE...]

A shape is small, long, wide or text. Evidently is left out where it would take many minutes.
"""

import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

import ssa
from benchmarks import peers
from benchmarks.measuring import print_table, seconds

SHAPES = {
    "small": ("10,000 x 20", {"rows": 10_000}, ["NannyML", "Evidently"]),
    "long": ("1,000,000 x 20", {"rows": 1_000_000}, ["NannyML", "Evidently"]),
    "wide": ("100,000 x 500", {"rows": 100_000, "width": 500}, ["NannyML"]),
    "text": ("100,000 x 20, 30,000 levels", {"rows": 100_000, "levels": [30_000] * 4}, ["NannyML"]),
}
BATCHES = {"Parquet": "batch.parquet", "Parquet, one input offset": "offset.parquet", "CSV": "batch.csv"}


def table(rows, seed, width=20, levels=(3, 7, 11, 15)):
    """Labels with these counts of levels, numbers for the rest of the width, and a forecast."""
    rng = np.random.default_rng(seed)
    numbers = rng.normal(size=(rows, width - len(levels))) + rng.normal(size=(rows, 1))
    labels = {
        f"c{i}": rng.choice([f"level {n}" for n in range(count)], rows) for i, count in enumerate(levels)
    }
    score = 1 / (1 + np.exp(-numbers[:, :5].mean(axis=1)))
    return pd.DataFrame(numbers).add_prefix("x").assign(**labels, score=score)


def write(folder, shape):
    table(seed=0, **shape).to_parquet(folder / "reference.parquet")
    batch = table(seed=1, **shape)
    batch.to_parquet(folder / "batch.parquet")
    batch.assign(x0=batch["x0"] + 1).to_parquet(folder / "offset.parquet")
    pyarrow.csv.write_csv(pa.table(batch), folder / "batch.csv")


def drift(baseline, path):
    return baseline.compare(path).drift


def timings(title, shape, rivals, folder):
    write(folder, shape)
    baseline = ssa.Baseline.fit(folder / "reference.parquet", forecast="score")
    repeats = 20 if shape["rows"] <= 10_000 else 5
    timings = pd.DataFrame(index=[f"{title}, {kind}" for kind in BATCHES])
    timings["SSA Monitor"] = [
        seconds(partial(drift, baseline, folder / name), repeats) for name in BATCHES.values()
    ]
    for peer in rivals:
        timings[peer] = list(
            map(float, peers.run(peer, "timing.py", peer, folder, *BATCHES.values()).split())
        )
        timings[f"Times faster than {peer}"] = timings[peer] / timings["SSA Monitor"]
    return timings


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        tables = [timings(*SHAPES[name], Path(scratch)) for name in sys.argv[1:] or SHAPES]
    print_table(pd.concat(tables).astype(object).fillna(""))
