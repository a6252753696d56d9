"""Time one peer's KS and chi-square on a Parquet batch, in its own environment: timing.py PEER FOLDER"""

import sys
import time
import warnings
from pathlib import Path

import pandas as pd

warnings.simplefilter("ignore")
peer, folder = sys.argv[1], Path(sys.argv[2])
reference = pd.read_parquet(folder / "reference.parquet")

if peer == "NannyML":
    import nannyml

    methods = {"continuous_methods": ["kolmogorov_smirnov"], "categorical_methods": ["chi2"]}
    calculator = nannyml.UnivariateDriftCalculator(list(reference), chunk_number=1, **methods).fit(reference)
    test = calculator.calculate
else:
    from evidently import Dataset, Report
    from evidently.presets import DataDriftPreset

    known = Dataset.from_pandas(reference)

    def test(batch):
        report = Report([DataDriftPreset(num_method="ks", cat_method="chisquare")])
        return report.run(Dataset.from_pandas(batch, known.data_definition), known)


timings = []
while len(timings) < 5 and sum(timings) < 20:
    start = time.perf_counter()
    test(pd.read_parquet(folder / "batch.parquet"))
    timings.append(time.perf_counter() - start)
print(min(timings))
