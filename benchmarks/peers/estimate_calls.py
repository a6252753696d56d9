"""NannyML's estimated AUC (CBPE) for each period in a folder."""

import json
import sys
import warnings
from pathlib import Path

import nannyml
import pandas as pd

warnings.simplefilter("ignore")
folder = Path(sys.argv[1])
ROLES = {"y_pred_proba": "forecast", "y_true": "outcome", "problem_type": "classification_binary"}


def estimate(reference, period):
    cbpe = nannyml.CBPE(["roc_auc"], chunk_number=1, **ROLES).fit(reference.copy())
    return float(cbpe.estimate(period[["forecast"]].copy()).to_df().iloc[-1]["roc_auc", "value"])


holdout = pd.read_parquet(folder / "reference.parquet")
periods = [table for _, table in pd.read_parquet(folder / "periods.parquet").groupby("period")]
periods = [table.reset_index(drop=True) for table in periods]
references = {"CBPE": [holdout] * len(periods), "CBPE, refitted": [holdout, *periods[:-1]]}
print(json.dumps({name: list(map(estimate, tables, periods)) for name, tables in references.items()}))
