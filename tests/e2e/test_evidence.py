"""The verdict before outcomes: no false all-clear, and `critical` only when something must be done."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from benchmarks import datasets, timelines
from benchmarks.datasets import TARGET
from ssa import Baseline
from ssa.demo import loans as demo
from tests.loans import loans, risk


def row(result, variable):
    return result.drift.set_index("variable").loc[variable]


def with_outcomes(table, chances, seed=0):
    return table.assign(bad=(np.random.default_rng(seed).random(len(table)) < chances).astype(int))


def fit(make=loans, model=risk, **options):
    return Baseline.fit(make(8000, 1), model=model, target="bad", holdout=make(6000, 2), **options)


def test_the_41st_of_44_inputs_is_diagnosed():
    weights = pd.Series(np.linspace(1.05, 0.95, 44), [f"x{i}" for i in range(1, 45)])

    def model(table):
        return table[weights.index] @ weights

    def make(rows, seed):
        rng = np.random.default_rng(seed)
        table = pd.DataFrame(rng.normal(size=(rows, 44)), columns=weights.index)
        return table.assign(y=model(table) + rng.normal(size=rows))

    baseline, batch = (
        Baseline.fit(make(3000, 1), model=model, target="y", holdout=make(3000, 2)),
        make(1000, 3),
    )
    name = baseline.importance["variable"][40]
    broken = batch.assign(**{name: batch[name] + 1})
    result = baseline.compare(broken)
    before, after = ((model(table) - batch["y"]).abs().mean() for table in (batch, broken))
    assert (result.status, row(result, name).status) == ("critical", "critical")
    assert row(result, name).harm == pytest.approx(after / before - 1, abs=0.1)
    assert "If the values are wrong, this adds about" in result.summary


def test_a_bad_join_in_the_last_of_48_inputs_is_found():
    weights = pd.Series(np.linspace(1.05, 0.95, 48), [f"x{i}" for i in range(48)])

    def model(table):
        return table[weights.index] @ weights

    def make(rows, seed):
        rng = np.random.default_rng(seed)
        shared = rng.normal(size=(rows, 12)).repeat(4, axis=1)
        table = pd.DataFrame(shared + 0.6 * rng.normal(size=(rows, 48)), columns=weights.index)
        return table.assign(y=model(table) + rng.normal(size=rows))

    baseline, batch = (
        Baseline.fit(make(3000, 1), model=model, target="y", holdout=make(3000, 2)),
        make(1000, 3),
    )
    name = baseline.importance["variable"][47]
    result = baseline.compare(batch.assign(**{name: np.roll(batch[name], 1)}))
    assert result.findings.query("feed_fault")[["kind", "variable"]].values.tolist() == [
        ["relationship", name]
    ]
    assert (result.status, baseline.compare(batch).status) == ("critical", "ok")


@pytest.mark.parametrize("older", [0, 3], ids=["alone", "beside a harmless shift"])
def test_forecasts_that_moved_for_no_known_reason_are_never_cheap(older):
    def model(table):
        return expit(0.05 * (table["debt"] - 35) + 4 * table["note"].astype(str).str.contains("angry") - 2)

    def make(rows, seed):
        table = loans(rows, seed).assign(note=np.resize(["an angry call", "a calm call"], rows))
        return with_outcomes(table, model(table), seed + 10)

    batch = make(2000, 3)
    baseline = fit(make, Named(model, ["debt", "age", "note"]), ignore="note")
    result = baseline.compare(batch.assign(note="502 Bad Gateway", age=batch["age"] + older))
    assert (result.status, row(result, "(forecast)").rule) == ("critical", "large_drift_harm_unknown")
    assert "Its cost is unknown" in result.summary
    assert not result.estimates["reliable"].any()


class Named:
    """A model that names its columns, and so gets them even if they are ignored."""

    classes_ = (0, 1)

    def __init__(self, chance, names):
        self.chance, self.feature_names_in_ = chance, np.array(names)

    def predict_proba(self, table):
        return np.column_stack([1 - self.chance(table), self.chance(table)])


def logged(rows, seed):
    return loans(rows, seed).assign(score=risk)


@pytest.fixture(scope="module")
def log():
    return fit(logged, None, forecast="score")


@pytest.mark.parametrize(
    ("spoil", "words", "harm"),
    [
        (lambda score: 1 - score, "inverted", 0.48),
        (lambda score: np.quantile(score, 1 - score.rank(pct=True)), "inverted", 0.48),
        (lambda score: np.roll(score, 1), "shuffled", 0.24),
    ],
)
def test_logged_scores_that_do_not_follow_their_inputs_are_the_forecasts_fault(log, spoil, words, harm):
    batch = logged(1500, 3)
    result = log.compare(batch.assign(score=spoil(batch["score"])))
    [alerting] = result.drift.query("status != 'ok'").itertuples()
    assert (alerting.variable, alerting.status, alerting.cause) == ("(forecast)", "critical", "feed")
    assert alerting.harm == pytest.approx(harm, abs=0.05)
    assert result.summary.startswith("(forecast): ")
    assert words in result.summary
    assert result.findings.query("feed_fault")["kind"].tolist() == ["mismatch"]


def test_a_narrow_band_of_logged_scores_is_no_mismatch(log):
    result = log.compare(logged(20_000, 3).query("0.2 < score < 0.23"))
    assert "mismatch" not in set(result.findings["kind"])


def with_term(rows, seed, long=0.0):
    table = loans(rows, seed)
    return table.assign(term=np.where(np.random.default_rng(seed + 10).random(rows) < long, 60, 36))


@pytest.mark.parametrize("in_training", [0, 0.003])
def test_a_new_loan_term_has_an_unknown_cost(in_training):
    result = fit(lambda rows, seed: with_term(rows, seed, in_training)).compare(with_term(2000, 3, 0.3))
    assert np.isnan(row(result, "term").harm)
    assert "unknown" in result.summary
    assert "little" not in result.summary


def test_the_holdout_is_ok_however_training_was_sampled():
    everyone, holdout = loans(30_000, 1), loans(6000, 2)
    holdout["age"] = holdout["age"].mask(holdout["noise"] < 0.2)
    balanced = everyone.query("job != 'self' and debt > 25").groupby("bad").head(3000)
    baseline = Baseline.fit(balanced, model=risk, target="bad", holdout=holdout)
    result = baseline.compare(holdout)
    assert (result.status, row(result, "debt").rule) == ("ok", "like_holdout")
    assert baseline.compare(holdout[:500]).status == "ok"
    assert baseline.compare(holdout.assign(debt=holdout["debt"] * 10)).status == "critical"


@pytest.mark.parametrize("tilt", [0.5, 1])
def test_a_riskier_mix_under_a_calibrated_model_is_a_warning(tilt):
    everyone = loans(60_000, 3)
    odds = risk(everyone) / (1 - risk(everyone))
    batch = everyone.sample(3000, weights=odds**tilt, replace=True, random_state=0)
    result = fit().compare(batch)
    assert batch["bad"].mean() == pytest.approx(risk(batch).mean(), abs=0.02)
    assert (result.status, row(result, "debt").cause) == ("warning", "population")
    assert "needs no refresh" in result.summary


def test_a_hidden_cause_that_moves_several_inputs_is_a_population():
    def book(rows, seed, strain=0.0):
        return demo.applications(np.random.default_rng(seed), rows, demo.Conditions(strain=strain))

    def model(table):
        known = table[["DELINQ", "DEROG", "CLAGE", "DEBTINC"]].fillna({"CLAGE": 180}).fillna(0)
        odds = known[["DELINQ", "DEROG", "CLAGE"]] @ [0.85, 0.55, -0.008] + 0.3 * (
            known["DEBTINC"] - 40
        ).clip(0)
        return expit(odds + 2.6 * table["DEBTINC"].isna() - 2)

    baseline = Baseline.fit(book(12_000, 100), model=model, target="BAD", holdout=book(4000, 101))
    results = [baseline.compare(book(700, seed, 0.8)) for seed in range(8)]
    assert {(r.status, row(r, "DELINQ").cause) for r in results} == {("warning", "population")}


def test_a_flag_in_another_unit_is_no_population():
    def make(rows, seed):
        table = loans(rows, seed)
        return table.assign(employed=(table["job"] != "self").astype(int))

    batch = make(5000, 3)
    assert row(fit(make).compare(batch.assign(employed=10 * batch["employed"])), "employed").cause == "values"


def test_a_move_into_rows_where_the_holdout_shows_the_model_wrong_is_critical():
    def make(rows, seed):
        table = loans(rows, seed)
        return with_outcomes(table, np.where(table["job"] == "self", 0.6, risk(table)), seed + 10)

    everyone = make(30_000, 3)
    batch = everyone.sample(
        2000, weights=np.where(everyone["job"] == "self", 30, 1), replace=True, random_state=0
    )
    result = fit(make).compare(batch)
    assert (result.status, row(result, "job").cause) == ("critical", "population")
    assert "The hold-out shows the model to be wrong on such rows" in result.summary
    assert fit().compare(batch).status != "critical"


@pytest.mark.parametrize(("dates", "days"), [("D", 30), ("D", 1), ("MS", 1)])
def test_a_trend_in_training_does_not_excuse_a_lasting_shift(dates, days):
    def book(first, periods, rows, shift, seed):
        table = loans(
            periods * rows, seed, np.repeat(pd.date_range(first, periods=periods, freq=dates), rows)
        )
        return table.assign(debt=table["debt"] + np.where(table["at"] < "2023-09", 12, shift))

    periods, rows = (900, 20) if dates == "D" else (30, 600)
    training, holdout = (book("2023-01-01", periods, rows, 0, seed) for seed in (1, 2))
    baseline = Baseline.fit(training, model=risk, target="bad", time="at", holdout=holdout)
    result = baseline.compare(book("2025-10-01", days, 1500 // days, 10, 3))
    assert row(result, "debt").unusual < 1
    assert (result.status, row(result, "debt").rule) == ("warning", "lasting_shift")
    assert baseline.compare(book("2025-10-01", days, 1500 // days, 0, 3)).status == "ok"


def flights(first, days, seed):
    """Hourly weather, in whole degrees, joined to 900 rows a day."""
    rng = np.random.default_rng(seed)
    hours = pd.date_range(first, periods=24 * days, freq="h")
    season = 12 - 12 * np.cos(2 * np.pi * (hours.day_of_year.to_numpy() - 20) / 365)
    temp = season + np.repeat(rng.normal(0, 4, days), 24) + 2 * np.sin((hours.hour.to_numpy() - 9) / 3.8)
    wind = np.repeat(rng.gamma(4, 3, days), 24) + rng.gamma(2, 2, len(hours))
    weather = pd.DataFrame({"at": hours, "hour": hours.hour, "temp": (2 * temp).round() / 2, "wind": wind})
    table = weather.iloc[24 * np.arange(days).repeat(900) + rng.integers(5, 23, 900 * days)].reset_index(
        drop=True
    )
    table = table.assign(miles=rng.lognormal(6.5, 0.6, len(table)), seats=rng.integers(50, 300, len(table)))
    return with_outcomes(table, delay(table), seed + 10)


def delay(table):
    cold, wind = table["temp"].fillna(-10).clip(-10, 8), table["wind"].fillna(0)
    return expit(0.15 * (table["hour"] - 14) + 0.04 * wind - 0.04 * cold - 2)


def test_a_winter_model_has_no_critical_summer_day_until_the_weather_goes_missing():
    winter, holdout = (flights("2025-01-01", 80, seed) for seed in (1, 2))
    baseline = Baseline.fit(winter, model=delay, target="bad", time="at", holdout=holdout)
    days = [flights(day, 1, day.day_of_year) for day in pd.date_range("2025-04-01", "2025-09-01", freq="9D")]
    results = list(map(baseline.compare, days))
    assert sum(day["temp"].value_counts(normalize=True).max() > 0.26 for day in days) > 5
    assert [r.summary for r in results if r.status == "critical" or "Mend" in r.summary] == []
    missing = baseline.compare(days[9].assign(temp=np.nan, wind=np.nan))
    assert (missing.status != "ok", row(missing, "temp").feed_fault) == (True, True)


@pytest.fixture(scope="module")
def lending(public_data):
    """Trained to 2009, by grade. It gives the baseline, and each later month's loans."""
    table = pd.read_csv(public_data / "lending_club.csv.gz", parse_dates=["issue_d"])
    table[TARGET] = table.pop("loan_status").str.contains("Charged Off|Default").astype(int)
    numbers = [
        "loan_amnt",
        "term",
        "int_rate",
        "annual_inc",
        "dti",
        "inq_last_6mths",
        "open_acc",
        "revol_util",
    ]
    table = table[["issue_d", "grade", "purpose", *numbers, TARGET]]
    table = table.astype({"grade": "category", "purpose": "category"})
    past = table[table["issue_d"] < "2010"]
    baseline = baseline_of(past, past.index % 3 == 0, "issue_d", slices="grade")
    return baseline, {f"{month:%Y-%m}": rows for month, rows in table.groupby("issue_d")}


