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
    summer = baseline.compare(hours("2025-07-15", 1, 1))
    assert (summer.status, "Its cost is unknown" in summer.summary) == ("warning", True)


def market(first, days, seed, heat=0):
    """Demand and price follow the hour, and each day's weather."""
    rng = np.random.default_rng(seed)
    hour = np.tile(np.arange(48), days)
    weather = np.repeat(rng.normal(heat, 0.3, days), 48)
    demand = 10 + hour / 12 + weather + rng.normal(0, 0.3, len(hour))
    price = demand + rng.normal(0, 0.3, len(hour))
    table = pd.DataFrame(
        {"hour": hour, "demand": demand, "price": price, "rate": np.repeat(rng.random(days), 48)}
    )
    table["day"] = np.repeat(pd.date_range(first, periods=days), 48)
    return table.assign(load=lambda t: load(t) + rng.normal(0, 1, len(t)))


def load(table):
    return table["price"].clip(0, 20) + table["demand"].fillna(12) + table["hour"] / 12


@pytest.fixture(scope="module")
def trader():
    training, holdout = market("2025-01-01", 120, 0), market("2025-05-01", 60, 1)
    return Baseline.fit(training, model=load, target="load", time="day", holdout=holdout)


@pytest.mark.parametrize("heat", [-2, 1.5, 2, 3])
def test_an_odd_day_is_no_bad_join_in_the_input_that_stayed_put(trader, heat):
    for seed in range(5):
        assert "bad join" not in trader.compare(market("2025-08-01", 1, seed, heat)).summary


@pytest.mark.parametrize(("factor", "kind"), [(1000, "range"), (0, "spike")])
def test_a_blatant_fault_stays_one_when_another_input_moves_too(trader, factor, kind):
    day = market("2025-08-01", 1, 2, heat=3 if factor else -3)
    result = trader.compare(day.assign(price=day["price"] * factor))
    price = result.drift.set_index("variable").loc["price"]
    assert (price.status, price.cause) == ("critical", "feed")
    assert ("as if its unit had changed" in result.summary) == (kind == "range")


def test_a_huge_cost_is_told_as_a_multiple(trader):
    day = market("2025-08-01", 1, 2)
    assert "multiplies the mean error by" in trader.compare(day.assign(demand=day["demand"] * 1000)).summary


def test_a_stuck_input_is_a_fault_unless_it_is_one_value_a_day(trader):
    day = market("2025-08-01", 1, 2)
    assert trader.compare(day).status == "ok"
    assert "price: the single value 12 rose" in trader.compare(day.assign(price=12.0)).summary


def test_broken_logged_forecasts_are_their_own_fault_whatever_the_inputs_do():
    training, holdout, day = (
        rows.assign(forecast=load(rows))
        for rows in (market("2025-01-01", 120, 0), market("2025-05-01", 60, 1), market("2025-08-01", 1, 2, 2))
    )
    baseline = Baseline.fit(training, forecast="forecast", target="load", time="day", holdout=holdout)
    result = baseline.compare(day.assign(forecast=day["forecast"] * 100))
    forecast = result.drift.set_index("variable").loc["(forecast)"]
    assert (forecast.status, forecast.cause) == ("critical", "feed")


def test_a_replay_that_misses_the_batchs_forecasts_does_not_call_a_fault_cheap():
    def model(table):
        """A blank demand happens to help, except at rates that the hold-out lacks."""
        return table["price"] + table["demand"].isna() * np.where(table["rate"] > 0.5, 20, 1)

    training, holdout = market("2025-01-01", 120, 0), market("2025-05-01", 60, 1).query("rate < 0.5")
    training, holdout = (rows.assign(load=rows["price"] + 1) for rows in (training, holdout))
    baseline = Baseline.fit(training, model=model, target="load", time="day", holdout=holdout)
    cheap, unknown = (
        baseline.compare(market("2025-08-01", 1, 2).assign(demand=np.nan, rate=rate)) for rate in (0.3, 0.6)
    )
    assert (cheap.status, unknown.status) == ("warning", "critical")
    assert "Its cost is unknown. Mend the feed" in unknown.summary
