"""Evidently's calls, at its defaults, on a folder of cases."""

import json
import sys
import warnings
from pathlib import Path

import pandas as pd
from evidently import Dataset, Report
from evidently.presets import DataDriftPreset

warnings.simplefilter("ignore")
folder = Path(sys.argv[1])
reference = pd.read_parquet(folder / "reference.parquet").drop(columns="outcome")
known = Dataset.from_pandas(reference)
calls = {}
for path in sorted(folder.glob("case-*.parquet")):
    batch = Dataset.from_pandas(pd.read_parquet(path), known.data_definition)
    result = Report([DataDriftPreset()], include_tests=True).run(batch, known).dict()
    failed = [
        test["metric_config"]["params"].get("column") for test in result["tests"] if test["status"] == "FAIL"
    ]
    calls[path.stem] = {
        "any column": any(failed),
        "half the columns": None in failed,
        "forecast drift": "forecast" in failed,
    }
(folder / "Evidently.json").write_text(json.dumps(calls))
