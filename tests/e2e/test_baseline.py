"""The Python interface."""

import json
import pickle
import subprocess
import sys

import joblib
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.svm import LinearSVC

from ssa import Baseline, ConfigError, DataError, ModelError, StoreError
from tests.loans import drifted, loans, other_risk, risk, with_blanks

NUMBERS = ["debt", "late", "age", "noise"]


@pytest.fixture(scope="module")
def baseline():
    return Baseline.fit(loans(3000), model=risk, target="bad", holdout=loans(2000, 1))


def statuses(result):
    return result.drift.set_index("variable")["status"].to_dict()


def test_it_holds_the_ranking_the_segments_and_twenty_forecast_bins(baseline):
    ranking = baseline.importance.set_index("variable")
    assert ranking["watched"].to_dict() == {
        "debt": True,
        "late": True,
        "age": False,
        "job": False,
        "noise": False,
    }
    assert ranking["importance"]["noise"] == 0
    debt = baseline.segments.query("variable == 'debt'")
    assert debt["segment"].tolist() == ["Very Low", "Low", "Medium", "High", "Very High"]
    assert debt["effect"].is_monotonic_increasing
    assert baseline.forecast_bins["share"].tolist() == pytest.approx([0.05] * 20, abs=0.001)
    expected = np.quantile(risk(loans(2000, 1)), np.arange(1, 20) / 20, method="inverted_cdf")
    assert baseline.forecast_bins["upper"][:19].tolist() == pytest.approx(expected, abs=1e-3)


def test_watched_inputs_are_ranked_by_change_and_say_how(baseline):
    batch = drifted(2000, 2).assign(late=loans(2000, 2)["late"] + 1)
    first, second = baseline.compare(batch).drift[:2].itertuples()
    assert (first.variable, first.change_rank, second.variable, second.change_rank) == ("late", 1, "debt", 2)
    assert first.change == "late: Very Low (0) fell from 55% to 0%"
    assert second.change.startswith("debt: Very High (over 41.")


def test_an_alert_needs_both_significance_and_size(baseline):
    large = loans(200_000, 2).assign(debt=lambda frame: frame["debt"] + 1)
    result = baseline.compare(large)
    assert result.drift.set_index("variable")["ks_p_adjusted"]["debt"] < 1e-4
    assert result.status == "ok"
    result = baseline.compare(drifted(8, 2), alerts={"min_rows": 5})
    assert result.drift.set_index("variable")["ks"]["debt"] > 0.3
    assert result.status == "ok"


def test_calm_batches_of_any_size_are_ok(baseline):
    statuses = [
        baseline.compare(loans(rows, seed)).status for rows in [100, 300, 5000] for seed in range(10, 50)
    ]
    assert statuses.count("ok") >= 118


def test_an_unwatched_input_alerts_only_by_leaving_training(baseline):
    shifted = baseline.compare(loans(1000, 2).assign(noise=lambda frame: frame["noise"] ** 3 * 0.9 + 0.05))
    assert (shifted.status, shifted.drift.query("drifted")["variable"].tolist()) == ("ok", ["noise"])
    outside = baseline.compare(loans(1000, 2).assign(noise=lambda frame: frame["noise"] * 1.1))
    assert (outside.status, statuses(outside)["noise"]) == ("warning", "warning")
    assert "outside training's range" in outside.summary


@pytest.mark.parametrize(
    ("damage", "kind"),
    [
        (with_blanks, "blanks"),
        (lambda frame: frame.assign(debt=frame["debt"] * 100), "range"),
        (lambda frame: frame.assign(debt=frame["debt"] / 100), "range"),
        (lambda frame: with_blanks(frame).fillna(-999), "spike"),
        (lambda frame: with_blanks(frame).fillna(35.00001), "spike"),
        (lambda frame: frame.assign(job=frame["job"].str.upper()), "new_levels"),
    ],
)
def test_feed_faults_are_told_from_drift(baseline, damage, kind):
    result = baseline.compare(damage(loans(1000, 2)))
    assert result.findings.query("feed_fault")["kind"].tolist()[0] == kind
    assert result.drift.query("status != 'ok'")["feed_fault"].all()
    assert not baseline.compare(drifted(1000, 2)).drift["feed_fault"].any()


