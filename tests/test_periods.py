"""A batch is judged against training's days of the same season and kind."""

import numpy as np
import pandas as pd
import pytest

from ssa import Baseline


def hours(first, days, seed, rows=48):
    rng = np.random.default_rng(seed)
    day = np.repeat(pd.date_range(first, periods=days), rows)
    weather = (
        12 - 12 * np.cos(2 * np.pi * (day.day_of_year - 15) / 365) + np.repeat(rng.normal(0, 2, days), rows)
    )
    table = pd.DataFrame(
        {
            "day": day,
            "temp": weather + rng.normal(0, 2, len(day)),
            "traffic": rng.normal(np.where(day.day_of_week >= 5, 30, 60), 8),
            **{name: rng.normal(size=len(day)) for name in ["price", "a", "b", "c", "d", "e", "f"]},
        }
    )
    return table.assign(sales=lambda t: sales(t) + rng.normal(0, 5, len(t)))


def sales(table):
    return 2 * table["temp"] + 0.5 * table["traffic"] - 6 * table["price"]


@pytest.fixture(scope="module")
def baseline():
    return Baseline.fit(
        hours("2025-01-01", 365, 0),
        model=sales,
        target="sales",
        time="day",
        holdout=hours("2025-01-01", 365, 1),
    )


def test_ordinary_days_and_months_of_any_season_are_ok(baseline):
    year = hours("2026-01-01", 365, 2)
    days = [rows for _, rows in year.groupby("day")][::4]
    assert np.mean([baseline.compare(rows).status == "ok" for rows in days]) >= 0.95
    assert np.mean([baseline.compare(rows.drop(columns="day")).status == "ok" for rows in days]) < 0.1
    assert [baseline.compare(rows).status for _, rows in year.groupby(year["day"].dt.month)].count("ok") >= 11


def test_a_wrong_july_temperature_is_caught_though_it_is_nearer_the_whole_year(baseline):
    july = hours("2026-07-15", 1, 5)
    right, wrong = (baseline.compare(rows) for rows in (july, july.assign(temp=july["temp"] - 12)))
    assert (right.status, wrong.status) == ("ok", "critical")
    temps = [result.drift.set_index("variable").loc["temp"] for result in (right, wrong)]
    assert temps[1].ks < temps[0].ks
    assert temps[1].change.endswith("against comparable days")


def test_weekend_traffic_is_odd_only_on_a_weekday(baseline):
    saturday = hours("2026-03-14", 1, 3)
    assert baseline.compare(saturday).status == "ok"
    assert baseline.compare(saturday.assign(day=pd.Timestamp("2026-03-16"))).status == "critical"


def test_an_input_that_does_not_vary_by_day_keeps_the_plain_tests(baseline):
    batch = hours("2026-03-10", 1, 3, rows=2000)
    price = (
        baseline.compare(batch.assign(price=batch["price"] + 0.5)).drift.set_index("variable").loc["price"]
    )
    assert (price.drifted, np.isnan(price.unusual)) == (True, True)


def test_a_season_that_training_lacks_is_judged_against_all_of_it():
    baseline = Baseline.fit(hours("2025-01-01", 60, 0), model=sales, target="sales", time="day")
    assert baseline.compare(hours("2025-02-10", 1, 1).assign(day="2025-07-15")).status == "ok"
    assert baseline.compare(hours("2025-07-15", 1, 1)).status == "critical"
