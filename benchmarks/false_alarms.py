"""Alerts on undamaged batches: python -m benchmarks.false_alarms [SET...]"""

import sys

import pandas as pd
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OrdinalEncoder

import ssa
from benchmarks import datasets
from benchmarks.datasets import TARGET
from benchmarks.measuring import print_table

BATCHES = {100: 60, 300: 40, 1_000: 20, 10_000: 6, 100_000: 2, 1_000_000: 1}


def forest(data):
    encoder = OrdinalEncoder(handle_unknown="use_encoded_value", unknown_value=-1)
    labels = make_column_transformer(
        (encoder, make_column_selector(dtype_include="category")), remainder="passthrough"
    )
    kind = RandomForestClassifier if data.binary else RandomForestRegressor
    return make_pipeline(labels, kind(50, n_jobs=-1, random_state=0)).fit(
        data.training[data.inputs], data.training[TARGET]
    )


def statuses(name):
    data = datasets.split(name)
    setups = {
        "LightGBM": {"model": datasets.boosted(data), "holdout": data.holdout},
        "Forest, no hold-out": {"model": forest(data)},
    }
    for setup, given in setups.items():
        baseline = ssa.Baseline.fit(data.training, target=TARGET, **given)
        for size, count in BATCHES.items():
            for seed in range(count):
                # A batch larger than the unseen rows repeats them, which makes their quirks significant.
                batch = data.unseen.sample(size, replace=size > len(data.unseen), random_state=seed)
                result = baseline.compare(batch)
                if result.status != "ok":
                    print(name, setup, size, result.status, result.summary, file=sys.stderr)
                yield setup, size, result.status


def main(names):
    table = pd.DataFrame(
        [row for name in names for row in statuses(name)], columns=["setup", "rows", "status"]
    )
    counts = {"Batches": table[table["setup"] == "LightGBM"].groupby("rows").size()}
    for setup, trials in table.groupby("setup"):
        counts |= {
            f"{setup}: {s}": (trials["status"] == s).groupby(trials["rows"]).sum()
            for s in ["warning", "critical"]
        }
    print_table(pd.DataFrame(counts).rename(index="{:,} rows".format))


if __name__ == "__main__":
    main(sys.argv[1:] or list(datasets.SETS))
