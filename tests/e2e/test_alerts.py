"""An alert is one incident."""

from datetime import UTC, datetime

import pytest

import ssa
from ssa.pipeline.monitoring.workflow import has_work
from tests.loans import drifted, loans, with_blanks
from tests.project import Project

DAYS = {
    ".": loans,
    "D": drifted,
    "w": lambda *day: loans(*day).assign(debt=lambda frame: frame["debt"] + 3.3),
    "F": lambda *day: with_blanks(loans(*day)),
    "B": lambda *day: with_blanks(drifted(*day)),
}


def live(project, story, first=1):
    """Deliver a day for each letter: calm, Drift, a warning's drift, a Feed fault, or Both."""
    for day, letter in enumerate(story, first):
        project.deliver(f"{day}.csv", DAYS[letter](1500, day, f"2026-03-{day:02}"))
    return project.run()


def of(project, kind, variable, *columns):
    return [row[2:] for row in project.alerts("kind", "variable", *columns) if row[:2] == (kind, variable)]


@pytest.fixture
def daily(project):
    return project.start(time="at")


def test_it_opens_stays_one_row_and_resolves_by_itself(daily):
    live(daily, ".D")
    live(daily, "DD", 3)
    assert of(daily, "drift", "debt", "id", "state", "first_batch", "last_batch") == [
        (1, "open", "2026-03-02", "2026-03-04")
    ]
    live(daily, ".D", 5)
    assert of(daily, "drift", "debt", "state", "resolution") == [
        ("resolved", "Gone by 2026-03-05."),
        ("open", None),
    ]


def test_a_backfill_and_a_delivery_out_of_order_end_like_day_by_day(tmp_path):
    orderly, backfill, jumbled = (Project(tmp_path / name).start(time="at") for name in "abc")
    story = ".F.DD"
    for day, letter in enumerate(story, 1):
        live(orderly, letter, day)
    live(backfill, story)
    for day in 5, 1, 4, 3, 2:
        live(jumbled, story[day - 1], day)
    assert backfill.results() == orderly.results()
    assert jumbled.results(without=["id", "cause_id"]) == orderly.results(without=["id", "cause_id"])


def test_critical_drift_twice_running_asks_for_a_refresh_and_a_new_baseline_resolves_it(daily):
    live(daily, "D.D")
    assert of(daily, "refresh", None) == []
    live(daily, "D.", 4)
    assert of(daily, "refresh", None, "state", "first_batch") == [("open", "2026-03-04")]
    daily.ssa("baseline", "--why", "Retrained")
    daily.run("--cadence", "monthly")
    assert of(daily, "refresh", None, "state", "resolution") == [("resolved", "Baseline 2 was taken.")]
    assert daily.json("alerts") == []


def test_a_refresh_alert_resolves_after_a_calm_week(daily):
    live(daily, "DD......")
    assert of(daily, "refresh", None, "state") == [("open",)]
    live(daily, ".", 9)
    assert of(daily, "refresh", None, "state") == [("resolved",)]


def test_a_feed_fault_is_one_alert_and_never_asks_for_a_refresh(daily):
    live(daily, "FFF")
    daily.run("--cadence", "monthly")
    assert set(daily.statuses().values()) == {"critical"}
    assert daily.alerts() == [("feed", "debt", "open")]


def test_a_feed_fault_does_not_split_lasting_drift(daily):
    live(daily, "DDBD")
    assert of(daily, "drift", "debt", "state") == of(daily, "refresh", None, "state") == [("open",)]
    assert of(daily, "feed", "debt", "state") == [("resolved",)]


def test_a_critical_month_asks_for_a_refresh_once(project):
    project.start(time="at", cadence="monthly")
    live(project, "DD")
    project.deliver("april.csv", drifted(500, 40, "2026-04-01"))
    project.run()
    assert of(project, "refresh", None, "state", "first_batch", "last_batch") == [
        ("open", "2026-03", "2026-04")
    ]


def test_a_month_does_not_repeat_what_its_days_said(daily):
    live(daily, "DDD")
    before = daily.alerts()
    daily.run("--cadence", "monthly")
    assert (daily.statuses()["2026-03"], daily.alerts()) == ("critical", before)


def test_an_unfinished_month_opens_no_refresh(daily):
    today = datetime.now(UTC).date()
    daily.deliver("a.csv", drifted(500, day=str(today)))
    daily.run("--cadence", "monthly")
    assert (daily.statuses()[f"{today:%Y-%m}"], of(daily, "refresh", None)) == ("critical", [])


def test_an_acknowledgement_lasts_until_the_alert_worsens(daily):
    live(daily, "w")
    daily.ssa("alerts", "--ack", 1, "--why", "A campaign")
    live(daily, "w", 2)
    assert of(daily, "drift", "debt", "severity", "state") == [("warning", "acknowledged")]
    live(daily, "D", 3)
    assert of(daily, "drift", "debt", "severity", "state") == [("critical", "open")]


def page(project):
    return (project.folder / "ssa-data/dashboard/index.html").read_text(encoding="utf-8")


def test_an_alert_that_was_critical_and_is_now_mild_is_a_warning(daily):
    live(daily, "Dw")
    assert {(a["severity"], a["worst_severity"]) for a in daily.json("alerts")} == {("warning", "critical")}
    assert daily.rows("SELECT severity FROM latest_status") == [("warning",)]
    assert "critical" not in daily.ssa("alerts").output
    assert ("Take a look" in page(daily), "Act now" in page(daily)) == (True, False)


