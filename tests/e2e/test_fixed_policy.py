"""The user's own bins and the fixed policy, against figures worked out by hand."""

import json

import numpy as np
import pandas as pd
import pytest

from ssa import Baseline
from ssa.errors import ConfigError
from tests.loans import drifted, loans, risk, with_blanks

TRAINING, HOLDOUT, FIXED = loans(6000, 1), loans(5000, 2), {"policy": "fixed"}


def fit(training=TRAINING, **recipe):
    return Baseline.fit(training, model=risk, holdout=HOLDOUT, target="bad", **recipe)


def by_hand(before, after, edges):
    cut = (pd.cut(pd.Series(values), [-np.inf, *edges, np.inf]) for values in (before, after))
    expected, actual = (bins.value_counts(normalize=True, sort=False, dropna=False) for bins in cut)
    return ((actual - expected) * np.log(actual / expected)).sum()


def rows(result):
    return result.drift.set_index("variable")


@pytest.mark.parametrize("alerts", [{}, FIXED])
def test_psi_is_the_textbooks_with_the_users_bins(tmp_path, alerts):
    """No debt is at an edge, the first bin has under 0.1% of the rows, and every age's edge is a value."""
    edges = {"debt": [9.00005, 20.00005, 30.00005, 40.00005], "age": [30, 45]}
    training = with_blanks(TRAINING.assign(debt=TRAINING["debt"] + np.linspace(0, 1e-5, 6000)), share=0.1)
    batch = with_blanks(loans(4000, 3), share=0.2).assign(debt=lambda rows: rows["debt"] - 6)
    fit(training, bins=edges | {"(forecast)": 10}).save(tmp_path / "saved")
    result = Baseline.load(tmp_path / "saved", model=risk).compare(batch, alerts=alerts)
    assert 0 < (training["debt"] <= 9).mean() < 0.001
    expected = {name: by_hand(training[name], batch[name], edges[name]) for name in edges}
    deciles = pd.qcut(risk(HOLDOUT), 10, retbins=True)[1][1:-1]
    expected["(forecast)"] = by_hand(risk(HOLDOUT), risk(batch), deciles)
    assert rows(result)["psi"][list(expected)].to_dict() == pytest.approx(expected, rel=1e-9)
    assert result.bins.query("variable == 'age'")["range"].tolist() == [
        "30 or less",
        "31 to 45",
        "46 or more",
    ]


def test_edges_beyond_training_are_exact_and_do_not_widen_its_range():
    own, plain = fit(bins={"debt": [-50, 35, 100, 200]}), fit()
    batch = loans(1000, 3)
    batch.loc[:299, "debt"] = np.repeat([-50, -20, 90, 100, 150, 900], 50)
    result, usual = own.compare(batch), plain.compare(batch)
    counts = pd.cut(batch["debt"], [-np.inf, -50, 35, 100, 200, np.inf]).value_counts(sort=False)
    assert result.bins.query("variable == 'debt'")["rows"].tolist() == counts.tolist()
    assert rows(result)["outside_share"]["debt"] == rows(usual)["outside_share"]["debt"] >= 0.3
    assert (result.findings["message"].tolist(), own.suite) == (
        usual.findings["message"].tolist(),
        plain.suite,
    )
    assert len(own.explain(batch[:300])) > 100


@pytest.mark.parametrize(
    ("bins", "message"),
    [
        ({"debt": [30, 20]}, "bins.debt: the edges must rise, and 20 comes after 30"),
        ({"debt": [20, "high"]}, "the edge 'high' is not a number"),
        ({"debt": [float("nan")]}, "the edge nan is not a number"),
        ({"debt": []}, "give 1 to 99 finite edges"),
        ({"debt": 1}, "give 2 to 100 bins"),
        ({"debt": 0.5}, "give a whole number of bins, or a list of edges"),
        ({"debt": True}, "give a whole number of bins"),
        ({"dept": 5}, "there is no input 'dept'. Did you mean 'debt'"),
        ({"bad": 5}, "there is no input 'bad'"),
        ({"job": 3}, "job holds labels"),
        ({"age": [0.2, 0.4]}, "age runs from 20 to 69, and these edges leave all of it in one bin"),
    ],
)
def test_bad_bins_are_refused(bins, message):
    with pytest.raises(ConfigError, match=message):
        fit(bins=bins)


