"""Train a regression model on 2011, and lay out 2012 as the new data."""

from pathlib import Path

import joblib
import pandas as pd
from sklearn.ensemble import HistGradientBoostingRegressor

# `casual` and `registered` add up to the target, so they are left out.
INPUTS = ["hr", "holiday", "weekday", "workingday", "weathersit", "temp", "atemp", "hum", "windspeed"]

here = Path(__file__).parent
hours = pd.read_csv(here / "hour.csv")
past, future = hours[hours["yr"] == 0], hours[hours["yr"] == 1]
held_out = pd.to_datetime(past["dteday"]).dt.day_of_year % 5 == 0
training = past[~held_out]
training.to_csv(here / "train.csv", index=False)
past[held_out].to_csv(here / "holdout.csv", index=False)
(here / "incoming").mkdir(exist_ok=True)
future.to_csv(here / "incoming" / "2012.csv", index=False)

model = HistGradientBoostingRegressor(random_state=0).fit(training[INPUTS], training["cnt"])
joblib.dump(model, here / "model.joblib")
