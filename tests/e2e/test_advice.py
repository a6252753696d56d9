import numpy as np
import pandas as pd
import pytest
from scipy import special, stats
from sklearn.linear_model import LogisticRegression

import ssa
from tests.project import ssa as command

INPUTS = ["debt", "income", "term"]


def odds(rows):
    return -2.6 + 1.1 * rows["debt"] - 0.6 * rows["income"]


def risk(rows):
    return special.expit(odds(rows))


def points(rows):
    return 500 + 29 * odds(rows)


def book(count, seed, mix=0.0, shift=0.0, long_term=0.0, bend=0.0):
    """`mix` moves the applicants, `shift` all the odds, and `long_term` those of 60-month loans."""
    rng = np.random.default_rng(seed)
    rows = pd.DataFrame(
        {
            "debt": rng.normal(mix, 1, count),
            "income": rng.normal(size=count),
            "term": rng.choice([36, 60], count),
        }
    )
    truth = odds(rows) + shift + long_term * (rows["term"] == 60) + bend * (rows["income"] ** 2 - 1)
    return rows.assign(bad=(rng.random(count) < special.expit(truth)).astype(int))


def start(folder, training=None, holdout=None, **keys):
    tables = {"training": book(6000, 0) if training is None else training}
    tables["holdout"] = book(6000, 1) if holdout is None else holdout
    monitor = ssa.Monitor(name="m", store=folder / "store", target="bad", **{"model": risk, **tables, **keys})
    monitor.baseline()
    return monitor


def deliver(monitor, *tables, first=1):
    """One for each month. Returns the advice that each leads to."""
    actions = []
    for month, table in enumerate(tables, first):
        monitor.run({f"2026-{month:02}": table})
        actions.append(monitor.evaluate().advice.action)
    return actions


def refreshes(monitor):
    return [alert for alert in monitor.list_alerts(all=True) if alert.kind == "refresh"]


def test_a_riskier_mix_under_a_calibrated_model_needs_nothing(tmp_path):
    monitor = start(tmp_path)
    assert deliver(monitor, *(book(6000, seed, mix=0.8) for seed in (2, 3, 4))) == ["keep"] * 3
    evaluated = monitor.sql("FROM evaluations WHERE cadence = 'file'")
    assert set(zip(evaluated["status"], evaluated["rule"], strict=True)) == {("warning", "harder_mix")}
    assert {alert.severity for alert in monitor.list_alerts()} == {"warning"}
    assert not [alert for alert in refreshes(monitor) if alert.state != "resolved"]
    parts = monitor.sql("FROM refresh_advice").iloc[-1]
    assert parts["mix"] > 0.3 > 0.02 > parts["calibration"] + parts["relationships"]


@pytest.mark.parametrize("model", [risk, points])
def test_tripled_odds_ask_for_a_recalibration_though_a_safer_mix_hides_them(tmp_path, model):
    monitor, tripled = start(tmp_path, model=model), {"mix": -1, "shift": np.log(3)}
    assert deliver(monitor, book(6000, 2), book(8000, 3, **tripled)) == ["keep", "recalibrate"]
    [alert] = refreshes(monitor)
    assert (alert.state, "`ssa recalibrate`" in alert.message) == ("open", True)

    large, advice = book(400_000, 4, **tripled), monitor.evaluate().advice
    losses = [
        -stats.bernoulli.logpmf(large["bad"], special.expit(odds(large) + s)).mean() for s in (0, np.log(3))
    ]
    assert advice.low < 1 - losses[1] / losses[0] < advice.high
    mapping = monitor.recalibrate()
    corrected = np.interp(model(large), mapping["forecast"], mapping["recalibrated"])
    assert corrected.mean() == pytest.approx(large["bad"].mean(), rel=0.1)
    calm, changed = monitor.sql(
        "FROM calibration_tests WHERE position = 0 AND batch LIKE 'memory%' ORDER BY batch"
    )["p_value"]
    assert calm > 0.01 > 1e-9 > changed


def test_a_changed_relationship_asks_for_retraining_names_its_segment_and_resolves(tmp_path):
    monitor = start(tmp_path, costs={"event": 1000, "action": 150}, threshold=0.15)
    changed = book(8000, 2, shift=-1, long_term=2.2)
    assert deliver(monitor, changed) == ["retrain"]
    advice = monitor.sql("FROM refresh_advice").iloc[0]
    assert advice["relationships"] > 0.05
    assert advice["worth"] > 0
    [segment] = monitor.sql("FROM weak_segments WHERE batch LIKE 'memory%'").to_dict("records")
    members = changed[changed["term"] == int(segment["segment"][-3:-1])]
    assert (segment["variable"], segment["observed"]) == (
        "term",
        pytest.approx(members["bad"].mean(), abs=0.02),
    )
    assert "is wrong where term is" in refreshes(monitor)[0].message
    assert deliver(monitor, book(8000, 3), first=2) == ["keep"]
    assert [alert.state for alert in refreshes(monitor)] == ["resolved"]