def baseline_of(past, held_out, time, **options):
    rows = past.drop(columns=time)
    model = datasets.boosted(datasets.Split("", rows[~held_out], rows[held_out], rows[:0]))
    return Baseline.fit(
        past[~held_out], model=model, target=TARGET, holdout=past[held_out], time=time, **options
    )


def test_a_posted_rate_that_becomes_common_is_no_feed_fault(lending):
    baseline, months = lending
    for month in "2010-04", "2010-07", "2010-09":
        grade_a = months[month].query("grade == 'A'")["int_rate"]
        assert grade_a.round(4).eq(0.0788).mean() > 0.25
        result = baseline.compare(months[month])
        assert not result.slices.query("variable == 'int_rate'")["feed_fault"].any()
        assert "Mend" not in result.summary


def test_sixty_month_loans_have_an_unknown_cost(lending):
    result = lending[0].compare(lending[1]["2010-08"])
    assert (row(result, "term").status != "ok", np.isnan(row(result, "term").harm)) == (True, True)
    assert "Its cost is unknown" in result.summary


def test_a_critical_slice_is_never_told_just_to_keep_an_eye_on_it(lending):
    results = [lending[0].compare(lending[1][month]) for month in ["2010-07", "2010-08", "2010-11"]]
    critical = [result.summary for result in results if result.status == "critical"]
    assert critical
    assert [summary for summary in critical if "Keep an eye" in summary] == []


