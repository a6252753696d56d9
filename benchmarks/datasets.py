"""The public data sets, each as a table with typed inputs and a numeric outcome."""

import os
from dataclasses import dataclass
from pathlib import Path

import lightgbm
import numpy as np
import pandas as pd

FOLDER = Path(os.environ.get("PUBLIC_DATA", Path(__file__).parents[2] / "shared" / "data"))
TARGET = "outcome"
ADULT = """age workclass fnlwgt education education_years marital occupation relationship race sex
    capital_gain capital_loss hours country income"""


@dataclass(frozen=True)
class Split:
    name: str
    training: pd.DataFrame
    holdout: pd.DataFrame
    unseen: pd.DataFrame

    @property
    def inputs(self) -> list[str]:
        return [name for name in self.training.columns if name != TARGET]

    @property
    def binary(self) -> bool:
        return bool(self.training[TARGET].nunique() == 2)


def read(file: str, target: str, event: object = None, drop: str = "", **options: object) -> pd.DataFrame:
    table = pd.read_csv(FOLDER / file, **options)
    outcome = table.pop(target)
    table = table.drop(columns=drop.split()).rename(columns=lambda name: name.replace(" ", "_"))
    words = [name for name in table if not pd.api.types.is_numeric_dtype(table[name])]
    table[TARGET] = outcome if event is None else (outcome == event).astype(int)
    return table.astype(dict.fromkeys(words, "category"))


SETS = {
    "hmeq": lambda: read("hmeq.csv", "BAD"),
    "adult": lambda: read(
        "adult-train.csv.gz", "income", ">50K", names=ADULT.split(), skipinitialspace=True, na_values="?"
    ),
    "telco": lambda: read("Telco-Customer-Churn.csv", "Churn", "Yes", "customerID", na_values=" "),
    "taiwan": lambda: read("UCI_Credit_Card.csv.gz", "default_payment_next_month", drop="ID"),
    "bank": lambda: read("bank-additional-full.csv.gz", "y", "yes", "duration", sep=";"),
    "hotel": lambda: read(
        "hotel_bookings.csv.gz", "is_canceled", drop="reservation_status reservation_status_date"
    ),
    "elec": lambda: read("elec.csv.gz", "class"),
    "housing": lambda: read("housing.csv.gz", "median_house_value"),
    "bike": lambda: read("bike_hour.csv.gz", "cnt", drop="instant dteday casual registered"),
}


def split(name: str, seed: int = 0) -> Split:
    """Shuffled, then half for training, a fifth held out, and the rest unseen."""
    table = SETS[name]().sample(frac=1, random_state=seed).reset_index(drop=True)
    first, second = int(0.5 * len(table)), int(0.7 * len(table))
    return Split(name, table[:first], table[first:second], table[second:].reset_index(drop=True))


def boosted(data: Split) -> lightgbm.LGBMModel:
    """LightGBM at its defaults: 100 trees."""
    kind = lightgbm.LGBMClassifier if data.binary else lightgbm.LGBMRegressor
    return kind(verbose=-1, random_state=0).fit(data.training[data.inputs], data.training[TARGET])


def forecast(model: lightgbm.LGBMModel, records: pd.DataFrame) -> np.ndarray:
    return np.asarray(model.booster_.predict(records))