@pytest.mark.parametrize("held_out", [6000, 300])
def test_what_a_better_learner_would_gain_with_no_drift_is_no_reason_to_refresh(tmp_path, held_out):
    training, holdout, *later = (book(6000, seed, bend=0.8) for seed in range(5))
    holdout = holdout[:held_out]
    model = LogisticRegression(class_weight="balanced").fit(training[INPUTS], training["bad"])
    assert set(deliver(start(tmp_path, training, holdout, model=model), *later)) <= {"keep", "wait"}


def test_small_batches_wait_and_are_pooled_until_they_can_tell(tmp_path):
    monitor = start(tmp_path)
    actions = deliver(monitor, *(book(70, seed, shift=1.5) for seed in range(2, 10)))
    assert (actions[0], actions[-1]) == ("wait", "recalibrate")
    assert [alert.state for alert in refreshes(monitor)] == ["open"]


def test_logged_forecasts_of_a_quantity_and_of_classes_are_advised_too(tmp_path):
    def sales(seed, growth=1.0):
        rows = book(3000, seed).assign(score=lambda rows: 100 + 20 * rows["debt"])
        return rows.assign(bad=growth * rows["score"] + np.random.default_rng(seed + 50).normal(0, 5, 3000))

    monitor = start(tmp_path / "sales", sales(0), sales(1), model=None, forecast="score")
    assert deliver(monitor, sales(2), sales(3, 1.2)) == ["keep", "recalibrate"]
    monitor.recalibrate(path := tmp_path / "mapping.parquet")
    assert np.interp(300, *pd.read_parquet(path)[["forecast", "recalibrated"]].to_numpy().T) == pytest.approx(
        360, 0.02
    )
    assert monitor.challenge(path).winner == "challenger"

    def grades(seed, by="debt"):
        rows = book(3000, seed)
        return rows.assign(
            bad=np.digitize(rows[by] + np.random.default_rng(seed + 50).normal(0, 0.5, 3000), [-0.5, 0.5])
        )

    model = LogisticRegression(max_iter=1000).fit(grades(0)[INPUTS], grades(0)["bad"])
    monitor = start(tmp_path / "grades", grades(0), grades(1), model=model)
    assert deliver(monitor, grades(2), grades(3, "income")) == ["keep", "retrain"]