def test_lower_rates_are_not_given_a_sure_cost_that_the_estimate_denies(lending):
    result = lending[0].compare(lending[1]["2010-11"])
    assert "This costs" not in result.summary
    assert not result.estimates["reliable"].any()


def test_fewer_inquiries_for_good_are_a_warning_at_the_least(lending):
    def model(table):
        return expit(0.2 * table["inq_last_6mths"].fillna(0).clip(upper=8) + 0.01 * table["dti"] - 2.2)

    months = lending[1]
    past = pd.concat([rows for month, rows in months.items() if month < "2010"])
    baseline = Baseline.fit(past[::2], model=model, target=TARGET, holdout=past[1::2], time="issue_d")
    for month in "2011-04", "2011-08", "2011-11":
        inquiries = row(baseline.compare(months[month]), "inq_last_6mths")
        assert (inquiries.psi > 0.25, inquiries.status, inquiries.rule) == (True, "warning", "lasting_shift")


def test_the_traffic_datas_real_faults_are_named(public_data):
    table = pd.read_csv(public_data / "metro_traffic.csv.gz", parse_dates=["date_time"])
    table = table.rename(columns={"traffic_volume": TARGET}).assign(hour=table["date_time"].dt.hour)
    table = table[["date_time", "hour", "temp", "rain_1h", "clouds_all", TARGET]]
    days = table["date_time"].dt.normalize()
    first = days < "2013-10"
    baseline = baseline_of(table[first], days[first].dt.day_of_year % 5 == 0, "date_time")
    faults = {
        "2014-01-31": ["temp"],
        "2014-02-02": ["temp"],
        "2016-07-11": ["rain_1h"],
        "2014-01-06": [],
    }
    for day, names in faults.items():
        result = baseline.compare(table[days == day], alerts={"min_rows": 20})
        assert result.drift.query("feed_fault and variable != '(forecast)'")["variable"].tolist() == names


def test_a_cold_july_is_caught_on_all_but_one_day(public_data):
    july = [(baseline, rows) for baseline, day, rows in timelines.bike_folds() if day.startswith("2011-07")]
    assert sum(baseline.compare(timelines.colder(rows)).status == "critical" for baseline, rows in july) >= 30
    assert sum(baseline.compare(rows).status == "critical" for baseline, rows in july) == 0
