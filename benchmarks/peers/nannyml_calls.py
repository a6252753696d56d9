"""NannyML's calls and estimates, at its default methods and thresholds, on a folder of cases."""

import json
import sys
import warnings
from functools import cache
from pathlib import Path

import nannyml
import pandas as pd

warnings.simplefilter("ignore")
folder = Path(sys.argv[1])


def read(path):
    table = pd.read_parquet(path)
    return table.assign(decision=(table["forecast"] >= 0.5).astype(int))


reference = read(folder / "reference.parquet")
inputs = [name for name in reference if name not in {"outcome", "forecast", "decision"}]
binary = reference["outcome"].nunique() == 2


def cbpe(**chunks):
    names = {"y_pred_proba": "forecast", "y_pred": "decision", "y_true": "outcome"}
    return nannyml.CBPE(["roc_auc", "f1"], problem_type="classification_binary", **names, **chunks).fit(
        reference
    )


@cache
def fitted(size):
    """Its thresholds come from the spread among reference chunks, so there must be several."""
    columns = nannyml.UnivariateDriftCalculator([*inputs, "forecast"], chunk_size=size).fit(reference)
    joint = nannyml.DataReconstructionDriftCalculator(inputs, chunk_size=size).fit(reference)
    if binary:
        return columns, joint, cbpe(chunk_size=size)
    loss = nannyml.DLE(inputs, y_pred="forecast", y_true="outcome", metrics=["mae"], chunk_size=size)
    return columns, joint, loss.fit(reference)


def alerts(result):
    """For each column or metric, whether at least half of the batch's chunks alert."""
    table = result.filter(period="analysis").to_df()
    return {key[0]: bool(table[key].eq(True).mean() >= 0.5) for key in table if key[-1] == "alert"}


calls, whole = {}, cbpe(chunk_number=1) if binary else None
for path in sorted(folder.glob("case-*.parquet")):
    batch = read(path)
    size = min(len(batch), len(reference) // 6)
    columns, joint, estimator = fitted(size)
    chunked = batch[: len(batch) // size * size]
    drifted, estimated = alerts(columns.calculate(chunked.copy())), alerts(estimator.estimate(chunked.copy()))
    calls[path.stem] = {
        "any column": any(drifted.values()),
        "forecast drift": drifted["forecast"],
        "reconstruction error": any(alerts(joint.calculate(chunked.copy())).values()),
        "estimated performance": estimated["roc_auc" if binary else "mae"],
    }
    if whole:
        last = whole.estimate(batch).to_df().iloc[-1]
        calls[path.stem] |= {metric: float(last[metric, "value"]) for metric in ["roc_auc", "f1"]}
    # Results pile up inside its calculators unless they are cut back to the reference.
    for calculator in filter(None, [columns, joint, estimator, whole]):
        calculator.result = calculator.result.filter(period="reference")
(folder / "NannyML.json").write_text(json.dumps(calls))
