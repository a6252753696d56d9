import random
from dataclasses import replace
from datetime import timedelta

import pytest

from ssa.alerting.alert import by_cause
from ssa.alerting.details import Ending
from ssa.alerting.signals import Cause
from tests.unit.alerting.table import Alerts
from tests.unit.alerting.timelines import QUIET, april, days, month


@pytest.fixture
def alerts():
    return Alerts()


GONE, WITHDRAWN = "Gone by 2026-03-02.", "The data no longer shows it."


@pytest.mark.parametrize(
    ("events", "expected"),
    [
        ("w", [("open", "warning", None)]),
        ("w wc", [("open", "critical", None)]),
        ("c cw", [("open", "warning", None)]),
        ("w w.", [("resolved", "warning", GONE)]),
        ("w.", [("resolved", "warning", GONE)]),
        ("w .", [("resolved", "warning", WITHDRAWN)]),
        ("w w. w.w", [("resolved", "warning", GONE), ("open", "warning", None)]),
        # Late or corrected data
        ("w. ww", [("open", "warning", None)]),
        ("w . w", [("open", "warning", None)]),
        ("c w", [("open", "warning", None)]),
        ("www w.w", [("open", "warning", None), ("resolved", "warning", GONE)]),
        ("w.w www", [("resolved", "warning", GONE), ("open", "warning", None)]),
        # Acknowledged
        ("w acknowledge ww", [("acknowledged", "warning", None)]),
        ("c acknowledge cw cwc", [("acknowledged", "critical", None)]),
        ("w acknowledge wc", [("open", "critical", None)]),
        ("w acknowledge w.", [("resolved", "warning", GONE)]),
        ("w acknowledge w. ww", [("acknowledged", "warning", None)]),
        (".w acknowledge ww", [("acknowledged", "warning", None)]),
        # Resolved by hand
        ("w resolve w w.", [("resolved", "warning", "Known.")]),
        ("w resolve ww", [("resolved", "warning", "Known."), ("open", "warning", None)]),
        ("w resolve c", [("resolved", "warning", "Known."), ("open", "critical", None)]),
    ],
)
def test_transitions(alerts, events, expected):
    """An event is a person's action, or the whole timeline as a run finds it."""
    for event in events.split():
        getattr(alerts, event)() if hasattr(alerts, event) else alerts.see(days(event))
    assert alerts.show("state", "severity", "resolution") == expected
    assert all((a.resolved_at is None) == (a.state != "resolved") for a in alerts.rows.values())


def test_an_alert_keeps_its_opening_time_and_tells_its_latest_batch(alerts):
    alerts.see(days(".w"))
    opened = alerts.now
    assert alerts.see(days(".w-w")) == [1]
    assert alerts.show("opened_at", "first_batch", "last_batch", "message", "points", "next_step") == [
        (opened, "2026-03-02", "2026-03-04", "Seen in 2026-03-04. Watch.", ["Seen in 2026-03-04."], "Watch.")
    ]


@pytest.mark.parametrize(
    ("letters", "expected"),
    [
        ("wb", [("drift", 1), ("drift", 1)]),
        ("wi", [("drift", 1), ("drift", 2)]),
        ("cc", [("drift", 1), ("refresh", 1)]),
        ("x", [("feed", 1), ("drift", 2)]),
        ("w-j", [("drift", 1), ("drift", 1)]),
        ("g", [("feed", 1), ("feed", 1)]),
        ("fg", [("feed", 1), ("feed", 2)]),
        ("fr", [("feed", 1), ("rule", 1)]),
        ("w" + "." * (QUIET - 1) + "w", [("drift", 1), ("drift", 1)]),
        ("w" + "." * QUIET + "w", [("drift", 1), ("drift", 2)]),
        ("wib", [("drift", 1), ("drift", 1), ("drift", 1)]),  # the return ties the first two
        ("d.d", [("detector", 1), ("detector", 2)]),
    ],
)
def test_which_alerts_share_a_cause(alerts, letters, expected):
    alerts.see(days(letters))
    assert alerts.show("kind", "cause_id") == expected


def test_a_new_baseline_resolves_only_what_was_judged_against_the_old(alerts):
    alerts.reject("a.csv")
    alerts.fail("No disk", "disk")
    alerts.rows[3] = replace(alerts.rows[1], id=3, kind="drift")
    assert alerts.save(alerts.lifecycle.supersede("Baseline 2.")) == [3]
    assert alerts.show("state", "resolution") == [("open", None), ("open", None), ("resolved", "Baseline 2.")]


@pytest.mark.parametrize("by_hand", [False, True])
def test_the_same_drift_against_a_new_baseline_is_a_new_alert(alerts, by_hand):
    alerts.see(days("w"))
    alerts.resolve() if by_hand else alerts.save(alerts.lifecycle.supersede("Baseline 2."))
    alerts.baseline = 2
    alerts.see(days("w"))
    assert alerts.show("baseline", "state") == [(1, "resolved"), (2, "open")]


