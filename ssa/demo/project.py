"""Write the demo's files: data, a trained model and a config."""

from pathlib import Path

import joblib
import numpy as np
import pandas as pd
from sklearn.compose import make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

from ssa.demo import loans
from ssa.errors import ConfigError

CONFIG = """\
# The demo's monitor. All of its data is generated: these loans and applicants do not exist.
name: home-equity
model: model.joblib
training: train.csv
holdout: holdout.csv
batches: incoming/*.csv
id: application
target: BAD
threshold: 0.5
time: applied_at
reasons:
  records: 20
  wording:
    DEBTINC:
      code: R01
      segments:
        Missing: {code: R02, text: No debt-to-income ratio was given}
  groups:
    Collateral: {inputs: [VALUE, MORTDUE], code: R09, text: The home's value and mortgage}
"""
HIGHEST = """SELECT id, forecast, effect, reason FROM reasons WHERE batch = '2026-12-31' AND rank <= 2
    ORDER BY forecast DESC, row, rank LIMIT 6"""


def create(folder: Path) -> Path:
    """Returns the path of the config."""
    if folder.exists() and (folder.is_file() or any(folder.iterdir())):
        raise ConfigError(f"{folder} is not empty. Remove it, or name another folder.")
    (folder / "incoming").mkdir(parents=True)
    rng = np.random.default_rng(0)
    training, holdout = (loans.applications(rng, size, loans.Conditions()) for size in [12_000, 4_000])
    training.to_csv(folder / "train.csv", index=False)
    holdout.to_csv(folder / "holdout.csv", index=False)

    encoder = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
    model = make_pipeline(
        make_column_transformer((encoder, ["REASON", "JOB"]), remainder="passthrough"),
        HistGradientBoostingClassifier(max_iter=80, max_depth=4, random_state=0),
    )
    joblib.dump(model.fit(training.drop(columns="BAD"), training["BAD"]), folder / "model.joblib")

    for day in pd.date_range("2026-10-01", "2026-12-31"):
        size = int(rng.poisson(350 if day.weekday() >= 5 else 700))
        batch = loans.applications(rng, size, loans.conditions(day.date())).drop(columns="BAD")
        batch.insert(0, "applied_at", day + pd.to_timedelta(np.sort(rng.integers(0, 86_400, size)), "s"))
        batch.insert(0, "application", [f"A{day:%m%d}{n:04}" for n in range(size)])
        batch.to_csv(folder / "incoming" / f"{day:%Y-%m-%d}.csv", index=False)
    config = folder / "monitor.yaml"
    config.write_text(CONFIG, encoding="utf-8")
    return config