def test_the_status_follows_the_figures_that_are_shown():
    """The model ignores noise, and so small a batch shows PSI by chance alone."""
    baseline, seen = fit(), set()
    for seed, (size, power) in enumerate([(100, 1), (100, 1.3), (3000, 1.5), (3000, 2), (3000, 1)]):
        batch = loans(size, seed + 10).assign(noise=lambda rows, power=power: rows["noise"] ** power)
        result = baseline.compare(batch, alerts=FIXED | {"ks_warning": 1, "ks_critical": 1})
        drift = result.drift
        expected = np.select([drift["psi"] >= 0.25, drift["psi"] >= 0.1], ["critical", "warning"], "ok")
        assert drift["status"].tolist() == expected.tolist()
        assert drift["drifted"].tolist() == (expected != "ok").tolist()
        assert result.status == next(s for s in ["critical", "warning", "ok"] if s in expected)
        assert baseline.compare(batch).status == "ok"
        seen |= set(drift["rule"])
    assert seen == {"psi_critical", "psi_warning", "within_limits"}


def test_a_slice_is_held_to_the_same_limits():
    batch = loans(6000, 3)
    batch["noise"] **= np.where(batch["job"] == "sales", 2, 1)
    result = fit(slices="job").compare(batch, alerts=FIXED)
    rules = result.slices.query("variable == 'noise'").set_index("level")["rule"]
    assert (rules["sales"], rules["office"]) == ("psi_critical", "within_limits")
    assert (rows(result)["rule"]["noise"], result.status) == ("within_limits", "critical")


def test_harm_within_the_limits_is_ok_and_ks_has_limits_too():
    baseline, batch = fit(), loans(4000, 3)
    shuffled = batch.assign(debt=batch["debt"].to_numpy()[::-1], late=batch["late"].mask(batch.index < 80, 9))
    limits = {"harm_loss": 0.01, "outside": 0.01}
    assert baseline.compare(shuffled, alerts=limits).status != "ok"
    assert baseline.compare(shuffled, alerts=limits | FIXED).status == "ok"
    by_ks = FIXED | {"psi_warning": 9, "psi_critical": 9, "variables": {"debt": {"ks_critical": 0.2}}}
    assert rows(baseline.compare(drifted(2000), alerts=by_ks))["rule"]["debt"] == "ks_critical"
    assert baseline.compare(batch[:99], alerts=FIXED).status == "insufficient"


def test_a_weekend_gets_no_allowance():
    days = pd.date_range("2026-01-05", periods=42)
    training = pd.concat((drifted if d.weekday() > 4 else loans)(200, i, d) for i, d in enumerate(days))
    baseline, saturday = fit(training, time="at"), drifted(1000, 99, "2026-02-21")
    assert rows(baseline.compare(saturday))["status"]["debt"] == "ok"
    debt = rows(baseline.compare(saturday, alerts=FIXED)).loc["debt"]
    assert (debt["rule"], np.isnan(debt["unusual"])) == ("psi_critical", True)


def test_a_monitor_changes_its_policy_and_the_history_says_so(project):
    project.start(time="at", bins={"noise": [0.25, 0.5, 0.75], "(forecast)": 10})
    batch = loans(3000, 5, "2026-03-01").assign(noise=lambda rows: rows["noise"] ** 2)
    project.deliver("a.csv", batch)
    project.run()
    assert (project.statuses(), project.alerts()) == ({"2026-03-01": "ok"}, [])
    project.configure(alerts=FIXED).run()
    [(rule, psi)] = project.rows("SELECT rule, psi FROM drift WHERE variable = 'noise'")
    expected = by_hand(loans(3000, 1001)["noise"], batch["noise"], [0.25, 0.5, 0.75])
    assert (rule, psi) == ("psi_critical", pytest.approx(expected))
    assert project.alerts() == [("drift", "noise", "open")]
    assert "policy: unset -> fixed" in json.dumps(project.sql("FROM history"))
    project.deliver("b.csv", loans(3000, 6, "2026-03-02"))
    project.run()
    assert project.alerts() == [("drift", "noise", "resolved")]


def test_own_bins_do_not_hide_wild_values():
    training = pd.DataFrame(np.random.default_rng(0).random((3000, 2)), columns=["size", "noise"])
    batch = training[:1000].assign(noise=lambda rows: rows["noise"].mask(rows.index < 20, 99))
    baseline = Baseline.fit(training, model=lambda rows: rows["size"], bins={"noise": [0.25, 0.5, 100]})
    assert baseline.compare(batch).drift.set_index("variable")["rule"]["noise"] == "wild_values"
