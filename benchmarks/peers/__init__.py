"""Run the peers, each in an environment of its own."""

import json
import os
import subprocess
from pathlib import Path

from benchmarks.datasets import TARGET, forecast

SCRIPTS = {"Evidently": "evidently_calls.py", "NannyML": "nannyml_calls.py"}


def calls(data, model, cases, folder):
    """For each peer, its calls on each case. Answers already in the folder are used again."""

    def write(rows, name):
        table = rows.assign(forecast=forecast(model, rows[data.inputs])).reset_index(drop=True)
        table.astype(dict.fromkeys(table.select_dtypes("category"), object)).to_parquet(
            folder / f"{name}.parquet"
        )

    folder.mkdir(parents=True, exist_ok=True)
    found = {}
    for peer, script in SCRIPTS.items():
        if not (folder / f"{peer}.json").exists():
            write(data.holdout, "reference")
            for number, case in enumerate(cases):
                write(case.batch.drop(columns=TARGET), f"case-{number}")
            quiet = {"DO_NOT_TRACK": "1", "NML_DISABLE_USAGE_LOGGING": "1"}
            command = ["uv", "run", "--quiet", "--script", Path(__file__).with_name(script), folder]
            subprocess.run(command, env=os.environ | quiet, check=True)
        answers = json.loads((folder / f"{peer}.json").read_text())
        found[peer] = [answers[f"case-{number}"] for number in range(len(cases))]
    return found