def test_more_blanks_beside_moved_values_are_drift():
    baseline = Baseline.fit(with_blanks(loans(3000), share=0.2), model=risk, target="bad")
    result = baseline.compare(with_blanks(drifted(1000, 2), share=0.33))
    assert (result.status, result.drift["feed_fault"].any()) == ("critical", False)


def test_with_no_holdout_a_forests_overconfidence_does_not_alert():
    training = loans(2000)
    forest = RandomForestClassifier(40, random_state=0).fit(training[NUMBERS], training["bad"])
    baseline = Baseline.fit(training, model=forest, target="bad")
    calm = baseline.compare(loans(3000, 2))
    assert calm.drift.iloc[-1].psi > 0.25
    assert calm.status == "ok"
    assert statuses(baseline.compare(drifted(3000, 2)))["(forecast)"] == "critical"


def test_regression():
    training = loans(1000).assign(loss=lambda frame: 100 * frame["debt"] + 500 * frame["late"])
    model = LinearRegression().fit(training[NUMBERS], training["loss"])
    baseline = Baseline.fit(training, model=model, target="loss", holdout=loans(1000, 1))
    assert (baseline.task, baseline.importance["variable"][0]) == ("regression", "debt")
    assert [baseline.compare(batch).status for batch in (loans(500, 2), drifted(500, 2))] == [
        "ok",
        "critical",
    ]


@pytest.mark.parametrize("kind", ["probabilities", "labels", "function", "logged"])
def test_multiclass(kind):
    def graded(frame):
        return frame.assign(grade=np.array(["A", "B", "C"])[np.digitize(frame["debt"], [31, 39])])

    training = graded(loans(1500))
    if kind == "logged":
        given = {"forecast": "grade"}
    elif kind == "function":
        given = {"model": lambda frame: graded(frame)["grade"], "target": "grade"}
    else:
        model = LogisticRegression(max_iter=5000) if kind == "probabilities" else LinearSVC()
        given = {"model": model.fit(training[NUMBERS], training["grade"]), "target": "grade"}
    baseline = Baseline.fit(training, holdout=graded(loans(1500, 1)), **given)
    assert (baseline.task, baseline.importance["variable"][0]) == ("multiclass", "debt")
    assert baseline.segments["class"][[0, 4]].tolist() == ["A", "C"]
    assert baseline.compare(graded(loans(500, 2))).status == "ok"
    forecast = baseline.compare(graded(drifted(500, 2))).drift.set_index("variable").loc["(forecast)"]
    assert (forecast.status, forecast.change[:24]) == ("critical", "(forecast): class C rose")


def test_logged_forecasts_take_importance_from_a_surrogate(baseline, tmp_path):
    logged = Baseline.fit(loans(3000).assign(score=risk), forecast="score", target="bad")
    assert logged.surrogate_r2 > 0.98
    assert logged.importance["importance"][:3].tolist() == pytest.approx(
        baseline.importance["importance"][:3].tolist(), abs=0.005
    )
    logged.save(tmp_path / "saved")
    logged = Baseline.load(tmp_path / "saved")
    assert logged.compare(loans(500, 2).assign(score=risk)).status == "ok"
    assert statuses(logged.compare(loans(500, 2).assign(score=other_risk)))["(forecast)"] == "critical"
    unexplained = loans(1000).assign(score=np.random.default_rng(9).random(1000))
    assert Baseline.fit(unexplained, forecast="score").surrogate_r2 < 0.1


def test_the_event_is_found_when_the_outcomes_were_recoded_for_fitting():
    training = loans(1000)
    model = LogisticRegression(max_iter=2000).fit(training[NUMBERS], 1 - training["bad"])
    training["bad"] = training["bad"].map({0: "good", 1: "bad"})
    segments = Baseline.fit(training, model=model, target="bad", positive="bad").segments
    assert segments.query("variable == 'debt'")["effect"].is_monotonic_increasing


