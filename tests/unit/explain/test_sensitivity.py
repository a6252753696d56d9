"""Sensitivity against answers worked out by hand."""

import numpy as np
import pandas as pd
import pytest

from ssa import Baseline
from tests.loans import loans, risk

# Every combination of 10, 20 ... 50, so each value is a segment with a fifth of the rows.
GRID = pd.MultiIndex.from_product([np.arange(10.0, 60, 10)] * 4, names=list("abcd")).to_frame(index=False)


def fit(model, **options):
    return Baseline.fit(GRID, model=model, **options)


def by_variable(baseline, column="importance"):
    return baseline.importance.set_index("variable")[column].to_dict()


def effects(baseline, variable):
    return baseline.segments.query("variable == @variable")["effect"].tolist()


def test_a_linear_model_and_an_ignored_input():
    baseline = fit(lambda x: 3 * x["a"] - 2 * x["b"] + 0.1 * x["c"])
    assert by_variable(baseline) == pytest.approx({"a": 36, "b": 24, "c": 1.2, "d": 0})
    assert by_variable(baseline)["d"] == by_variable(baseline, "nudge_mean_abs")["d"] == 0
    assert effects(baseline, "b") == pytest.approx([40, 20, 0, -20, -40])
    assert baseline.interactions["strength"].tolist() == [0]
    b = baseline.importance.set_index("variable").loc["b"]
    assert (b.nudge_mean_abs, b.nudge_mean_positive, b.nudge_mean_negative) == pytest.approx((3, 0, -3))
    assert b.nudge_std == pytest.approx(0.1 * GRID["b"].std())
    assert baseline.segments.query("variable == 'a'")["nudge_mean_positive"].tolist() == pytest.approx(
        [1.5, 3, 4.5, 6, 7.5]
    )


def test_a_step_that_the_nudge_never_crosses():
    baseline = fit(lambda x: 10.0 * (x["a"] > 35))
    assert effects(baseline, "a") == pytest.approx([-4, -4, -4, 6, 6])
    assert (by_variable(baseline)["a"], by_variable(baseline, "nudge_mean_abs")["a"]) == pytest.approx(
        (4.8, 0)
    )
    assert baseline.clusters[["share", "forecast"]].to_numpy() == pytest.approx(
        np.array([[0.4, 10], [0.6, 0]])
    )
    assert baseline.clusters["description"][0] == "a is Very High (50) for 50%; a is High (40) for 50%"


def test_a_pure_interaction_is_seen_locally_and_not_in_the_table():
    baseline = fit(lambda x: (x["a"] - 30) * (x["b"] - 30))
    assert by_variable(baseline) == pytest.approx({"a": 144, "b": 144, "c": 0, "d": 0})
    assert effects(baseline, "a") == pytest.approx([0] * 5)
    [pair] = baseline.interactions.itertuples()
    assert ({pair.variable, pair.other}, pair.strength, abs(pair.effect)) == (
        {"a", "b"},
        pytest.approx(144),
        pytest.approx(400),
    )
    record = pd.DataFrame({"a": [50], "b": [40], "c": [10], "d": [10]})
    assert baseline.explain(record)["effect"].tolist() == pytest.approx([200, 200])
    assert baseline.explain(record, method="table").empty


def test_the_planted_pair_leads_the_interactions():
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(1000, 16))).add_prefix("x")
    baseline = Baseline.fit(
        table, model=lambda x: 3 * x["x0"] + 2 * x["x1"] + x["x2"] + x["x3"] + x["x1"] * x["x3"]
    )
    first, *others = baseline.interactions.itertuples()
    assert {first.variable, first.other} == {"x1", "x3"}
    assert [pair.strength for pair in others] == [0] * 5


@pytest.mark.parametrize("step", [0.05, -0.2])
def test_the_nudge_equals_a_direct_computation(step):
    training = loans(600)
    settings = {"ranking": "nudge", "step": step}
    baseline = Baseline.fit(training, model=risk, target="bad", sensitivity=settings)
    wide = baseline.nudges(training).pivot(index="row", columns="variable", values="nudge")
    for name in "debt", "late", "age", "noise":
        direct = risk(training.assign(**{name: training[name] * (1 + step)})) - risk(training)
        np.testing.assert_allclose(wide[name], direct, atol=1e-11)
        assert by_variable(baseline)[name] == pytest.approx(direct.abs().mean())
    assert (wide["job"] == 0).all()


def test_the_published_recipe():
    def model(x):
        return 10.0 * (x["a"] > 35) + 0.01 * x["b"]

    usual = fit(model, holdout=GRID[:100])
    published = fit(model, holdout=GRID[:100], sensitivity={"ranking": "nudge", "forecast_bins": "training"})
    assert (usual.importance["variable"][0], published.importance["variable"][0]) == ("a", "b")
    assert (len(usual.forecast_bins), len(published.forecast_bins)) == (4, 10)


def test_two_rankings_are_compared():
    earlier = Baseline.fit(GRID[["a", "b", "c"]], model=lambda x: 3 * x["a"] + 2 * x["b"] + x["c"])
    later = Baseline.fit(GRID[["a", "b", "d"]], model=lambda x: x["a"] + 3 * x["b"] + 2 * x["d"])
    moved = later.compare_ranking(earlier)
    assert moved["variable"].tolist() == ["b", "d", "a", "c"]
    assert moved["moved"].tolist() == [1, pd.NA, -2, pd.NA]
    assert moved[["watched", "watched_before"]].to_numpy().nonzero()[0].tolist() == [0, 2]


def test_a_refused_nudge_leaves_the_others_and_integers_stay_whole_beside_them():
    rng = np.random.default_rng(0)
    training = pd.DataFrame(
        {"share": rng.random(500), "size": rng.random(500), "code": rng.choice([20, 40], 500)}
    )

    def model(frame):
        if (frame["share"] > 1).any():
            raise ValueError("a share cannot pass 1")
        return frame["share"] + 10 * frame["size"] + (frame["code"].astype(str) == "20")

    nudges = by_variable(Baseline.fit(training, model=model), "nudge_mean_abs")
    assert np.isnan(nudges["share"])
    assert nudges["size"] == pytest.approx(0.5 * training["size"].mean())
