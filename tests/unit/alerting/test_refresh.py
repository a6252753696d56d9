from dataclasses import replace

import pytest

from ssa.alerting.incidents import track
from ssa.alerting.refresh import REFRESH, with_refresh
from ssa.alerting.signals import Signal
from ssa.policy import POLICY
from tests.unit.alerting.table import Alerts
from tests.unit.alerting.timelines import DEBT, FEED, april, days, month

CALM = POLICY.calm_batches


def refreshes(timeline):
    return [incident for incident in track(with_refresh(timeline)) if incident.cause == REFRESH]


@pytest.mark.parametrize(
    ("timeline", "trigger"),
    [
        (days("cc"), ("critical_streak", "2026-03-02")),
        (days("c") + month(".") + april("c"), ("critical_streak", "2026-04-01")),
        (month("c"), ("critical_month", "2026-03")),
        (days(".", "v"), ("fall", "2026-03-01")),
        (days("x", "v"), ("fall", "2026-03-01")),
        (days("cc") + month(".", "v"), ("fall", "2026-03")),
    ],
)
def test_a_fall_or_lasting_critical_drift_asks_for_a_refresh(timeline, trigger):
    [incident] = refreshes(timeline)
    assert (incident.severity, incident.detail.reason, incident.detail.batch) == ("critical", *trigger)


@pytest.mark.parametrize(
    "timeline",
    [days("c.c"), days("cwc"), days("wwww"), days("fff"), days("sss"), days("f", "v"), month("w", "+")],
)
def test_brief_mild_or_local_drift_and_broken_feeds_do_not(timeline):
    assert refreshes(timeline) == []


def test_a_days_feed_fault_does_not_come_back_as_its_months_drift():
    timeline = days("f.") + month("c")
    assert [incident.cause for incident in track(with_refresh(timeline))] == [FEED]
    assert refreshes(timeline + month("c", number=4))


def test_a_months_fall_counts_if_it_has_days_with_no_feed_fault():
    assert refreshes(days("f.") + month("c", "v"))
    assert not refreshes(days("ff") + month("c", "v"))


@pytest.mark.parametrize(
    "timeline",
    [
        days("cc" + "." * CALM),
        days("cc" + "-" * CALM),
        days("cc" + "." * (CALM - 1) + "w" + "." * CALM),
        days("." * (CALM + 1), "v" + "+" * CALM),
        days("." * (2 * CALM + 1), "v" + " " * CALM + "+" * CALM),
        days("." * (CALM + 1), "v") + month(".", "+") + april("."),
        month(".", "v") + april("." * 2 * CALM, "+" * 2 * CALM) + month(".", "+", 4),
        month("c") + month("w", number=4) + month(".", number=5),
    ],
)
def test_it_lasts_until_drift_has_calmed_and_outcomes_are_sound(timeline):
    [incident] = refreshes(timeline)
    assert incident.ended_by == timeline[-1].batch


def advised(letters, advice):
    """The advice is r for retrain, k for keep, or a space for none."""
    actions = ({"r": "retrain", "k": "keep"}.get(letter) for letter in advice.ljust(len(letters)))
    timeline = days(letters, advice.replace("r", "v").replace("k", "+"))
    shifts = ({DEBT: 0.2} if letter == "c" else {} for letter in letters)
    return [
        replace(b, advice=action, shifts=s) for b, action, s in zip(timeline, actions, shifts, strict=True)
    ]


def test_advice_opens_it_and_only_advice_resolves_it():
    quiet = "." * 3 * CALM
    assert [(i.detail.reason, i.ended_by) for i in refreshes(advised(quiet, "r"))] == [("advice", None)]
    assert [incident.ended_by for incident in refreshes(advised(quiet, "r k"))] == ["2026-03-03"]


def test_drift_that_outcomes_have_cleared_is_a_warning_until_it_has_gone():
    [drift] = track(with_refresh(advised("ccccc", "kk")))
    assert (drift.cause.kind, drift.severity) == ("drift", "warning")
    assert refreshes(advised("cc.cc", "kk"))
    assert refreshes(advised("wwcc", "kk"))
    calm, later = advised("cccc", "kk")[:2], advised("cccc", "kk")[2:]
    assert refreshes([*calm, *(replace(batch, shifts={DEBT: 0.6}) for batch in later)])


@pytest.mark.parametrize("acknowledged", [False, True])
def test_a_refresh_long_after_its_drift_was_cleared_is_news(acknowledged):
    alerts = Alerts()
    alerts.see(advised("cc", ""))
    alerts.notify()
    if acknowledged:
        alerts.acknowledge()
    alerts.see(advised("c" * 40, "  " + "k" * 38))
    alerts.notify()
    alerts.see(advised("c" * 41, "  " + "k" * 38 + "r"))
    told = [[alert.kind for alert in news.current] for news in alerts.notify().values() if news]
    assert told == [["refresh"], ["refresh"]]


def test_under_the_fixed_policy_cleared_drift_stays_critical_and_asks_for_no_refresh():
    [drift] = track(with_refresh(advised("ccccc", "kk"), fixed=True))
    assert (drift.cause.kind, drift.severity) == ("drift", "critical")


def test_a_batch_that_is_too_small_to_test_eases_nothing():
    broken, small = days("f.")
    [fault] = track([broken, replace(small, signals=[Signal(FEED)], tested=False)])
    assert fault.severity == "critical"