def test_a_score_that_is_high_for_good_outcomes_needs_positive_to_say_so():
    points = loans(2000).assign(score=lambda frame: 800 - 400 * risk(frame))
    with pytest.raises(ConfigError, match="Set `positive` to '0'"):
        Baseline.fit(points, forecast="score", target="bad")
    baseline = Baseline.fit(points, forecast="score", target="bad", positive=0)
    assert baseline.compare(points.assign(score=600)).status == "critical"
    assert 0.7 < baseline.compare(points).estimates.set_index("metric")["value"]["recall"] < 0.9


def test_text_in_a_column_that_training_left_empty_is_a_new_level():
    baseline = Baseline.fit(loans(500).assign(note=None), model=risk, target="bad")
    assert "levels that training never saw: 'a'" in baseline.compare(loans(500).assign(note="a")).summary


def test_the_model_gets_trainings_columns_order_and_dtypes(tmp_path):
    training = pd.DataFrame(
        {
            "small": np.arange(200, dtype="int8") % 5,
            "single": np.linspace(0, 1, 200, dtype="float32"),
            "nullable": pd.array([1, None] * 100, dtype="Int64"),
            "flag": [True, False] * 100,
            "size": pd.Categorical(["S", "L"] * 100, ["S", "M", "L"], ordered=True),
            "code": pd.Categorical([3, 7] * 100),
            "word": ["a", None] * 100,
            "thing": pd.Series(["a", "b"] * 100, dtype=object),
            "when": pd.date_range("2026-01-01", periods=200, freq="h", tz="Europe/Paris"),
        }
    )
    given = []

    def model(frame):
        given.append(frame)
        return frame["single"]

    Baseline.fit(training, model=model).save(tmp_path / "saved")
    baseline = Baseline.load(tmp_path / "saved", model=model)
    training[training.columns[::-1]].assign(extra=1).to_csv(tmp_path / "batch.csv", index=False)
    assert baseline.compare(tmp_path / "batch.csv").drift["shift"].max() == 0
    pd.testing.assert_frame_equal(given[-1], training)
    given.clear()
    baseline.compare(training.assign(small=0.5, nullable=1.5))
    assert given[0].dtypes[["small", "nullable"]].tolist() == [float, float]


def test_frames_arrow_tables_and_paths_agree_and_are_not_modified(baseline, tmp_path):
    batch = with_blanks(drifted(500, 2)).set_axis(range(500, 0, -1))
    untouched = batch.copy()
    batch.to_parquet(tmp_path / "batch.parquet")
    expected = baseline.compare(batch).drift
    for same in pa.Table.from_pandas(batch), tmp_path / "batch.parquet", str(tmp_path / "batch.parquet"):
        pd.testing.assert_frame_equal(baseline.compare(same).drift, expected)

    def vandal(frame):
        forecasts = risk(frame)
        frame.loc[:, "debt"] = 0.0
        return forecasts

    result = Baseline.fit(batch, model=vandal).compare(batch)
    pd.testing.assert_frame_equal(batch, untouched)
    assert result.drift["shift"].max() == 0


def test_a_saved_baseline_is_plain_data_and_gives_the_same_results(baseline, tmp_path):
    baseline.save(tmp_path / "saved")
    loaded = Baseline.load(tmp_path / "saved", model=risk)
    for name in "importance", "segments", "forecast_bins":
        pd.testing.assert_frame_equal(getattr(loaded, name), getattr(baseline, name))
    pd.testing.assert_frame_equal(loaded.compare(drifted(500)).drift, baseline.compare(drifted(500)).drift)
    readers = {
        ".json": lambda path: json.loads(path.read_bytes()),
        ".parquet": pd.read_parquet,
        ".npy": np.load,
    }
    assert all(len(readers[path.suffix](path)) for path in (tmp_path / "saved").iterdir())


def test_a_baseline_cannot_be_changed_or_overwritten(baseline, tmp_path):
    ranking = baseline.importance
    ranking["rank"] = 0
    assert baseline.importance["rank"][0] == 1
    baseline.save(tmp_path / "saved")
    with pytest.raises(StoreError, match="never overwritten"):
        baseline.save(tmp_path / "saved")


