"""What measured outcomes say of hard days, of a month with a broken day, and of Lending Club's loans."""

import numpy as np
import pandas as pd
import pytest
from scipy import special
from sklearn.metrics import roc_auc_score

from benchmarks import datasets
from benchmarks.datasets import TARGET
from ssa import Monitor
from tests.e2e.test_advice import book, odds, refreshes, risk, start


def day(date, rows, seed, skill=1.0, **conditions):
    """The outcomes follow the forecasts by `skill`, and run against them if that is negative."""
    table = book(rows, seed, **conditions).assign(at=date)
    chances = special.expit(skill * (odds(table) + 2.6) - 1)
    return (
        table
        if skill == 1
        else table.assign(bad=1 * (np.random.default_rng(seed + 1).random(rows) < chances))
    )


def test_a_bad_day_among_days_that_differ_much_is_excused_by_those_and_not_by_its_size(tmp_path):
    dates = pd.date_range("2026-01-01", periods=21)
    holdout = pd.concat(day(date, 400, 2 * n, 1 if n % 7 else -0.3) for n, date in enumerate(dates))
    monitor = start(tmp_path, holdout=holdout, time="at")
    bad_day, week = day("2026-03-04", 680, 60, -0.12), (2, 3, 5, 6, 7, 8)
    monitor.run(pd.concat([bad_day, *(day(f"2026-03-{n:02}", 680, 70 + n) for n in week)]))
    monitor.evaluate()
    assert roc_auc_score(bad_day["bad"], risk(bad_day)) == pytest.approx(0.43, abs=0.02)
    [summary] = monitor.sql("FROM evaluations WHERE batch = '2026-03-04'")["summary"]
    assert summary.startswith("Worse, but the hold-out has days nearly as bad")


def test_a_month_is_judged_without_its_day_of_a_feed_fault(tmp_path):
    monitor = start(tmp_path, time="at", model=lambda rows: risk(rows.fillna(0)))
    sound = pd.concat(day(f"2026-03-{n:02}", 1500, n, long_term=2, shift=-1, bend=0.5) for n in (2, 3, 5, 6))
    monitor.run(pd.concat([sound, day("2026-03-04", 1500, 4).assign(debt=np.nan)]))
    monitor.evaluate()
    month = monitor.sql("FROM evaluations JOIN performance USING (batch) WHERE batch = '2026-03'")
    auc = month.set_index("metric").loc["roc_auc"]
    assert auc["value"] == pytest.approx(roc_auc_score(sound["bad"], risk(sound)))
    assert (auc["fell"], auc["status"], auc["labelled"]) == (True, "critical", len(sound))
    assert auc["summary"].endswith("This leaves out 2026-03-04, where the feed was at fault.")
    assert [alert.state for alert in refreshes(monitor)] == ["open"]


@pytest.fixture(scope="module")
def lending(public_data, tmp_path_factory):
    """Trained to 2009, and run through November 2010. Outcomes come after September, and at the end."""
    table = pd.read_csv(public_data / "lending_club.csv.gz", parse_dates=["issue_d"])
    table[TARGET] = table.pop("loan_status").str.contains("Charged Off|Default").astype(int)
    inputs = ["grade", "purpose", "loan_amnt", "term", "int_rate", "annual_inc", "dti", "inq_last_6mths"]
    inputs += ["open_acc", "revol_util"]
    table = table[["issue_d", *inputs, TARGET]].astype({"grade": "category", "purpose": "category"})
    past = table[table["issue_d"] < "2010"]
    training, holdout = past[past.index % 3 > 0], past[past.index % 3 == 0]
    undated = (rows.drop(columns="issue_d") for rows in (training, holdout, past[:0]))
    keys = {"model": datasets.boosted(datasets.Split("", *undated)), "training": training, "holdout": holdout}
    store = tmp_path_factory.mktemp("lending")
    monitor = Monitor(name="m", store=store, target=TARGET, time="issue_d", cadence="monthly", **keys)
    monitor.baseline()
    for first, last in ("2010-01", "2010-09"), ("2010-10", "2010-11"):
        monitor.run(table[table["issue_d"].between(first, last)])
        monitor.evaluate()
    return monitor


def test_lower_rates_cost_nothing_sure_where_the_estimate_and_the_outcomes_rise(lending):
    auc = lending.sql("FROM performance_over_time WHERE batch = '2010-11' AND metric = 'roc_auc'").iloc[0]
    assert min(auc["estimate"], auc["measured"]) > auc["baseline_value"]
    assert auc["estimate_low"] < auc["measured"] < auc["estimate_high"]
    harms = lending.sql("FROM drift WHERE batch = '2010-11' AND variable IN ('int_rate', '(forecast)')")
    assert (harms["harm"].isna().tolist(), auc["outcomes"]) == ([True, True], "ok")


def test_sixty_month_loans_have_an_unknown_cost_and_are_then_named(lending):
    [summary] = lending.sql("FROM reports WHERE batch = '2010-06'")["summary"]
    assert "as far out as 60. Its cost is unknown." in summary
    named = lending.sql("FROM weak_segments WHERE variable = 'term' ORDER BY batch").iloc[-1]
    assert "60" in named["segment"]
    assert named["observed"] > named["expected"] + 0.05
