"""Which drift matters: harm, its cause, and drift that single variables do not show."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn import metrics as sk
from sklearn.ensemble import RandomForestClassifier

from ssa import Baseline, ConfigError

INPUTS = ["income", "debt", "age", "tenure", "noise", "plan", "x", "y"]


def customers(rows, seed):
    """Income, debt, age and tenure go together. The rest are independent."""
    rng = np.random.default_rng(seed)
    wealth = rng.normal(size=rows)
    table = pd.DataFrame(
        {
            "income": np.exp(3 + 0.4 * wealth + rng.normal(0, 0.15, rows)),
            "debt": 20 + 4 * wealth + rng.normal(0, 3, rows),
            "age": (45 + 8 * wealth + rng.normal(0, 6, rows)).round(),
            "tenure": rng.poisson(np.exp(1 + 0.4 * wealth)),
            "noise": rng.random(rows),
            "plan": rng.choice(["basic", "plus", "max"], rows),
            "x": rng.normal(size=rows),
            "y": rng.choice([5, 10, 15, 20], rows),
            "region": rng.choice(["north", "south", "islands"], rows, p=[0.5, 0.47, 0.03]),
        }
    )
    odds = log_odds(table)
    return table.assign(
        churn=(rng.random(rows) < expit(odds)).astype(int),
        spend=odds + rng.normal(0, 0.5 + table["age"] / 50),
        tier=np.digitize(odds + rng.logistic(size=rows), [-1, 1]),
    )


def log_odds(table):
    income = np.log(table["income"].fillna(20).clip(lower=1))
    return 3 * (income - 3) + 0.9 * table["x"] + 0.6 * (table["plan"] == "max") + 0.01 * (table["age"] - 45)


def churn(table):
    return expit(log_odds(table))


def tier(table):
    return np.diff(expit(np.array([-np.inf, -1, 1, np.inf]) - log_odds(table).to_numpy()[:, None]))


TRAINING, HOLDOUT, UNSEEN = customers(8000, 0), customers(6000, 1), customers(40_000, 2)
DAMAGE = {
    "blanks": lambda t: t.assign(income=t["income"].mask(t["noise"] < 0.4)),
    "default": lambda t: t.assign(income=t["income"].mask(t["noise"] < 0.3, 0)),
    "unit": lambda t: t.assign(income=t["income"] * 10),
    "offset": lambda t: t.assign(income=t["income"] + 10),
    "cap": lambda t: t.assign(income=t["income"].clip(upper=20)),
    "join": lambda t: t.assign(income=np.roll(t["income"], 1)),
    "half a join": lambda t: t.assign(income=t["income"].mask(t["noise"] < 0.5, np.roll(t["income"], 1))),
}


def fit(model=churn, target="churn", holdout=HOLDOUT, **options):
    return Baseline.fit(TRAINING, model=model, target=target, holdout=holdout, inputs=INPUTS, **options)


@pytest.fixture(scope="module")
def baseline():
    return fit()


def row(result, variable):
    return result.drift.set_index("variable").loc[variable]


def auc(table):
    return sk.roc_auc_score(table["churn"], churn(table))


@pytest.mark.parametrize("kind", DAMAGE)
def test_harm_is_near_what_the_outcomes_show(baseline, kind):
    broken = DAMAGE[kind](UNSEEN)
    result = baseline.compare(broken[:3000])
    income = row(result, "income")
    assert (result.status, income.status, income.harm_metric) == ("critical", "critical", "roc_auc")
    assert income.harm == pytest.approx(auc(UNSEEN) - auc(broken), rel=0.2, abs=0.005)
    losses = [sk.log_loss(table["churn"], churn(table).clip(1e-4, 1 - 1e-4)) for table in (UNSEEN, broken)]
    assert income.loss_rise == pytest.approx(losses[1] / losses[0] - 1, rel=0.25)
    assert result.drift.query("status != 'ok'")["variable"].tolist() in (["income"], ["income", "(forecast)"])
    assert set(result.estimates["doubt"]) == {"income looks broken"}


def test_a_report_says_what_changed_the_cost_and_the_next_step(baseline):
    summary = baseline.compare(DAMAGE["blanks"](UNSEEN[:3000])).summary
    assert summary.startswith("income: Missing rose from 0% to 41%.")
    assert "This costs about 0.0" in summary
    assert summary.endswith("Mend the feed; this is no reason to refresh the model.")
    assert "as after a bad join" in baseline.compare(DAMAGE["join"](UNSEEN[:300])).summary


def test_an_unwatched_input_alerts_by_its_harm(baseline):
    assert "plan" not in baseline.importance.query("watched")["variable"].tolist()
    plan = row(
        baseline.compare(UNSEEN[:3000].assign(age=lambda t: t["age"].mask(t["noise"] < 0.04, 999))), "age"
    )
    assert (plan.status, plan.watched, plan.drifted) == ("critical", False, False)
    harmless = row(baseline.compare(UNSEEN[:3000].assign(debt=lambda t: np.roll(t["debt"], 1))), "debt")
    assert (harmless.status, harmless.harm) == ("ok", 0)


@pytest.mark.parametrize("tilt", [-0.7, 0.7])
def test_a_changed_population_is_drift_that_does_little_harm(baseline, tilt):
    batch = UNSEEN.sample(
        3000, weights=np.exp(tilt * (UNSEEN["age"] - 45) / 10), replace=True, random_state=0
    )
    result = baseline.compare(batch, alerts={"harm_auc": 0.02})
    assert (result.status, row(result, "income").cause, row(result, "income").drifted) == (
        "warning",
        "population",
        True,
    )
    assert result.estimates["reliable"].all()
    assert "needs no refresh" in result.summary


def test_a_population_that_the_model_cannot_rank_but_gets_right_is_a_warning(baseline):
    batch = UNSEEN[(UNSEEN["debt"] - 20).abs().lt(1) & (UNSEEN["income"] - 20).abs().lt(4)]
    result = baseline.compare(batch)
    assert (result.status, row(result, "income").cause) == ("warning", "population")
    assert row(result, "(forecast)").harm == pytest.approx(auc(UNSEEN) - auc(batch), abs=0.025)


def test_a_population_beyond_training_has_unknown_harm():
    young = TRAINING[TRAINING["age"] < 55]
    baseline = Baseline.fit(
        young, model=churn, target="churn", inputs=INPUTS, holdout=HOLDOUT.query("age < 55")
    )
    age = row(baseline.compare(UNSEEN[UNSEEN["age"] > 45][:3000]), "age")
    assert (age.status, age.cause, np.isnan(age.harm)) == ("warning", "population", True)


def test_a_population_beyond_training_is_critical_in_an_input_that_the_model_depends_on():
    training, holdout = (table.query("income < 27") for table in (TRAINING, HOLDOUT))
    baseline = Baseline.fit(training, model=churn, target="churn", inputs=INPUTS, holdout=holdout)
    result = baseline.compare(UNSEEN.query("18 < income < 35")[:3000])
    assert (result.status, row(result, "income").rule) == ("critical", "uncovered_population")
    assert result.summary.endswith("If this lasts, refresh the model.")


@pytest.mark.parametrize(
    ("setup", "metric"),
    [
        ({"model": tier, "target": "tier"}, "log_loss"),
        ({"model": log_odds, "target": "spend"}, "mae"),
        ({"model": log_odds, "target": None}, "forecast_change"),
        ({"target": None}, "roc_auc"),
        ({"holdout": None}, "roc_auc"),
    ],
)
def test_harm_in_each_kind_of_model_with_or_without_outcomes(setup, metric):
    baseline, batch = fit(**setup), UNSEEN[:2000]
    income = row(baseline.compare(DAMAGE["join"](batch)), "income")
    assert (income.status, income.harm_metric) == ("critical", metric)
    assert baseline.compare(batch.assign(age=batch["age"] + 3)).status == "ok"


def test_harm_through_the_surrogate():
    def logged(table):
        return table.assign(score=churn)

    baseline = Baseline.fit(
        logged(TRAINING), forecast="score", target="churn", inputs=INPUTS, holdout=logged(HOLDOUT)
    )
    broken = DAMAGE["join"](UNSEEN)
    assert row(baseline.compare(logged(broken[:3000])), "income").harm == pytest.approx(
        auc(UNSEEN) - auc(broken), rel=0.2
    )


def test_a_forest_with_no_holdout_tells_harmless_from_harmful():
    numbers = ["income", "debt", "age", "noise", "x"]
    forest = RandomForestClassifier(40, random_state=0).fit(TRAINING[numbers], TRAINING["churn"])
    baseline, batch = Baseline.fit(TRAINING, model=forest, target="churn"), UNSEEN[:3000]
    assert baseline.compare(batch).status == "ok"
    assert baseline.compare(batch.assign(noise=batch["noise"] ** 2)).status == "ok"
    assert baseline.compare(DAMAGE["join"](batch)).status == "critical"


def test_one_peak_becomes_two_while_the_margins_hold(baseline):
    batch = UNSEEN[:4000].copy()
    # The rows where y is 15 trade their x for the most extreme ones.
    order = np.argsort(batch["y"] == 15, kind="stable")
    batch.loc[order, "x"] = batch["x"].iloc[np.argsort(batch["x"].abs())].to_numpy()
    result = baseline.compare(batch)
    assert row(result, "x").ks == row(baseline.compare(UNSEEN[:4000]), "x").ks
    [finding] = result.findings.query("kind == 'within_segment'").itertuples()
    assert (result.status, finding.message[:27]) == ("warning", "x: where y is High (15), Ve")


def test_thin_pockets_are_named():
    def pocket(table):
        return (table["plan"] == "max") & (table["y"] == 20)

    training, holdout = TRAINING[~pocket(TRAINING)], HOLDOUT[~pocket(HOLDOUT)]
    result = Baseline.fit(training, model=churn, target="churn", inputs=INPUTS, holdout=holdout).compare(
        UNSEEN[:3000]
    )
    [finding] = result.findings.query("kind == 'thin_pockets'").itertuples()
    assert "8% where plan is max and y is Very High (20)" in finding.message
    assert (result.status, finding.share) == (
        "warning",
        pytest.approx(pocket(UNSEEN[:3000]).mean(), abs=0.015),
    )


def in_islands(table):
    return table.assign(income=table["income"].mask(table["region"] == "islands", table["income"] * 1.8))


def test_a_fault_in_one_small_slice_is_found_and_named(baseline, tmp_path):
    fit(slices="region").save(tmp_path / "saved")
    sliced = Baseline.load(tmp_path / "saved", model=churn)
    assert baseline.compare(in_islands(UNSEEN[:8000])).status == sliced.compare(UNSEEN[:8000]).status == "ok"
    result = sliced.compare(in_islands(UNSEEN[:8000]))
    assert (result.status, result.summary[:37]) == ("critical", "Only where region is islands, income:")
    assert set(result.slices.query("status != 'ok'")["level"]) == {"islands"}
    with pytest.raises(ConfigError, match="income has 0 levels"):
        fit(slices="income")


def test_a_slices_fault_is_one_stored_alert(project):
    project.configure(
        model="tests.e2e.test_harm:churn", target="churn", inputs=INPUTS, slices="region", time="at"
    )
    TRAINING.to_csv(project.folder / "train.csv", index=False)
    HOLDOUT.to_csv(project.folder / "holdout.csv", index=False)
    project.ssa("baseline")
    for part in range(2):
        project.deliver(f"{part}.csv", in_islands(UNSEEN[part:8000:2]).assign(at="2026-03-01"))
    project.run()
    alerts = project.alerts("variable", "slice", "cause_id")
    assert alerts[0] == ("income", "region = islands", 1)
    assert {cause for *_, cause in alerts} == {1}
    assert project.rows("SELECT sum(rows) FROM slice_drift WHERE variable = 'income'") == [(8000,)]
    assert project.rows("SELECT count(*) FROM estimates WHERE low < value AND value < high") == [(6,)]


@pytest.mark.parametrize("rows", [2000, 30_000])
def test_estimates_follow_a_population_through_a_miscalibrated_model(rows):
    def overconfident(table):
        return expit(2 * log_odds(table) + 1)

    batch = UNSEEN.sample(rows, weights=np.exp(-(UNSEEN["age"] - 45) / 10), replace=True, random_state=0)
    estimates = fit(model=overconfident, threshold=0.7).compare(batch).estimates.set_index("metric")
    # The truth without the luck of these rows' outcomes: each counts as an event by its true chance.
    chances, forecasts = churn(batch), np.tile(overconfident(batch), 2)
    events, weights = np.repeat([1, 0], rows), np.append(chances, 1 - chances)
    truths = {"roc_auc": sk.roc_auc_score(events, forecasts, sample_weight=weights)}
    truths |= {
        n: getattr(sk, f"{n}_score")(events, forecasts >= 0.7, sample_weight=weights)
        for n in ["f1", "recall"]
    }
    for name, truth in truths.items():
        assert estimates["low"][name] < truth < estimates["high"][name] < estimates["low"][name] + 0.1
    assert estimates["baseline_value"]["roc_auc"] == pytest.approx(auc(HOLDOUT))


def test_estimates_for_regression_and_many_classes():
    batch = UNSEEN[UNSEEN["age"] > 50][:4000]
    mae = fit(model=log_odds, target="spend").compare(batch).estimates.set_index("metric").loc["mae"]
    assert mae.baseline_value < mae.low < (batch["spend"] - log_odds(batch)).abs().mean() < mae.high
    [accuracy] = fit(model=tier, target="tier").compare(batch).estimates.itertuples()
    assert (
        accuracy.low < (tier(batch).argmax(1) == batch["tier"]).mean() < accuracy.high < accuracy.low + 0.06
    )
    assert not fit(holdout=None).compare(batch).estimates["reliable"].any()
