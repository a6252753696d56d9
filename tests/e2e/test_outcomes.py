"""Outcomes: the join, the metrics, money, and the refresh decision."""

from datetime import date, timedelta

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics as sk

from ssa.store import evaluations
from ssa.store.database import Store
from tests.loans import loans, risk, with_blanks


@pytest.mark.parametrize(
    ("table", "expected"),
    [
        ((9700, 150, 50, 100), (0.98, 0.4, 2 / 3)),
        ((9850, 0, 150, 0), (0.985, None, 0)),
        ((9760, 140, 40, 60), (0.982, 0.3, 0.6)),
    ],
)
def test_the_three_cases_where_accuracy_misleads(project, table, expected):
    rows = pd.DataFrame(
        {"score": np.repeat([0.1, 0.9, 0.1, 0.9], table), "bad": np.repeat([0, 0, 1, 1], table)}
    )
    rows["x"] = rows["score"]
    rows[::10].to_csv(project.folder / "train.csv", index=False)
    project.configure(model=None, holdout=None, forecast="score").ssa("baseline")
    project.deliver("a.csv", rows)
    project.run()
    project.ssa("evaluate")
    measured = project.metrics("incoming/a.csv")
    assert (
        tuple(
            measured[name]
            for name in ["true_negatives", "false_positives", "false_negatives", "true_positives"]
        )
        == table
    )
    assert (measured["accuracy"], measured["precision"], measured["recall"]) == pytest.approx(expected)
    assert measured["trivial_accuracy"] == pytest.approx(1 - (table[2] + table[3]) / 10_000)


@pytest.fixture
def dated(project):
    return project.start(time="at", id="ref", labels="outcomes/*")


def scored(project, rows=1000, day="2026-03-01", seed=5):
    book = loans(rows, seed, day).assign(ref=[f"{seed}-{n:04}" for n in range(rows)])
    project.deliver(f"{day}.csv", book.drop(columns="bad"))
    project.run()
    return book


def state(project, batch="2026-03-01"):
    return project.rows(f"SELECT status, coverage FROM evaluations WHERE batch = '{batch}'")[0]


def test_outcomes_come_early_in_parts_and_corrected(dated):
    early = loans(1000, 5).assign(ref=[f"5-{n:04}" for n in range(1000)])[["ref", "bad"]]
    dated.tell("1.csv", early[early["bad"] == 1])
    dated.ssa("evaluate")
    book = scored(dated)
    dated.ssa("evaluate")
    assert (state(dated), dated.metrics("2026-03-01")) == (("partial", book["bad"].mean()), {})

    dated.tell(
        "2.csv", pd.concat([early[early["bad"] == 0].assign(bad=1), pd.DataFrame({"ref": ["?"], "bad": [0]})])
    )
    assert dated.json("evaluate", "--fail-on", "critical", status=3)["matching"]["unmatched_examples"] == [
        "?"
    ]
    dated.tell("0-mended.csv", early[early["bad"] == 0])
    matching = dated.json("evaluate")["matching"]
    assert matching["outcomes"] == matching["matched"] == matching["repeated"] == (book["bad"] == 0).sum()
    assert state(dated) == state(dated, "2026-03") == ("ok", 1)
    assert dated.metrics("2026-03")["roc_auc"] == pytest.approx(
        sk.roc_auc_score(book["bad"], risk(book).round(12))
    )
    assert dated.alerts() == [("refresh", None, "resolved")]
    assert dated.json("evaluate")["batches"] == []
    lifts = dated.rows(
        "SELECT sum(rows), sum(rows * lift) / sum(rows), count(*) FROM calibration WHERE batch = '2026-03'"
    )
    assert lifts == [(1000, pytest.approx(1), 20)]