def test_rejected_files_are_one_alert_until_none_is_left(alerts):
    for files in ["a.csv"], ["b.csv"], [], ["b.csv"]:
        alerts.reject(*files)
    assert alerts.show("batches", "resolution") == [
        (["b.csv"], "The file was mended or removed."),
        (["b.csv"], None),
    ]


def test_a_rejection_that_was_closed_by_hand_outlives_its_baseline(alerts):
    alerts.reject("a.csv")
    alerts.resolve()
    alerts.baseline = 2
    assert alerts.lifecycle.closed_by_hand == {(Cause("schema", "debt"), "digest of a.csv")}


@pytest.mark.parametrize(
    ("fingerprints", "expected"),
    [
        (["disk", "disk"], [("disk", "2026-03-01", None)]),
        ([None, "disk"], [("disk", "2026-03-01", None)]),  # stored before alerts had fingerprints
        (
            ["disk", "model"],
            [("disk", "2026-03-01", "Runs now fail for another reason."), ("model", "2026-03-02", None)],
        ),
    ],
)
def test_failures_are_told_apart_by_their_fingerprints_and_not_their_words(alerts, fingerprints, expected):
    alerts.fail("Process 17 died", fingerprints[0])
    alerts.fail("Process 18 died", fingerprints[1], "2026-03-02")
    assert alerts.show("fingerprint", "first_batch", "resolution") == expected


def test_a_failure_stays_as_it_is_until_it_is_let_go(alerts):
    alerts.fail("No disk", "disk")
    alerts.acknowledge()
    assert alerts.fail("No disk", "disk") == alerts.see(days(".")) == []
    assert alerts.save(alerts.lifecycle.let_go("missing", Ending("data_arrived"))) == []
    alerts.save(alerts.lifecycle.let_go("failure", Ending("run_succeeded")))
    alerts.fail("No disk", "disk")
    assert alerts.show("state", "resolution") == [("resolved", "A later run succeeded."), ("open", None)]


def test_an_operational_alert_that_was_closed_by_hand_needs_new_evidence(alerts):
    alerts.fail("No disk", "disk")
    alerts.resolve()
    assert alerts.fail("No disk", "disk") == []
    assert alerts.fail("No disk", "disk", "2026-03-02") == [2]


def random_timeline(rng):
    def draw(count):
        weights = [rng.choice([12, 60]), 2, 4, 4, 2, 2, 1, 1, 0.5, 0.5, 0.5, 0.5, 1]
        letters = "".join(rng.choices(".-wcibIjfxgrs", weights, k=count))
        return letters, "".join(rng.choices(" +v", [4, 24, 1], k=count))

    return days(*draw(31)) + month(*draw(1)) + april(*draw(30)) + month(*draw(1), number=4)


@pytest.mark.parametrize("seed", range(25))
def test_day_by_day_ends_as_one_backfill_does_and_a_second_run_changes_nothing(seed):
    timeline = random_timeline(random.Random(seed))
    daily, backfill = Alerts(), Alerts()
    for end in range(len(timeline)):
        daily.see(timeline[: end + 1])
    backfill.see(timeline)

    def untimed(alerts):
        return [replace(alert, opened_at=None, resolved_at=None) for alert in alerts.rows.values()]

    assert untimed(daily) == untimed(backfill) != []
    assert daily.see(timeline) == backfill.see(timeline) == []


@pytest.mark.parametrize("seed", range(40))
def test_whatever_people_do_a_cause_agrees_with_itself_and_whoever_heard_of_it_hears_its_end(seed):
    rng, alerts = random.Random(seed), Alerts()
    timeline, waiting = random_timeline(rng), {"warning": set(), "critical": set()}

    def check():
        for cause in by_cause(alerts.lifecycle.unresolved):
            assert len({(alert.severity, alert.next_step) for alert in cause}) == 1
            assert cause[0].severity == min(alert.own_severity for alert in cause)
        for least, news in alerts.notify().items():
            for alert in news.ended if news else []:
                cause = {other.id for other in alerts.lifecycle.of_cause(alert.cause_id)}
                assert cause & waiting[least]
                assert not any(alerts.rows[other].unresolved for other in cause)
                waiting[least] -= cause
            for alert in news.current if news else []:
                assert alert.unresolved
                waiting[least].add(alert.id)
            known = {alerts.rows[told].cause_id for told in waiting[least]}
            pressing = [a for a in alerts.rows.values() if a.state == "open" and a.severity == least]
            assert {alert.cause_id for alert in pressing} <= known

    for end in range(len(timeline)):
        alerts.now += timedelta(1)
        alerts.see(timeline[: end + 1])
        check()
        if (unresolved := alerts.lifecycle.unresolved) and rng.random() < 0.2:
            until = rng.choice([None, alerts.now.date() + timedelta(rng.randrange(20))])
            act, *arguments = rng.choice([[alerts.acknowledge], [alerts.resolve], [alerts.mute, until]])
            act(*arguments, rng.choice(unresolved).id)
            check()
        alerts.see(timeline[: end + 1])
        assert not any(alerts.notify().values())
    alerts.save(alerts.lifecycle.supersede("Baseline 2."))
    check()
    assert waiting == {"warning": set(), "critical": set()}
