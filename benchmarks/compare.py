"""Seconds to read a Parquet batch with logged forecasts and test it: python -m benchmarks.compare"""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

import ssa
from benchmarks import peers
from benchmarks.measuring import print_table, seconds


def table(rows, seed):
    """Sixteen numbers, four labels and a forecast."""
    rng = np.random.default_rng(seed)
    numbers = pd.DataFrame(rng.normal(size=(rows, 16)) + rng.normal(size=(rows, 1))).add_prefix("x")
    labels = {f"c{i}": rng.choice([f"level {n}" for n in range(4 * i + 3)], rows) for i in range(4)}
    return numbers.assign(**labels, score=1 / (1 + np.exp(-numbers.iloc[:, :5].mean(axis=1))))


def timings(rows, folder):
    table(rows, 0).to_parquet(folder / "reference.parquet")
    table(rows, 1).to_parquet(folder / "batch.parquet")
    baseline = ssa.Baseline.fit(folder / "reference.parquet", forecast="score")
    ours = seconds(lambda: baseline.compare(folder / "batch.parquet").drift, 5)
    theirs = {peer: float(peers.run(peer, "timing.py", peer, folder)) for peer in peers.NEEDS}
    return {
        "SSA Monitor": ours,
        **theirs,
        **{f"Times faster than {peer}": t / ours for peer, t in theirs.items()},
    }


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        print_table(pd.DataFrame({f"{n:,} rows": timings(n, Path(scratch)) for n in [10_000, 1_000_000]}).T)
