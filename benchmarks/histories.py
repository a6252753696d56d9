"""Real data in time order, and the yardstick of when a refresh pays.

A model is fitted on the start of a history, and the rest is cut into periods. At the end of each period the
same learner is fitted again, on all rows so far and on the latest, and the better of the two is set against
the first model on the next two periods.
"""

from dataclasses import dataclass
from functools import cached_property

import lightgbm
import numpy as np
import pandas as pd
from sklearn import metrics

from benchmarks import datasets
from benchmarks.datasets import TARGET, forecast, read

DAY = "day"
PERIODS, AHEAD = 14, 2


def _bike():
    table = read("bike_hour.csv.gz", "cnt", drop="instant yr casual registered")
    return table.assign(day=pd.to_datetime(table.pop("dteday").astype(str)))


def _hotel():
    table = datasets.SETS["hotel"]()
    year, month, _, day = (table.pop(name).astype(str) for name in list(table) if "arrival_date" in name)
    return table.assign(day=pd.to_datetime(year + " " + month + " " + day, format="%Y %B %d"))


def _lending():
    later = "total_pymnt recoveries last_pymnt_d earliest_cr_line"
    table = read("lending_club.csv.gz", "loan_status", drop=later)
    table[TARGET] = table[TARGET].str.contains("Charged Off|Default").astype(int)
    return table.assign(day=pd.to_datetime(table.pop("issue_d").astype(str)))


def _hourly(table, column):
    times = pd.to_datetime(table.pop(column).astype(str))
    table = table.assign(hour=times.dt.hour, weekday=times.dt.weekday, day=times.dt.normalize())
    return table.dropna(subset=TARGET)


HISTORIES = {
    "bike": _bike,
    "bank": lambda: datasets.SETS["bank"]().drop(columns="month"),
    "elec": datasets.SETS["elec"],
    "beijing": lambda: _hourly(read("beijing_pm25.csv.gz", "pm2.5"), "time"),
    "hotel": _hotel,
    "lending": _lending,
    "traffic": lambda: _hourly(read("metro_traffic.csv.gz", "traffic_volume"), "date_time"),
    "noaa": lambda: read("noaa_weather.csv.gz", "rain"),
}
TUNED_ON = ["bike", "bank", "elec", "beijing"]


@dataclass(frozen=True)
class History:
    name: str
    start: float = 0.3
    """The share of the rows that the first model is made from."""
    trees: int = 100
    leaves: int = 31

    @cached_property
    def table(self):
        table = HISTORIES[self.name]()
        return (table.sort_values(DAY, kind="stable") if DAY in table else table).reset_index(drop=True)

    @cached_property
    def inputs(self):
        return [name for name in self.table if name not in {TARGET, DAY}]

    @cached_property
    def binary(self):
        return self.table[TARGET].nunique() == 2

    @cached_property
    def ends(self):
        """The row at which the first model's rows end, and then each period."""
        return np.linspace(self.start * len(self.table), len(self.table), PERIODS + 1).astype(int).tolist()

    def period(self, number, count=1):
        return self.table[self.ends[number] : self.ends[min(number + count, PERIODS)]]

    def fit(self, rows):
        """A model, its training rows, and a random fifth that was held out."""
        holdout = rows.sample(frac=0.2, random_state=0).sort_index()
        training = rows.drop(holdout.index)
        kind = lightgbm.LGBMClassifier if self.binary else lightgbm.LGBMRegressor
        model = kind(n_estimators=self.trees, num_leaves=self.leaves, verbose=-1, random_state=0, n_jobs=1)
        return model.fit(training[self.inputs], training[TARGET]), training, holdout

    @cached_property
    def first(self):
        return self.fit(self.table[: self.ends[0]])

    def performance(self, model, rows):
        """AUC (0 for regression) and loss."""
        forecasts = forecast(model, rows[self.inputs])
        if not self.binary:
            return 0, metrics.mean_absolute_error(rows[TARGET], forecasts)
        return metrics.roc_auc_score(rows[TARGET], forecasts), metrics.log_loss(rows[TARGET], forecasts)

    def gain(self, number, periods=AHEAD):
        """The rise in AUC and the relative fall in loss from a refresh at the end of a period."""
        end, ahead = self.ends[number + 1], self.period(number + 1, periods)
        refits = (self.fit(self.table[first:end])[0] for first in (0, end - self.ends[0]))
        after = min((self.performance(model, ahead) for model in refits), key=lambda pair: pair[1])
        before = self.performance(self.first[0], ahead)
        return after[0] - before[0], 1 - after[1] / before[1]


def pays(auc_rise, loss_fall):
    """None between the two limits."""
    return True if loss_fall >= 0.05 else False if loss_fall < 0.02 and auc_rise < 0.01 else None
