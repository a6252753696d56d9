"""Real data in time order: python -m benchmarks.timelines"""

import numpy as np
import pandas as pd

import ssa
from benchmarks import cases, datasets
from benchmarks.datasets import TARGET, Split
from benchmarks.measuring import print_table


def fitted(name, past, held_out, drop):
    data = Split(name, past[~held_out].drop(columns=drop), past[held_out].drop(columns=drop), past[:0])
    model = datasets.boosted(data)
    options = {"time": "day"} if "day" in past else {}
    baseline = ssa.Baseline.fit(
        past[~held_out], model=model, target=TARGET, holdout=past[held_out], **options
    )
    return data, model, baseline


def bike_folds():
    """Five folds of 2011's days: each comes with a baseline that has seen none of it."""
    table = datasets.SETS["bike"]().assign(day=pd.read_csv(datasets.FOLDER / "bike_hour.csv.gz")["dteday"])
    year = table[table["yr"] == 0]
    fold_of_day = pd.Series(np.random.default_rng(0).permutation(365) % 5, year["day"].unique())
    fold = fold_of_day[year["day"]].to_numpy()
    for judged in range(5):
        _, _, baseline = fitted("bike", year[fold != judged], fold[fold != judged] == (judged + 1) % 5, "day")
        for day, rows in year[fold == judged].groupby("day"):
            yield baseline, day, rows


def colder(rows):
    return rows.assign(temp=rows["temp"] * 0.6)


def bike_days():
    statuses = []
    for baseline, day, rows in bike_folds():
        statuses.append(("As they were", baseline.compare(rows).status))
        statuses.append(("As they were, with no `time`", baseline.compare(rows.drop(columns="day")).status))
        if day.startswith("2011-07"):
            statuses.append(("July, `temp` at 0.6 of its value", baseline.compare(colder(rows)).status))
    counts = pd.crosstab(*map(np.array, zip(*statuses, strict=True)))
    print_table(counts.reindex(columns=["ok", "warning", "critical", "insufficient"], fill_value=0))


def replay(name, table, periods, first, held_out, drop):
    """Fit on the periods before `first`, and set each later one's status beside what its outcomes showed."""
    data, model, baseline = fitted(name, table[periods < first], held_out[periods < first], drop)
    usual = cases.performance(data, model, data.holdout)
    lines = {"Hold-out": ["", "", usual[0], usual[1]]}
    for period, rows in table[periods >= first].groupby(periods):
        result = baseline.compare(rows)
        alerting = result.drift.query("status != 'ok' and status == @result.status")["variable"].tolist()
        lines[period] = [result.status, ", ".join(alerting[:3]), *cases.performance(data, model, rows)]
    print_table(pd.DataFrame(lines, ["Status", "Alerting", "Measured AUC", "Measured log loss"]).T)


def bank():
    table = datasets.SETS["bank"]()
    # The file is in time order from May 2008, and names only the month.
    months = pd.to_datetime(table["month"].astype(str), format="%b").dt.month
    years = 2008 + (months.diff() < 0).cumsum()
    quarters = years.astype(str) + " Q" + ((months + 2) // 3).astype(str)
    replay("bank", table.drop(columns="month"), quarters, "2009", table.index % 4 == 0, [])


def hotel():
    table = datasets.SETS["hotel"]()
    calendar = [name for name in table if name.startswith("arrival_date")]
    year, month, _, day = (table[name].astype(str) for name in calendar)
    table = table.drop(columns=calendar).assign(
        day=pd.to_datetime(year + " " + month + " " + day, format="%Y %B %d")
    )
    months = table["day"].dt.strftime("%Y-%m")
    replay("hotel", table, months, "2016-10", months >= "2016-08", "day")


if __name__ == "__main__":
    bike_days()
    bank()
    hotel()
