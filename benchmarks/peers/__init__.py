"""Run the peers, each in an environment of its own."""

import json
import os
import subprocess
from pathlib import Path

from benchmarks.datasets import TARGET, forecast

NEEDS = {
    "NannyML": ["nannyml==0.13.1", "pandas<3", "numpy<2", "scipy<1.14", "pyarrow<18", "statsmodels"],
    "Evidently": ["evidently==0.7.23", "pandas<3", "pyarrow"],
}


def run(peer, script, *arguments):
    """What a script beside this file prints."""
    needs = [f"--with={need}" for need in NEEDS[peer]]
    command = ["uv", "run", "--quiet", "--isolated", "--no-project", "--python=3.11", *needs, "python"]
    quiet = {"DO_NOT_TRACK": "1", "NML_DISABLE_USAGE_LOGGING": "1"}
    script = Path(__file__).with_name(script)
    return subprocess.check_output([*command, script, *arguments], env=os.environ | quiet, text=True)


def calls(data, model, cases, folder):
    """For each peer, its calls on each case. Answers already in the folder are used again."""

    def write(rows, name):
        table = rows.assign(forecast=forecast(model, rows[data.inputs])).reset_index(drop=True)
        table.astype(dict.fromkeys(table.select_dtypes("category"), object)).to_parquet(
            folder / f"{name}.parquet"
        )

    folder.mkdir(parents=True, exist_ok=True)
    found = {}
    for peer in NEEDS:
        if not (folder / f"{peer}.json").exists():
            write(data.holdout, "reference")
            for number, case in enumerate(cases):
                write(case.batch.drop(columns=TARGET), f"case-{number}")
            run(peer, f"{peer.lower()}_calls.py", folder)
        answers = json.loads((folder / f"{peer}.json").read_text())
        found[peer] = [answers[f"case-{number}"] for number in range(len(cases))]
    return found
