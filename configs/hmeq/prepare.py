"""Split hmeq.csv three ways, and train gradient boosting on the first part."""

from pathlib import Path

import joblib
import pandas as pd
from sklearn.compose import make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

here = Path(__file__).parent
loans = pd.read_csv(here / "hmeq.csv").sample(frac=1, random_state=0)
parts = {"train": loans[:3600], "holdout": loans[3600:4800], "unseen": loans[4800:]}
for name, part in parts.items():
    part.to_csv(here / f"{name}.csv", index=False)

encoder = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
model = make_pipeline(
    make_column_transformer((encoder, ["REASON", "JOB"]), remainder="passthrough"),
    HistGradientBoostingClassifier(random_state=0),
)
joblib.dump(model.fit(parts["train"].drop(columns="BAD"), parts["train"]["BAD"]), here / "model.joblib")
