"""Pages and feed faults on real daily feeds, before outcomes: python -m benchmarks.feeds [FEED...]

A model is fitted on a feed's first months, and a monitor at its defaults judges each day of the next eight.
Nobody answers an alert, and the monitor never sees an outcome.
"""

import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial

import lightgbm
import numpy as np
import pandas as pd
from scipy import special
from sklearn import metrics

import ssa
from benchmarks.datasets import TARGET, forecast
from benchmarks.histories import DAY, HISTORIES
from benchmarks.measuring import print_table
from ssa.alerting.incidents import track
from ssa.alerting.lifecycle import Lifecycle
from ssa.alerting.notifications import for_channel
from ssa.alerting.refresh import with_refresh
from ssa.pipeline.monitoring.alerting import batch_signals
from ssa.pipeline.monitoring.feed import timelines
from ssa.pipeline.steps import open_store
from ssa.wording.alerts import describe

MONTHS = 8


def bike():
    """A model of a few months has no use for the month or the season."""
    return HISTORIES["bike"]().drop(columns=["mnth", "season"])


def elec():
    """Half-hourly from 7 May 1996. The file has no dates."""
    table = HISTORIES["elec"]()
    return table.assign(day=pd.Timestamp("1996-05-07") + pd.to_timedelta(table.index // 48, "D"))


def flights(weather, year, temperature, rain):
    """900 generated rows a day, joined to a year of real hourly weather, which is blanked on 16 July."""
    rng = np.random.default_rng(0)
    hours = weather[weather[DAY].dt.year.eq(year) & weather["hour"].between(5, 22)].drop(columns=TARGET)
    hours = hours[hours.groupby(DAY)["hour"].transform("nunique") >= 12]
    table = hours.groupby(DAY).sample(900, replace=True, random_state=rng).reset_index(drop=True)
    table["miles"] = rng.lognormal(6.5, 0.6, len(table)).round()
    table["carrier"] = pd.Categorical(rng.choice(list("ABCDE"), len(table), p=[0.3, 0.3, 0.2, 0.1, 0.1]))
    odds = (
        0.1 * (table["hour"] - 14)
        + 0.08 * (5 - temperature(table)).clip(0, 25)
        + rain(table)
        + 0.3 * (np.log(table["miles"]) - 6.5)
        + 0.5 * (table["carrier"] == "B")
        + rng.normal(-1.8, 0.3, 366)[table[DAY].dt.day_of_year]
    )
    table[TARGET] = (rng.random(len(table)) < special.expit(odds)).astype(int)
    joined = [name for name in hours if name not in {DAY, "hour", "weekday"}]
    table[joined] = table[joined].mask(table[DAY] == f"{year}-07-16")
    return table


def beijing_flights(year):
    return flights(HISTORIES["beijing"](), year, lambda t: t["TEMP"], lambda t: 1.0 * (t["Is"] + t["Ir"] > 0))


def minnesota_flights(year):
    weather = HISTORIES["traffic"]().drop(columns=["holiday", "weather_description"])
    wet = ["Rain", "Snow", "Thunderstorm"]
    return flights(weather, year, lambda t: t["temp"] - 273, lambda t: 1.0 * t["weather_main"].isin(wet))


@dataclass(frozen=True)
class Feed:
    load: Callable[[], pd.DataFrame]
    trained_from: str
    judged_from: str
    faults: tuple[str, ...] = ()
    """The days on which the data is known to be broken."""

    @cached_property
    def parts(self):
        """Training, the hold-out (every fifth day of the same months), and the rows to judge."""
        table = self.load().sort_values(DAY, kind="stable")
        start, days = pd.Timestamp(self.judged_from), table[DAY]
        past, held_out = (days >= self.trained_from) & (days < start), days.dt.day_of_year % 5 == 0
        later = (days >= start) & (days < start + pd.DateOffset(months=MONTHS))
        return table[past & ~held_out], table[past & held_out], table[later]

    @cached_property
    def inputs(self):
        return [name for name in self.parts[0] if name not in {TARGET, DAY}]

    @cached_property
    def binary(self):
        return self.parts[0][TARGET].nunique() == 2

    @cached_property
    def model(self):
        kind, training = lightgbm.LGBMClassifier if self.binary else lightgbm.LGBMRegressor, self.parts[0]
        return kind(verbose=-1, random_state=0, n_jobs=1).fit(training[self.inputs], training[TARGET])

    def performance(self, days):
        """The true AUC and loss of some days' rows together."""
        rows = self.parts[2][self.parts[2][DAY].isin(pd.to_datetime(days))]
        if rows[TARGET].nunique() < 2:
            return np.nan, np.nan
        outcomes, forecasts = rows[TARGET], forecast(self.model, rows[self.inputs])
        if not self.binary:
            return np.nan, metrics.mean_absolute_error(outcomes, forecasts)
        return metrics.roc_auc_score(outcomes, forecasts), metrics.log_loss(outcomes, forecasts)


# Traffic's faults: `temp` is stuck all day on 2014-01-18 and 2016-07-19, and 0 K on the other days of 2014.
# One `rain_1h` is 9,831 mm on 2016-07-11.
TUNED_ON = {
    "traffic 2014": Feed(
        HISTORIES["traffic"], "2012-10", "2013-10", ("2014-01-18", "2014-01-31", "2014-02-02")
    ),
    "bike, winter 2011": Feed(bike, "2011-01", "2011-04"),
    "Beijing flights 2013": Feed(partial(beijing_flights, 2013), "2013-01", "2013-04", ("2013-07-16",)),
    "Beijing 2010": Feed(HISTORIES["beijing"], "2010-01", "2011-01"),
    "traffic 2016": Feed(HISTORIES["traffic"], "2015-07", "2016-05", ("2016-07-11", "2016-07-19")),
    "bike, summer 2011": Feed(bike, "2011-05", "2011-09"),
    "Minnesota flights 2013": Feed(partial(minnesota_flights, 2013), "2013-01", "2013-04", ("2013-07-16",)),
    "Beijing, winter 2012": Feed(HISTORIES["beijing"], "2011-12", "2012-03"),
    "hotel 2016": Feed(HISTORIES["hotel"], "2015-07", "2016-10"),
    "electricity 1998": Feed(elec, "1997-06", "1998-01"),
}
REPORTED = {
    "traffic 2018": Feed(HISTORIES["traffic"], "2017-01", "2018-01"),
    "bike, winter 2012": Feed(bike, "2011-12", "2012-03"),
    "Beijing, summer 2013": Feed(HISTORIES["beijing"], "2013-05", "2013-09"),
    "Beijing flights 2014": Feed(partial(beijing_flights, 2014), "2014-01", "2014-04", ("2014-07-16",)),
    "Minnesota flights 2017": Feed(partial(minnesota_flights, 2017), "2017-01", "2017-04", ("2017-07-16",)),
    "hotel 2015": Feed(HISTORIES["hotel"], "2015-07", "2016-01"),
    "electricity 1996": Feed(elec, "1996-05", "1996-09"),
}
FEEDS = TUNED_ON | REPORTED


def pages(monitor):
    """The critical notifications of a run a day, from the stored verdicts, which a backfill gives too."""
    with open_store(monitor.config) as store:
        timeline = timelines(store, monitor.config)[1]
        days = list(batch_signals(store, monitor.config, 1, [b for b in timeline if b.cadence == "daily"]))
    alerts, told, paged = {}, {}, []
    for end, day in enumerate(days, 1):
        lifecycle = Lifecycle(list(alerts.values()), len(alerts) + 1, 1, store.now, describe)
        alerts |= {alert.id: alert for alert in lifecycle.reconcile(track(with_refresh(days[:end])))}
        news, told = for_channel(list(alerts.values()), "critical", told)
        alerts = {number: replace(alert, notified=alert.severity) for number, alert in alerts.items()}
        paged += [day.batch] if news and news.current else []
    return paged


def replay(feed, store):
    training, holdout, later = feed.parts
    keys = {"model": feed.model, "target": TARGET, "time": DAY, "inputs": feed.inputs}
    monitor = ssa.Monitor(name="feed", store=store, training=training, holdout=holdout, **keys)
    monitor.baseline()
    monitor.run(later.drop(columns=TARGET))
    return monitor


def scores(feed, monitor):
    """A day that is pooled with the following ones takes their verdict."""
    sql = """SELECT unnest(generate_series(judged_from, day, INTERVAL 1 DAY)) AS day, batch, status,
        FROM batches WHERE cadence = 'daily'
        AND batch NOT IN (SELECT batch FROM drift WHERE status = 'insufficient')"""
    days = monitor.sql(sql).set_index("day")
    faulty = set(days["batch"][pd.to_datetime(feed.faults)])
    blamed = monitor.sql("SELECT cause_id, variable, batches FROM alerts WHERE kind = 'feed'").explode(
        "batches"
    )
    gaps = monitor.sql("SELECT batch FROM data_findings WHERE kind = 'gap'")["batch"]
    blamed = blamed[~(blamed["variable"].eq("(rows)") & blamed["batches"].isin(gaps))]  # the data has them
    real = blamed["batches"].isin(faulty)
    (auc, loss), (ok_auc, ok_loss) = (
        feed.performance(days.index[days["status"] == status]) for status in ["critical", "ok"]
    )
    return {
        **{f"`{status}`": (days["status"] == status).sum() for status in ["ok", "warning", "critical"]},
        "Pages a month": len(pages(monitor)) / MONTHS,
        "False feed faults": blamed["cause_id"][~real].nunique(),
        "Gaps": len(gaps),
        "Real faults caught": f"{blamed['batches'][real].nunique()} of {len(faulty)}" if faulty else "",
        "Loss, `critical`": loss,
        "Loss, `ok`": ok_loss,
        "AUC, `critical`": auc,
        "AUC, `ok`": ok_auc,
    }


def row(feed):
    with tempfile.TemporaryDirectory() as store:
        return scores(feed, replay(feed, store))


def main(names):
    for feeds in REPORTED, TUNED_ON:
        if table := {name: row(feed) for name, feed in feeds.items() if name in names or not names}:
            print_table(pd.DataFrame(table, dtype=object).T.fillna(""))


if __name__ == "__main__":
    main(sys.argv[1:])