def daily(days, first, **conditions):
    rows = book(400 * days, first, **conditions)
    return rows.assign(at=pd.Timestamp("2026-03-01") + pd.to_timedelta(first + rows.index // 400, "D"))


def test_days_are_advised_each_week_without_a_broken_one_and_a_backfill_agrees(tmp_path):
    weeks = [daily(7, first, shift=1.2 * (first > 20)) for first in range(1, 43, 7)]
    weeks[1].loc[:399, "debt"] = np.nan
    stepwise, backfill = (
        start(tmp_path / name, time="at", model=lambda rows: risk(rows.fillna(0))) for name in "ab"
    )
    for week in weeks:
        for part in week[:1200], week[1200:]:
            stepwise.run(part)
            stepwise.evaluate()
            backfill.run(part)
    backfill.evaluate()
    sql = "SELECT batch, action, gain, records FROM refresh_advice ORDER BY batch"
    advice = stepwise.sql(sql)
    pd.testing.assert_frame_equal(advice, backfill.sql(sql))
    weekly = advice[advice["batch"].str.len() == 10]
    assert weekly["records"].tolist() == [2800, 2400, 2800, 2800, 800, 2000, 2800]
    assert weekly["action"].tolist()[2:] == ["keep", *["recalibrate"] * 4]
    assert [(a.state, a.first_batch) for a in refreshes(backfill)] == [("open", "2026-03-23")]


def test_the_order_of_records_within_days_does_not_matter(tmp_path):
    rows, sql = (
        daily(14, 1, shift=0.7),
        "SELECT batch, action, gain, low, high FROM refresh_advice ORDER BY 1",
    )
    advice = []
    for name, table in ("a", rows), ("b", rows.sort_values("debt")):
        monitor = start(tmp_path / name, time="at")
        monitor.run(table)
        monitor.evaluate()
        advice.append(monitor.sql(sql))
    pd.testing.assert_frame_equal(*advice)


@pytest.mark.parametrize("days", [2, 3, 14])
def test_one_bad_day_asks_for_no_refresh(tmp_path, days):
    calm = daily(days, 1)
    calm.loc[len(calm) - 400 :, "bad"] = book(400, 9, shift=2)["bad"].to_numpy()
    monitor = start(tmp_path, time="at")
    monitor.run(calm)
    assert monitor.evaluate().advice.action in {"keep", "wait"}


def test_one_good_week_clears_no_model(tmp_path):
    monitor = start(tmp_path, time="at")
    monitor.run(pd.concat([daily(21, 1, shift=1.2), daily(7, 22, shift=0.4)]))
    assert monitor.evaluate().advice.action != "keep"


def test_a_recalibrated_model_is_challenged_and_promoted_like_any_other(tmp_path):
    for name, seed in ("train", 0), ("holdout", 1):
        book(6000, seed).to_csv(tmp_path / f"{name}.csv", index=False)
    text = (
        "name: m\nmodel: tests.e2e.test_advice:risk\ntraining: train.csv\nholdout: holdout.csv\ntarget: bad\n"
    )
    (config := tmp_path / "m.yaml").write_text(text)
    command("baseline", config)
    assert "Too few" in command("recalibrate", config, "-o", tmp_path / "none.csv", status=2).output
    assert deliver(ssa.Monitor(config), book(8000, 2, shift=1.2)) == ["recalibrate"]
    command("recalibrate", config, "-o", mapping := tmp_path / "models" / "v2.csv")
    assert "better in log loss" in command("challenge", config, mapping).output

    book(6000, 3, shift=1.2).to_csv(tmp_path / "holdout.csv", index=False)
    config.write_text(text.replace("tests.e2e.test_advice:risk", "models/v2.csv"))
    command("baseline", config)
    monitor = ssa.Monitor(config)
    assert deliver(monitor, book(8000, 4, shift=1.2), first=2) == ["keep"]
    [test] = monitor.sql(
        "FROM calibration_tests WHERE baseline = 2 AND position = 0 AND batch = '2026-02'"
    ).to_dict("records")
    assert test["expected"] == pytest.approx(test["observed"], rel=0.08)
    assert "model in use" in command("recalibrate", config, "-o", mapping, status=2).output
    assert "not fitted to the current" in command("challenge", config, mapping, status=1).output


def test_a_change_late_in_a_period_is_not_taken_for_a_harder_mix(tmp_path):
    reversed_ = book(3000, 3).assign(debt=lambda rows: -rows["debt"])
    assert deliver(start(tmp_path), pd.concat([book(3000, 2), reversed_])) == ["retrain"]


@pytest.mark.parametrize("key", ["ref", None])
def test_subjects_that_are_scored_again_and_again_are_no_reason_to_retrain(tmp_path, key):
    subjects = book(600, 2).assign(ref=range(600))
    days = [subjects.assign(at=f"2026-03-0{day}") for day in range(2, 9)]
    monitor = start(tmp_path, time="at", id=key)
    monitor.run(pd.concat(days))
    assert monitor.evaluate().advice.action in {"keep", "wait"}


@pytest.mark.parametrize(
    ("table", "action"),
    [
        (book(3000, 2, shift=1.2).sort_values("bad"), "recalibrate"),
        (book(3000, 2).assign(bad=book(3000, 3)["bad"]), "retrain"),
        (book(600, 2).assign(bad=0), "wait"),
    ],
    ids=["sorted by outcome", "no ranking left", "no events"],
)
def test_odd_outcomes_get_the_advice_that_they_warrant(tmp_path, table, action):
    assert deliver(start(tmp_path), table) == [action]


def test_a_week_that_crosses_a_months_end_leaves_that_month_as_it_was(tmp_path):
    monitor, sql = (
        start(tmp_path, time="at"),
        "SELECT batch, gain FROM refresh_advice WHERE batch < '2026-05'",
    )
    monitor.run(daily(4, 57, shift=1.5))
    monitor.evaluate()
    april = monitor.sql(sql + " ORDER BY batch")
    monitor.run(daily(3, 61))
    monitor.evaluate()
    assert april["batch"].tolist() == ["2026-04", "2026-04-30"]
    pd.testing.assert_frame_equal(monitor.sql(sql + " ORDER BY batch"), april)


def test_outcomes_do_not_clear_drift_under_the_fixed_policy(tmp_path):
    monitor = start(tmp_path, alerts={"policy": "fixed"})
    assert deliver(monitor, book(4000, 2, mix=0.9)) == ["keep"]
    assert {alert.severity for alert in monitor.list_alerts()} == {"critical"}