def test_a_newer_or_damaged_baseline_is_refused(baseline, tmp_path):
    baseline.save(tmp_path / "saved")
    (tmp_path / "saved/grids.parquet").write_bytes(b"PAR1")
    with pytest.raises(StoreError, match="damaged"):
        Baseline.load(tmp_path / "saved")
    (tmp_path / "saved/baseline.json").write_text('{"format": 99}')
    with pytest.raises(StoreError, match="Upgrade"):
        Baseline.load(tmp_path / "saved")


def test_a_changed_model_is_refused_and_one_saved_again_is_not(tmp_path):
    training = loans(500)
    model = LogisticRegression(max_iter=2000).fit(training[NUMBERS], training["bad"])
    Baseline.fit(training, model=model, target="bad").save(tmp_path / "saved")
    joblib.dump(model, tmp_path / "model.joblib", compress=3)
    assert Baseline.load(tmp_path / "saved", model=tmp_path / "model.joblib").compare(training).status == "ok"
    model.fit(training[NUMBERS][:400], training["bad"][:400])
    with pytest.raises(ModelError, match=r"has changed.*take a new baseline"):
        Baseline.load(tmp_path / "saved", model=model)
    with pytest.raises(ModelError, match="Pass it as `model`"):
        Baseline.load(tmp_path / "saved").compare(training)


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ({}, ConfigError, "needs `model`, or `forecast`"),
        ({"model": risk, "target": "Bad"}, ConfigError, "Did you mean 'bad'"),
        ({"model": risk, "taget": "bad"}, ConfigError, "Did you mean 'target'"),
        ({"model": 3}, ModelError, "has no predict_proba or predict"),
        ({"model": risk, "holdout": loans(3)}, DataError, "hold-out table: it has 3 rows"),
        ({"model": risk, "holdout": "nowhere.csv"}, DataError, "nowhere.csv: there is no such file"),
    ],
)
def test_wrong_arguments_name_the_mend(arguments, error, message):
    with pytest.raises(error, match=message):
        Baseline.fit(loans(200), **arguments)


def test_the_python_interface_loads_no_heavy_library():
    code = """
import sys, pandas, ssa
table = pandas.DataFrame({"x": range(200)})
ssa.Baseline.fit(table, model=lambda frame: frame["x"]).compare(table)
print({"prefect", "great_expectations", "dask", "duckdb"} & set(sys.modules))
"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_a_config_loads_without_the_numeric_libraries():
    code = "import sys, ssa.config; print({'numpy', 'pandas', 'scipy', 'sklearn'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_what_a_baseline_keeps_between_batches_has_no_say_and_can_be_pickled():
    used, batch = Baseline.fit(loans(3000), model=risk, target="bad"), loans(2000, 1)
    fresh = pickle.dumps(used)
    batches = [drifted(2000, 2), batch[batch["debt"] > 35], with_blanks(batch), batch]
    for other in batches:
        actual, expected = used.compare(other), pickle.loads(fresh).compare(other)
        pd.testing.assert_frame_equal(actual.drift, expected.drift)
        pd.testing.assert_frame_equal(actual.estimates, expected.estimates)
    assert pickle.loads(pickle.dumps(used)).compare(batch).summary == actual.summary


def test_a_value_that_filled_most_rows_may_fill_more():
    rng = np.random.default_rng(0)

    def claims(zeros):
        return pd.DataFrame({"paid": rng.exponential(size=2000) * (rng.random(2000) > zeros)})

    result = Baseline.fit(claims(0.6), model=lambda rows: rows["paid"]).compare(claims(0.9))
    assert result.drift["drifted"][0]
    assert result.findings.empty


@pytest.mark.parametrize(("daily", "status"), [(True, "ok"), (False, "critical")])
def test_a_daily_rate_is_rightly_the_same_all_day(daily, status):
    rng = np.random.default_rng(0)
    days = np.repeat(pd.date_range("2026-01-01", periods=120), 100)
    rate = np.repeat(rng.normal(5, 1, 120), 100) if daily else rng.normal(5, 1, len(days))
    training = pd.DataFrame({"at": days, "rate": rate, "size": rng.normal(size=len(days))})
    baseline = Baseline.fit(training, model=lambda rows: rows["rate"] + rows["size"], time="at")
    assert baseline.compare(training[6000:6100].assign(rate=5.1)).status == status
