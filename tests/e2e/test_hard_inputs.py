"""Kinds of input that break drift tools, each with its right result."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

from ssa import Baseline, ConfigError
from tests.loans import drifted, loans, risk, with_blanks


@pytest.fixture(scope="module")
def baseline():
    return Baseline.fit(loans(3000), model=risk, target="bad", holdout=loans(2000, 1))


@pytest.fixture(scope="module")
def strict():
    """Over a pipeline that raises on blanks, infinities and unseen levels."""
    training = loans(2000)
    encode = make_column_transformer((OneHotEncoder(), ["job"]), remainder="passthrough")
    model = make_pipeline(encode, LogisticRegression(max_iter=2000))
    model.fit(training.drop(columns="bad"), training["bad"])
    return Baseline.fit(training, model=model, target="bad", holdout=loans(2000, 1))


def of_one_column(values):
    return Baseline.fit(pd.DataFrame({"x": values}), model=lambda frame: np.zeros(len(frame)))


def row(result, variable="x"):
    return result.drift.set_index("variable").loc[variable]


def bins(result, variable="x"):
    return result.bins[result.bins["variable"] == variable].set_index("bin")["rows"].to_dict()


def test_a_column_that_is_mostly_one_value_does_not_drift_from_itself():
    values = np.concatenate([np.zeros(700), np.arange(1, 301)])
    baseline = of_one_column(values)
    result = baseline.compare(pd.DataFrame({"x": values}))
    assert baseline.segments["share"].tolist() == pytest.approx([0.7, 0.075, 0.075, 0.075, 0.075])
    assert (result.status, row(result).ks, row(result).psi, row(result).chi2_p) == ("ok", 0, 0, 1)


def test_a_forecast_with_two_values_has_two_bins():
    baseline = Baseline.fit(loans(500), model=lambda frame: np.where(frame["late"] > 0, 0.8, 0.1))
    assert baseline.forecast_bins["upper"].tolist()[:1] == [0.1]
    assert len(baseline.forecast_bins) == 2
    assert baseline.compare(loans(500, 1)).status == "ok"


def test_nineteen_zeros_and_a_one_are_two_segments():
    assert of_one_column([0] * 19 + [1]).segments["share"].tolist() == [0.95, 0.05]


@pytest.mark.parametrize(
    ("extreme", "segment"), [(np.inf, "Very High"), (1e9, "Very High"), (-np.inf, "Very Low")]
)
def test_an_extreme_value_is_counted_in_an_open_outer_bin(extreme, segment):
    values = np.linspace(45, 55, 500)
    result = of_one_column(values).compare(pd.DataFrame({"x": [*values, extreme]}))
    assert bins(result)[segment] == 101
    assert (result.status, result.findings["kind"].tolist()) == ("ok", ["range"])


def test_an_infinite_value_in_training_survives_saving(tmp_path):
    values = [*np.linspace(45, 55, 499), np.inf]
    of_one_column(values).save(tmp_path / "saved")
    baseline = Baseline.load(tmp_path / "saved", model=lambda frame: np.zeros(len(frame)))
    assert set(bins(baseline.compare(pd.DataFrame({"x": values}))).values()) == {100}


def test_an_infinite_value_that_the_model_refuses_costs_only_its_row(strict):
    batch = loans(500, 2)
    batch.loc[7, "debt"] = np.inf
    result = strict.compare(batch)
    assert (result.status, bins(result, "(forecast)")["Missing"]) == ("ok", 1)


def test_one_category_on_both_sides_has_p_of_one():
    result = of_one_column(["a"] * 300).compare(pd.DataFrame({"x": ["a"] * 200}))
    assert (row(result).chi2, row(result).chi2_p, row(result).psi) == (0, 1, 0)


@pytest.mark.parametrize("which", ["baseline", "strict"])
def test_an_unseen_category_is_named_and_scoring_goes_on(which, request):
    batch = loans(500, 2)
    batch.loc[:49, "job"] = "pilot"
    result = request.getfixturevalue(which).compare(batch)
    assert "'pilot'" in result.summary
    assert np.isfinite(row(result, "job")[["chi2", "chi2_p", "psi"]].astype(float)).all()
    assert bins(result, "job")["Unseen"] == 50
    assert bins(result, "(forecast)").get("Missing", 0) == (50 if which == "strict" else 0)


def test_equal_proportions_at_different_sizes_have_p_of_one():
    result = of_one_column(["a"] * 900 + ["b"] * 300).compare(pd.DataFrame({"x": ["a"] * 90 + ["b"] * 30}))
    assert row(result).chi2_p == pytest.approx(1)


def test_a_small_baseline_and_large_batches_keep_the_false_positive_rate():
    rng = np.random.default_rng(0)

    def table(rows):
        return pd.DataFrame(rng.normal(size=(rows, 50))).add_prefix("x")

    drift = pd.concat(
        Baseline.fit(table(200), model=lambda frame: frame["x0"]).compare(table(10_000)).drift[:50]
        for _ in range(12)
    )
    assert 0.025 < (drift["ks_p"] < 0.05).mean() < 0.075
    assert 0.025 < (drift["chi2_p"] < 0.05).mean() < 0.075
    assert (drift["status"] != "ok").mean() < 0.01


@pytest.mark.parametrize("which", ["baseline", "strict"])
def test_an_empty_input_is_flagged_and_the_others_are_still_tested(which, request):
    result = request.getfixturevalue(which).compare(drifted(500, 2).assign(noise=None))
    assert row(result, "noise").status == (
        "critical" if which == "strict" else "warning"
    )  # none can be scored
    assert "noise: every row is blank" in result.findings["message"].tolist()
    assert row(result, "debt").status == "critical"


@pytest.mark.parametrize("which", ["baseline", "strict"])
def test_blanks_that_rise_in_a_watched_input_alert(which, request):
    result = request.getfixturevalue(which).compare(with_blanks(loans(500, 2)))
    assert (result.status, row(result, "debt").change) == ("critical", "debt: Missing rose from 0% to 60%")
    assert "Mend the feed" in result.summary


def test_blanks_in_unused_columns_drop_no_rows(strict):
    result = strict.compare(loans(500, 2).assign(comment=None, bad=None))
    assert (result.status, result.rows, sum(bins(result, "(forecast)").values())) == ("ok", 500, 500)
    assert row(result, "(forecast)").missing_share == 0


def test_words_and_numbers_in_one_column_are_labels(tmp_path):
    training = pd.DataFrame({"x": ["low", 1, 2.5, "high"] * 100})
    baseline = Baseline.fit(training, model=lambda frame: frame["x"].map({"low": 0, 1: 1, 2.5: 2, "high": 3}))
    training.to_csv(tmp_path / "batch.csv", index=False)
    for batch in training, tmp_path / "batch.csv":
        result = baseline.compare(batch)
        assert (result.status, bins(result)) == ("ok", {"1": 100, "2.5": 100, "high": 100, "low": 100})


def test_hundreds_of_postcodes_are_pooled_at_a_flat_cost():
    rng = np.random.default_rng(0)

    def postcodes(levels, rows):
        return pd.DataFrame({"x": [f"P{n:03}" for n in rng.integers(0, levels, rows)]})

    costs = {}
    for levels in 5, 400:
        scored = []
        model = lambda frame, scored=scored: scored.append(len(frame)) or np.zeros(len(frame))  # noqa: E731
        baseline, batch = Baseline.fit(postcodes(levels, 2000), model=model), postcodes(levels, 50_000)
        tracemalloc.start()
        result = baseline.compare(batch)
        costs[levels] = np.array([sum(scored), tracemalloc.get_traced_memory()[1]])
        tracemalloc.stop()
        assert (result.status, len(baseline.segments)) == ("ok", 5)
    assert (costs[400] < 1.5 * costs[5]).all()
    assert baseline.segments["segment"].str.startswith("Rare values").all()
    assert baseline.compare(postcodes(40, 1000)).status == "warning"


def test_one_override_leaves_every_other_threshold(baseline):
    alerts = {"ks_warning": 0.2, "variables": {"debt": {"harm_auc": 0.5, "harm_loss": 9}}}
    drift = baseline.compare(with_blanks(loans(1000, 2)), alerts=alerts).drift.set_index("variable")
    limits = drift[["alpha", "psi_warning", "ks_warning", "harm_auc", "harm_loss"]]
    assert limits.loc["debt"].tolist() == [0.01, 0.1, 0.2, 0.5, 9]
    assert limits.drop("debt").drop_duplicates().to_numpy().tolist() == [[0.01, 0.1, 0.2, 0.01, 0.05]]
    assert drift["status"][["debt", "(forecast)"]].tolist() == ["warning", "critical"]


@pytest.mark.parametrize("time", [None, "at"])
def test_the_same_file_twice_gives_one_set_of_rows_and_one_alert(project, time):
    batch = with_blanks(loans(500, day="2026-03-01"))
    project.start(time=time).deliver("first.csv", batch)
    project.run()
    once = project.results()
    project.deliver("first.csv", batch)
    project.deliver("again.csv", batch)
    report = project.run()
    assert (report["batches"], report["files"][0]["message"]) == ([], "repeats incoming/first.csv")
    assert project.results() == once
    assert project.alerts() == [("feed", "debt", "open")]


@pytest.mark.parametrize("rows", [0, 1])
def test_a_batch_of_one_row_or_none_is_insufficient(baseline, project, rows):
    result = baseline.compare(loans(rows))
    assert (result.status, set(result.drift["status"])) == ("insufficient", {"insufficient"})
    project.start(time="at").deliver("few.csv", loans(rows, day="2026-03-01"))
    assert [batch["status"] for batch in project.run()["batches"]] == ["insufficient"]


def test_a_pipeline_with_a_text_column_has_its_source_columns_ranked(strict):
    ranked = strict.importance.set_index("variable")["importance"]
    assert (list(ranked.index[:2]), set(ranked.index[2:])) == (["debt", "late"], {"age", "job", "noise"})
    assert ranked["job"] > 0


def test_small_counts_have_importance_and_stay_integers():
    rng = np.random.default_rng(0)
    training = pd.DataFrame({"count": rng.integers(0, 5, 500), "other": rng.random(500)})
    forest = RandomForestClassifier(20, random_state=0).fit(training, training["count"] > 2)
    given = set()

    def model(frame):
        given.add(str(frame["count"].dtype))
        return forest.predict_proba(frame)

    baseline = Baseline.fit(training, model=model)
    baseline.compare(training)
    assert baseline.importance.iloc[0].variable == "count"
    assert baseline.importance.iloc[0].importance > 0.3
    assert given == {"int64"}


def test_outcomes_bad_and_good_need_the_positive_one_named():
    training = (
        loans(500).drop(columns="job").assign(bad=lambda frame: frame["bad"].map({0: "good", 1: "bad"}))
    )
    model = LogisticRegression(max_iter=2000).fit(training.drop(columns="bad"), training["bad"])
    with pytest.raises(ConfigError, match=r"'bad' and 'good'\. Set `positive`"):
        Baseline.fit(training, model=model, target="bad")
    segments = Baseline.fit(training, model=model, target="bad", positive="bad").segments
    assert segments.set_index(["variable", "segment"])["effect"]["debt", "Very High"] > 0


def test_codes_with_leading_zeros_stay_apart_and_na_stays_a_country(tmp_path):
    path = tmp_path / "table.csv"
    path.write_text("code,country\n" + "007,NA\n7,DE\n7,\n" * 100)
    result = Baseline.fit(path, model=lambda frame: frame["code"] == "007").compare(path)
    assert bins(result, "code") == {"007": 100, "7": 200}
    assert bins(result, "country") == {"DE": 100, "NA": 100, "Missing": 100}