def test_a_bad_file_of_outcomes_is_rejected_and_loses_nothing(dated):
    book = scored(dated)
    dated.tell("1.csv", book[["ref", "bad"]])
    dated.ssa("evaluate")
    dated.tell("1.csv", book[["ref", "bad"]].assign(bad=2))
    assert "'2' is not an outcome" in dated.ssa("evaluate", status=1).stdout
    assert (state(dated), dated.alerts()) == (("ok", 1), [("schema", "bad", "open")])


def test_old_bytes_under_a_new_name_undo_no_correction_and_a_reused_name_loses_nothing(dated):
    first, second = scored(dated), scored(dated, day="2026-03-02", seed=6)
    for name, rows in (
        ("wrong.csv", first.assign(bad=1 - first["bad"])),
        ("latest.csv", first),
        ("latest.csv", second),
    ):
        dated.tell(name, rows[["ref", "bad"]])
        dated.ssa("evaluate")
    (dated.folder / "outcomes/wrong.csv").rename(dated.folder / "outcomes/old.csv")
    dated.ssa("evaluate")
    assert state(dated) == state(dated, "2026-03-02") == ("ok", 1)


def test_outcomes_stay_with_their_scoring_and_baseline(dated):
    book = scored(dated)
    dated.tell("1.csv", book[["ref", "bad"]][:500])
    dated.ssa("evaluate")
    (dated.folder / "safe.py").write_text(
        "from tests.loans import risk\ndef score(rows):\n    return 1 - risk(rows)\n"
    )
    dated.configure(model="safe:score", positive=0).ssa("baseline")
    dated.tell("2.csv", book[["ref", "bad"]][500:])
    dated.ssa("evaluate")
    scored(dated, day="2026-04-01")
    dated.ssa("evaluate")
    assert (state(dated), state(dated, "2026-04-01")) == (("ok", 1), ("pending", 0))
    assert dated.metrics("2026-03-01")["event_rate"] == pytest.approx(book["bad"].mean())


