"""Write the demo's files: data, a trained model and a config."""

from collections import defaultdict
from datetime import date
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

from ssa.demo import loans
from ssa.errors import ConfigError
from ssa.monitor import Monitor

CONFIG = """\
# The demo's monitor. All of its data is generated: these loans and applicants do not exist.
name: home-equity
model: model.joblib
training: train.csv
holdout: holdout.csv
batches: incoming/*.csv
labels: outcomes/*.csv
id: application
target: BAD
threshold: 0.5
time: applied_at
costs: {event: LOAN, action: 1500, prevention: 0.25}  # a review, which saves one bad loan in four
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
LAST_WEEK = date(2026, 12, 25)
HIGHEST = """SELECT id, forecast, effect, reason FROM reasons WHERE batch = '2026-12-31' AND rank <= 2
    ORDER BY forecast DESC, row, rank LIMIT 6"""
ADVICE = """SELECT batch AS "Week to", action AS "Advice", summary AS "Why" FROM refresh_advice
    WHERE batch IN ('2026-10-18', '2026-11-29', '2026-12-27') ORDER BY batch"""


def create(folder: Path) -> Path:
    """Fill an empty folder with three months of batches, their outcomes and a model. Returns its config."""
    if folder.exists() and (folder.is_file() or any(folder.iterdir())):
        raise ConfigError(f"{folder} is not empty. Remove it, or name another folder.")
    for part in "incoming", "outcomes":
        (folder / part).mkdir(parents=True)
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

    outcomes = defaultdict(list)
    for day in pd.date_range("2026-10-01", "2026-12-31"):
        size = int(rng.poisson(350 if day.weekday() >= 5 else 700))
        batch = loans.applications(rng, size, loans.conditions(day.date()))
        batch.insert(0, "applied_at", day + pd.to_timedelta(np.sort(rng.integers(0, 86_400, size)), "s"))
        batch.insert(0, "application", [f"A{day:%m%d}{n:04}" for n in range(size)])
        batch.drop(columns="BAD").to_csv(folder / "incoming" / f"{day:%Y-%m-%d}.csv", index=False)
        outcomes[f"{day:%Y-%m}"].append(batch[["application", "BAD"]])
    for month, parts in outcomes.items():
        pd.concat(parts).to_csv(folder / "outcomes" / f"{month}.csv", index=False)
    config = folder / "monitor.yaml"
    config.write_text(CONFIG, encoding="utf-8")
    return config


def retrain(config: Path) -> tuple[Path, Path]:
    """Fit on 8 to 24 December, and hold out the last week. Returns the new model's file and its table's."""
    recent = Monitor(config).labelled(since=date(2026, 12, 8))
    held_out = recent["applied_at"] >= LAST_WEEK
    rows, training = recent[~held_out], config.with_name("retrain.csv")
    rows.to_csv(training, index=False)
    recent[held_out].to_csv(config.with_name("retrain-holdout.csv"), index=False)
    champion, model = joblib.load(config.with_name("model.joblib")), config.with_name("retrained.joblib")
    joblib.dump(clone(champion).fit(rows[champion.feature_names_in_], rows["BAD"]), model)
    return model, training


def promote(config: Path) -> None:
    """Point the config at the retrained model and its tables."""
    text = config.read_text(encoding="utf-8")
    for old, new in ("model", "retrained"), ("train", "retrain"), ("holdout", "retrain-holdout"):
        text = text.replace(f": {old}.", f": {new}.")
    config.write_text(text, encoding="utf-8")
