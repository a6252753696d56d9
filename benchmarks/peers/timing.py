"""Time one peer's KS and chi-square on each batch, in its own environment: timing.py PEER FOLDER BATCH..."""

import sys
import time
import warnings
from pathlib import Path

import pandas as pd

warnings.simplefilter("ignore")


def fitted(peer, reference):
    """A function that tests a batch."""
    if peer == "NannyML":
        from nannyml import UnivariateDriftCalculator

        methods = {"continuous_methods": ["kolmogorov_smirnov"], "categorical_methods": ["chi2"]}
        return UnivariateDriftCalculator(list(reference), chunk_number=1, **methods).fit(reference).calculate
    from evidently import Dataset, Report
    from evidently.presets import DataDriftPreset

    known = Dataset.from_pandas(reference)

    def test(batch):
        report = Report([DataDriftPreset(num_method="ks", cat_method="chisquare")])
        return report.run(Dataset.from_pandas(batch, known.data_definition), known)

    return test


if __name__ == "__main__":
    folder = Path(sys.argv[2])
    test = fitted(sys.argv[1], pd.read_parquet(folder / "reference.parquet"))
    for name in sys.argv[3:]:
        read, timings = pd.read_csv if name.endswith(".csv") else pd.read_parquet, []
        while len(timings) < 20 and sum(timings) < 10:
            start = time.perf_counter()
            test(read(folder / name))
            timings.append(time.perf_counter() - start)
        print(min(timings))