def test_what_cannot_be_known_opens_no_refresh(dated):
    book = loans(1000, 5, "2026-03-01").assign(ref=np.arange(1000) // 2, declined=False)
    dated.configure(outcomes={"horizon": 1, "only_events": True}).deliver("a.csv", book.drop(columns="bad"))
    dated.run()
    dated.ssa("evaluate")
    assert state(dated) == ("pending", 0)
    dated.configure(outcomes={}).tell("1.csv", book[["ref", "bad"]])
    assert (dated.json("evaluate")["matching"]["ambiguous"] > 100, state(dated)[0]) == (True, "partial")
    for column, status in ("refused", "pending"), ("declined", "partial"):
        dated.configure(outcomes={"acted": column}).run()
        dated.ssa("evaluate")
        assert (state(dated)[0], dated.alerts()) == (status, [])


def test_only_matured_cohorts_are_judged(dated):
    young = str(date.today() - timedelta(5))
    dated.configure(outcomes={"horizon": 30, "only_events": True})
    old, new = scored(dated), scored(dated, day=young, seed=6)
    dated.tell("1.csv", pd.concat([old, new]).query("bad == 1")[["ref", "bad"]])
    dated.ssa("evaluate")
    assert (state(dated), state(dated, young)[0]) == (("ok", 1), "pending")
    assert dated.metrics("2026-03-01")["event_rate"] == pytest.approx(old["bad"].mean())


def vintage(project, **outcomes):
    """Three-year loans, and the day on which each bad one defaults."""
    project.configure(outcomes={"horizon": 1095, "only_events": True} | outcomes)
    book = scored(project, 2000, "2011-12-01")
    events = book.query("bad == 1")[["ref", "bad"]]
    days = np.linspace(90, 1090, len(events)).round()
    return book, events.assign(on=pd.Timestamp("2011-12-01") + pd.to_timedelta(days, "D"))


@pytest.mark.parametrize("outcomes", [{"as_of": date(2012, 6, 30)}, {"time": "on"}, {}])
def test_outcomes_that_end_in_month_seven_give_no_final_rate(dated, outcomes):
    book, events = vintage(dated, **outcomes)
    mistyped = pd.DataFrame({"ref": ["?"], "bad": [1], "on": [pd.Timestamp("2212-01-01")]})
    dated.tell("1.csv", pd.concat([events[events["on"] <= "2012-06-30"], mistyped]))
    dated.ssa("evaluate")
    [(status, rule, summary)] = dated.rows("SELECT DISTINCT status, rule, summary FROM evaluations")
    assert (status, rule, dated.metrics("2011-12")) == ("pending", "outcomes_end_early", {})
    assert "up to 2014-11-30" in summary
    assert "`outcomes.as_of`" in summary
    assert "No batch has all its outcomes" in dated.ssa("challenge", "tests.loans:risk", status=2).stderr

    dated.tell("2.csv", events)
    dated.ssa("evaluate")
    settings = dated.settings["outcomes"]
    for as_of, rate in ("2014-11-29", None), ("2014-11-30", book["bad"].mean()), ("2013-01-01", None):
        report = dated.configure(outcomes=settings | {"as_of": as_of}).json("evaluate")
        assert (dated.metrics("2011-12").get("event_rate"), report["files"]) == (rate, [])


def test_a_later_outcome_shows_that_the_horizon_has_passed(dated):
    book, events = vintage(dated, time="on")
    later = scored(dated, 200, "2014-06-01", seed=6)
    dated.tell("1.csv", events)
    dated.ssa("evaluate")
    assert state(dated, "2011-12")[0] == "pending"
    dated.tell("2.csv", later[["ref"]][:1].assign(bad=1, on="2014-12-15"))
    dated.ssa("evaluate")
    assert (dated.metrics("2011-12")["event_rate"], state(dated, "2014-06")[0]) == (
        book["bad"].mean(),
        "pending",
    )


def test_as_of_makes_silence_count_only_if_some_outcome_has_found_its_record(dated):
    book, events = vintage(dated, as_of="2020-01-01")
    scored(dated, 200, "2012-02-01", seed=6)
    dated.tell("1.csv", events.assign(ref="loan " + events["ref"]))
    dated.ssa("evaluate")
    assert dated.rows("SELECT DISTINCT rule FROM evaluations") == [("no_outcomes",)]
    dated.tell("2.csv", events)
    for _ in range(2):
        dated.ssa("evaluate")
        rates = [dated.metrics(month)["event_rate"] for month in ("2011-12", "2012-02")]
        assert rates == [book["bad"].mean(), 0]
    dated.configure(outcomes={"as_of": "30/06/2012"})
    assert "outcomes.as_of: give a date as year, month and day" in dated.ssa("evaluate", status=2).stderr


@pytest.mark.parametrize(
    ("outcomes", "told", "expected"),
    [
        ({}, {"at": ["2026-01-01", "2026-02-01", "2026-03-01"], "bad": [0, 0, 1]}, [0, 0, 1]),
        ({"time": "left"}, {"left": ["2026-03-20"], "bad": [1]}, [None, None, 1]),
        ({"time": "left", "horizon": 31}, {"left": ["2026-03-20"], "bad": [1]}, [0, 0, 1]),
        ({"time": "left", "horizon": 60}, {"left": ["2026-03-20"], "bad": [1]}, [0, 1, 1]),
        ({"time": "left", "horizon": 60}, {"left": ["2026-02-10"], "bad": [1]}, [1, 1, None]),
        ({}, {"bad": [1]}, [None, None, None]),
    ],
)
def test_a_customer_who_is_scored_monthly(dated, outcomes, told, expected):
    days = ["2026-01-01", "2026-02-01", "2026-03-01"]
    refs = [f"00{number}" for number in range(10)]  # a day of fewer has no figures
    dated.configure(outcomes=outcomes | {"as_of": "2026-06-30"}).deliver(
        "all.csv", loans(30, day=days * 10).drop(columns="bad").assign(ref=np.repeat(refs, 3))
    )
    dated.run()
    dated.tell("1.csv", pd.concat(pd.DataFrame(told).assign(ref=ref) for ref in refs))
    assert dated.json("evaluate")["matching"]["ambiguous"] == 10 * (list(told) == ["bad"])
    assert [dated.metrics(day).get("event_rate") for day in days] == expected


def test_declined_loans_are_compared_with_an_equally_selected_holdout(dated):
    costs = {"event": 1000, "action": 100}
    book = loans(8000, 5, "2026-03-01").assign(ref=range(8000), declined=lambda rows: risk(rows) >= 0.3)
    dated.configure(outcomes={"acted": "declined"}, costs=costs, threshold=0.3).deliver(
        "a.csv", book.drop(columns="bad")
    )
    dated.run()
    dated.tell("1.csv", book[~book["declined"]][["ref", "bad"]])
    dated.ssa("evaluate")
    stored = {row["metric"]: row for row in dated.sql("FROM performance WHERE batch = '2026-03-01'")}
    assert state(dated) == ("ok", 1)
    assert stored["roc_auc"]["value"] < sk.roc_auc_score(book["bad"], risk(book)) - 0.05
    assert stored["roc_auc"]["baseline_value"] == pytest.approx(stored["roc_auc"]["value"], abs=0.03)
    assert (stored["roi"]["estimated"], stored["roc_auc"]["estimated"]) == (True, False)
    assert stored["roi"]["value"] == pytest.approx(10 * book[book["declined"]]["bad"].mean() - 1, rel=0.1)


def test_one_model_gains_or_loses_by_its_costs(dated):
    book = loans(3000, 5, "2026-03-01").assign(ref=range(3000), size=lambda rows: 10 * rows["age"])
    flagged, rois = book[risk(book) >= 0.5], []
    for action in 50, 500:
        dated.configure(costs={"event": "size", "action": action, "prevention": 0.5}).deliver("a.csv", book)
        dated.run()
        dated.ssa("evaluate")
        rois.append(dated.metrics("2026-03-01")["roi"])
        assert rois[-1] == pytest.approx((flagged["bad"] * flagged["size"] / 2).mean() / action - 1)
        assert dated.metrics("2026-03-01")["roi_expected"] + 1 == pytest.approx(rois[-1] + 1, rel=0.15)
    assert rois[0] > 0 > rois[1]
    dated.ssa("explain", dated.folder / "incoming/a.csv", "-o", dated.folder / "out.csv")
    worth = pd.read_csv(dated.folder / "out.csv").groupby("row")["expected_value"].first()
    assert (worth - (risk(book) * book["size"] / 2 - 500)).abs().mean() < 5


def test_a_fall_with_no_drift_opens_a_refresh_that_quiet_inputs_do_not_close(dated):
    books = [scored(dated, 300, f"2026-03-{day:02}", day) for day in range(1, 11)]
    assert dated.alerts() == []
    dated.tell("1.csv", books[0][["ref", "bad"]].assign(bad=lambda rows: 1 - rows["bad"]))
    dated.ssa("evaluate")
    [(kind, status, message)] = dated.alerts("kind", "state", "message")
    assert (kind, status) == ("refresh", "open")
    assert message.startswith("2026-03-01: Retraining would remove about")
    dated.tell("2.csv", pd.concat(books[1:])[["ref", "bad"]])
    dated.ssa("evaluate")
    assert (
        dated.rows(
            "SELECT DISTINCT status FROM evaluations WHERE batch > '2026-03-01' AND status = 'critical'"
        )
        == []
    )


def test_a_fall_that_the_feed_explains_asks_for_no_refresh(dated):
    dated.deliver("a.csv", with_blanks(loans(3000, 5, "2026-03-01")))
    dated.run()
    dated.ssa("evaluate")
    assert (state(dated)[0], dated.alerts()) == ("critical", [("feed", "debt", "open")])


def test_slices_are_measured_apart(project):
    book = loans(2000, 5)
    project.start(slices="job").deliver("a.csv", book)
    project.run()
    project.ssa("evaluate")
    query = "SELECT level, value FROM slice_performance WHERE metric = 'roc_auc' AND batch = 'incoming/a.csv'"
    expected = {job: sk.roc_auc_score(rows["bad"], risk(rows).round(12)) for job, rows in book.groupby("job")}
    assert dict(project.rows(query)) == pytest.approx(expected)


def test_a_worse_challenger_loses_and_an_equal_one_draws(dated):
    assert "Run `ssa evaluate` first" in dated.ssa("challenge", "tests.loans:risk", status=2).stderr
    book = scored(dated, 2000)
    dated.tell("1.csv", book[["ref", "bad"]])
    dated.ssa("evaluate")
    assert dated.json("challenge", "tests.loans:risk")["winner"] is None
    report = dated.json("challenge", "tests.loans:other_risk")
    [loss] = [row for row in report["metrics"] if row["metric"] == "log_loss"]
    assert (report["winner"], loss["low"] > 0) == ("champion", True)
    assert loss["difference"] == pytest.approx(
        sk.log_loss(book["bad"], risk(book) ** 2) - sk.log_loss(book["bad"], risk(book))
    )


@pytest.mark.parametrize("dated", [False, True])
def test_evaluating_as_things_come_ends_like_evaluating_afresh(project, dated):
    """Ids come back month after month, and their outcomes come late, in parts and corrected."""
    rng, settings = np.random.default_rng(int(dated)), {"time": "known", "horizon": 40} if dated else {}
    project.start(time="at", id="ref", labels="outcomes/*", outcomes=settings | {"coverage": 0.1})
    for step, day in enumerate(["2026-01-10", "2026-02-10", "2026-04-10", "2026-03-10", "2026-05-10"]):
        refs = rng.choice(500, 300, replace=False) + 1000 * (step % 3)
        project.deliver(f"{day}.csv", loans(300, step, day).drop(columns="bad").assign(ref=refs))
        project.run()
        known = pd.Timestamp(day) + pd.to_timedelta(rng.integers(0, 60, 200), "D")
        told = pd.DataFrame({"ref": refs[:200], "bad": rng.integers(0, 2, 200), "known": known})
        for rows in [told, told[:150]] if step == 1 else [told]:
            project.tell(f"{step}.csv", rows)
            project.ssa("evaluate")
    tables = ["evaluations", "performance", "calibration"]
    as_they_came = project.results(tables=tables)
    with Store.open(project.folder / "ssa-data", "loans") as store:
        evaluations.note_reviewed(store, set())
    assert project.json("evaluate")["batches"] == []
    assert project.results(tables=tables) == as_they_came
    assert len(as_they_came["evaluations"]) == 10


def test_a_day_has_fallen_only_if_it_is_worse_than_the_hold_outs_own(project):
    def day(number, month, flipped, rows=300):
        book = loans(rows, 100 * month + number, f"2026-{month:02}-{number:02}")
        return book.assign(bad=np.where(np.arange(rows) < flipped * rows, 1 - book["bad"], book["bad"]))

    holdout = pd.concat(day(number, 3, 0.5 * (number % 7 == 0)) for number in range(1, 22))
    project.start(time="at")
    holdout.to_csv(project.folder / "holdout.csv", index=False)
    project.ssa("baseline", "--why", "Dated")
    project.deliver("a.csv", holdout)
    project.deliver("b.csv", day(1, 4, 1, rows=1500))
    project.run()
    project.ssa("evaluate")
    fallen = project.rows("SELECT batch FROM evaluations WHERE status = 'critical' ORDER BY batch")
    assert fallen == [("2026-04",), ("2026-04-01",)]