def test_mild_drift_never_contradicts_the_refresh_that_is_open_beside_it(daily):
    live(daily, "DDw")
    listed = daily.json("alerts")
    [refresh] = [alert for alert in listed if alert["kind"] == "refresh"]
    step = refresh["next_step"]
    assert {(a["cause_id"], a["severity"], a["message"].endswith(step)) for a in listed} == {
        (1, "critical", True)
    }
    assert of(daily, "drift", "debt", "own_severity") == [("warning",)]
    for shown in " ".join(daily.ssa("alerts").output.split()), page(daily):
        assert (shown.count(step), "needs no refresh" in shown, "debt" in shown) == (1, False, True)


def test_one_command_acts_on_the_whole_cause(daily):
    live(daily, "DDB")
    [(feed,)] = of(daily, "feed", "debt", "id")
    drift = [alert["id"] for alert in daily.json("alerts") if alert["id"] != feed]
    for option, state in ("--ack", "acknowledged"), ("--resolve", "resolved"):
        daily.ssa("alerts", option, drift[-1])
        assert dict(daily.alerts("id", "state")) == {feed: "open"} | dict.fromkeys(drift, state)
    assert len(drift) > 1
    daily.ssa("alerts", "--resolve", drift[0])  # as a script that goes through the list would


def test_a_mute_is_checked_shown_and_kept_in_the_history(daily):
    live(daily, "D")
    assert "is past" in daily.ssa("alerts", "--mute", 1, "--until", "2020-01-01", status=2).stderr
    assert "goes with --mute" in daily.ssa("alerts", "--ack", 1, "--until", "2999-01-01", status=2).stderr
    assert "only one" in daily.ssa("alerts", "--ack", 1, "--mute", 1, status=2).stderr
    with pytest.raises(ssa.ConfigError, match="must be a date"):
        ssa.Monitor(daily.config).mute(1, until="soon")
    shown = daily.ssa("alerts", "--mute", 1, "--until", "2999-01-01", "--why", "A campaign").output
    assert ("muted" in shown, "2999-01-01" in shown) == (True, True)
    live(daily, "D", 2)
    assert of(daily, "refresh", None, "state", "muted_until") == [("acknowledged", "2999-01-01")]
    assert ("Being handled" in page(daily), "muted until 2999-01-01" in page(daily)) == (True, True)
    [(action, why, detail)] = daily.rows("SELECT action, why, detail FROM history WHERE alert = 1")
    assert (action, why, "until 2999-01-01" in detail) == ("muted", "A campaign", True)

    config = ssa.Monitor(daily.config).config
    assert not has_work(config, [])  # a muted refresh starts no retraining
    daily.ssa("alerts", "--ack", 1)
    assert has_work(config, [])


def test_a_cause_can_be_muted_between_its_spells(daily):
    live(daily, "F.")
    assert "already resolved" in daily.ssa("alerts", "--mute", 1, status=2).stderr
    daily.ssa("alerts", "--mute", 1, "--until", "2999-01-01")
    live(daily, "F.", 3)
    assert daily.alerts("cause_id", "muted") == [(1, True), (1, True)]
    daily.ssa("alerts", "--resolve", 1)
    live(daily, "F", 5)
    assert daily.alerts("state", "muted")[2] == ("open", False)


def test_an_alert_resolved_by_hand_stays_so_until_new_data_shows_it(daily):
    live(daily, "F")
    daily.ssa("alerts", "--resolve", 1)
    daily.run("--cadence", "monthly")
    assert daily.alerts("id", "state", "resolved_by") == [(1, "resolved", "tester")]
    live(daily, "F", 2)
    assert daily.alerts("id", "state") == [(1, "resolved"), (2, "open")]
    assert "already resolved" in daily.ssa("alerts", "--ack", 1, status=2).stderr
    assert "no alert 9" in daily.ssa("alerts", "--ack", 9, status=2).stderr


def test_decisions_are_kept_with_who_when_and_why(daily):
    live(daily, "ww")
    daily.ssa("alerts", "--ack", 1, "--why", "A campaign")
    daily.configure(alerts={"psi_warning": 0.5, "ks_warning": 0.5, "psi_critical": 1}).run(
        "--why", "Too noisy"
    )
    assert daily.statuses() == {"2026-03-01": "warning", "2026-03-02": "ok"}
    daily.ssa("baseline", "--why", "Retrained")
    history = daily.sql("FROM history WHERE happened_at IS NOT NULL ORDER BY happened_at")
    assert [(row["who"], row["action"], row["why"]) for row in history] == [
        ("tester", "baseline", None),
        ("tester", "acknowledged", "A campaign"),
        ("tester", "thresholds", "Too noisy"),
        ("tester", "baseline", "Retrained"),
    ]
    assert "psi_warning: 0.1 -> 0.5" in history[2]["detail"]


def test_a_feed_fault_diluted_in_its_month_is_neither_drift_nor_decay(daily):
    daily.deliver("3.csv", loans(1500, 3, "2026-03-03").assign(debt=lambda frame: frame["debt"] * 1000))
    live(daily, "..")
    daily.run("--cadence", "monthly")
    daily.ssa("evaluate")
    assert daily.rows("SELECT status FROM evaluations WHERE batch = '2026-03'") == [("ok",)]
    assert daily.alerts("kind", "variable") == [("feed", "debt")]
