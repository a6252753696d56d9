"""Whether a peer, at its defaults, would ask for a refresh after each period in a folder."""

import json
import sys
import warnings
from pathlib import Path

import pandas as pd

warnings.simplefilter("ignore")
peer, folder = sys.argv[1], Path(sys.argv[2])
reference = pd.read_parquet(folder / "reference.parquet")


def evidently(batch):
    """Whether half the columns drift."""
    from evidently import Dataset, Report
    from evidently.presets import DataDriftPreset

    # It refuses a column that is empty on either side.
    columns = [
        name for name in batch.columns.drop("outcome") if batch[name].count() and reference[name].count()
    ]
    known = Dataset.from_pandas(reference[columns])
    current = Dataset.from_pandas(batch[columns], known.data_definition)
    tests = Report([DataDriftPreset()], include_tests=True).run(current, known).dict()["tests"]
    return any(t["status"] == "FAIL" and not t["metric_config"]["params"].get("column") for t in tests)


def nannyml(batch):
    """Whether realised AUC or MAE alerts in half of the period's chunks. It needs several to compare."""
    from nannyml import PerformanceCalculator

    size = min(len(batch), len(reference) // 6)
    roles = {"metrics": ["mae"], "y_pred": "forecast", "problem_type": "regression"}
    if reference["outcome"].nunique() == 2:
        roles = {"metrics": ["roc_auc"], "y_pred_proba": "forecast", "problem_type": "classification_binary"}
    calculator = PerformanceCalculator(y_true="outcome", chunk_size=size, **roles).fit(reference.copy())
    table = calculator.calculate(batch[: len(batch) // size * size]).filter(period="analysis").to_df()
    return bool(table[roles["metrics"][0], "alert"].eq(True).mean() >= 0.5)


call = evidently if peer == "Evidently" else nannyml
print(json.dumps({path.stem: call(pd.read_parquet(path)) for path in folder.glob("case-*.parquet")}))
