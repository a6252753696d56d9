from datetime import date

import numpy as np
import pytest
from scipy import stats

from ssa.drift.seasonality import Seasonality
from ssa.profiling.bins import Variable

ROWS = 100  # a day
YEAR = np.arange("2025-01-01", "2026-01-01", dtype="datetime64[D]")
SUMMER, WINTER, SUNDAY = date(2026, 7, 1), date(2026, 1, 7), date(2026, 7, 5)


def weather(days, seed=0):
    """Heat follows the season, traffic the week, and noise nothing."""
    days = np.repeat(np.array(days, "datetime64[D]"), ROWS)
    heat, traffic, noise = np.random.default_rng(seed).normal(size=(3, len(days)))
    season = -np.cos(2 * np.pi * (days - YEAR[0]).astype(int) / 365)
    return {"heat": heat + 2 * season, "traffic": traffic + 3 * np.is_busday(days), "noise": noise}, days


def fit(days, names=("heat", "traffic", "noise")):
    columns, days = weather(days)
    return Seasonality.fit([Variable.fit(name, columns[name]) for name in names], columns, days)


def ratios(seasonality, columns, day):
    histograms = [v.grid.count(columns[v.name]) for v in seasonality.binning.variables]
    return seasonality.departure(histograms, [day]).ratios


@pytest.fixture(scope="module")
def year():
    return fit(YEAR)


def test_only_variables_whose_days_differ_beyond_sampling_are_seasonal(year):
    assert year.varying == {"heat", "traffic"}
    assert year.rows_by_day.tolist() == [ROWS] * len(YEAR)


def test_there_is_none_with_few_days_or_nothing_that_varies():
    assert fit(YEAR[:4]) is None
    assert fit(YEAR[:90], ["noise"]) is None


@pytest.mark.parametrize(
    ("like", "on", "unusual"),
    [
        (SUMMER, SUMMER, set()),
        (WINTER, WINTER, set()),
        (SUNDAY, SUNDAY, set()),
        (WINTER, SUMMER, {"heat"}),
        (SUNDAY, SUMMER, {"traffic"}),
    ],
)
def test_a_day_is_unusual_only_for_its_own_season_and_kind(year, like, on, unusual):
    by_input = ratios(year, weather([like], seed=1)[0], on)
    assert {name for name, ratio in by_input.items() if ratio > 1} == unusual


def test_comparable_days_are_of_the_same_kind_and_season_across_the_new_year(year):
    days = np.array(["2025-01-08", "2025-12-31", "2025-01-11", "2025-07-02"], "datetime64[D]")
    assert year.comparable(days, [WINTER]).tolist() == [True, True, False, False]


def test_a_season_that_training_lacks_is_compared_with_all_days_of_its_kind():
    quarter = fit(YEAR[:90])
    assert np.array_equal(quarter.comparable(quarter.days, [SUMMER]), np.is_busday(quarter.days))


def test_the_ratio_grows_as_scipys_wasserstein_distance_between_bins_does(year):
    (training, days), (batch, _) = weather(YEAR), weather([WINTER], seed=1)
    heat = year.binning.variables[0]
    usual = heat.locate(training["heat"][year.comparable(days, [WINTER])])
    warmer = [batch["heat"] + degrees for degrees in (1, 3, 5)]
    distances = np.array([stats.wasserstein_distance(usual, heat.locate(values)) for values in warmer])
    heat_ratios = np.array([ratios(year, batch | {"heat": values}, WINTER)["heat"] for values in warmer])
    assert heat_ratios / heat_ratios[0] == pytest.approx(distances / distances[0], rel=1e-3)
