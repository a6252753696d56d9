from datetime import timedelta

import pytest

from tests.unit.alerting.table import Alerts
from tests.unit.alerting.timelines import QUIET, days

CALM = "." * QUIET


@pytest.fixture
def alerts():
    return Alerts()


def test_a_cause_has_the_severity_and_the_step_of_its_gravest_alert_now(alerts):
    alerts.see(days("I"))
    assert alerts.show("variable", "severity", "own_severity", "message") == [
        ("debt", "critical", "warning", "Seen in 2026-03-01. Act."),
        ("income", "critical", "critical", "Seen in 2026-03-01. Act."),
    ]
    alerts.see(days("Ib"))
    assert alerts.show("severity", "worst_severity", "message") == [
        ("warning", "warning", "Seen in 2026-03-02. Watch."),
        ("warning", "critical", "Seen in 2026-03-02. Watch."),
    ]


def test_an_open_refresh_speaks_for_its_cause(alerts):
    alerts.see(days("ccw"))
    drift, refresh = alerts.rows.values()
    assert (drift.own_severity, drift.severity) == ("warning", "critical")
    assert drift.message == f"Seen in 2026-03-03. {refresh.next_step}"


def test_critical_drift_that_only_lingers_is_a_warning_and_says_so(alerts):
    alerts.see(days("c-"))
    [alert] = alerts.rows.values()
    assert (alert.severity, alert.worst_severity) == ("warning", "critical")
    assert alert.message.startswith("It has eased since 2026-03-01, which showed: Seen in 2026-03-01. Keep")


@pytest.mark.parametrize(
    ("before", "after", "acknowledged", "muted"),
    [
        ("w", "b", "acknowledged", "acknowledged"),  # another input joins
        ("w", ".w", "acknowledged", "acknowledged"),  # it returns
        ("c", "wc", "acknowledged", "acknowledged"),
        ("c", "c", "open", "acknowledged"),  # a refresh follows
        ("b", "I", "open", "open"),
        ("w", "cw", "open", "open"),  # it was worse between two runs
        ("cw", "c", "open", "open"),
        ("c", "wI", "open", "open"),  # another input turns critical
        ("w", CALM + "w", "open", "open"),  # another incident
    ],
)
def test_what_an_acknowledgement_and_a_mute_cover(before, after, acknowledged, muted):
    for act, expected in (Alerts.acknowledge, acknowledged), (Alerts.mute, muted):
        alerts = Alerts()
        alerts.see(days(before))
        act(alerts)
        alerts.see(days(before + after))
        states = {(alert.state, alert.muted) for alert in alerts.lifecycle.unresolved}
        assert states == {(expected, act is Alerts.mute and expected != "open")}
        assert alerts.see(days(before + after)) == []


def test_a_mute_covers_later_incidents_to_its_last_day_and_is_then_told_again(alerts):
    alerts.see(days("f"))
    alerts.notify()
    alerts.mute(alerts.now.date() + timedelta(1))
    alerts.see(days(f"f{CALM}"))
    alerts.notify()
    for state, told in ("acknowledged", None), ("acknowledged", None), ("open", "critical"), ("open", None):
        alerts.see(days(f"f{CALM}f"))
        news = alerts.notify()["critical"]
        assert (alerts.rows[2].state, news and news.severity) == (state, told)
        alerts.now += timedelta(1)


def test_a_mute_that_has_been_lifted_covers_no_later_incident(alerts):
    alerts.see(days("w"))
    alerts.mute(alerts.now.date() + timedelta(30))
    alerts.see(days(f"w{CALM}w"))
    assert alerts.rows[2].muted
    alerts.see(days(f"w{CALM}wc"))
    alerts.see(days(f"w{CALM}wc{CALM}w"))
    assert alerts.show("state")[2] == ("open",)


def test_a_muted_failure_does_not_hide_one_of_another_kind(alerts):
    alerts.fail("No disk", "disk")
    alerts.mute(alerts.now.date() + timedelta(30))
    alerts.fail("No disk", "disk", "2026-03-02")
    assert alerts.show("state") == [("acknowledged",)]
    alerts.fail("No model", "model", "2026-03-03")
    assert alerts.show("state") == [("resolved",), ("open",)]


def test_a_new_baseline_ends_mutes_and_waits_for_no_return(alerts):
    alerts.see(days("w."))
    alerts.mute(alerts.now.date() + timedelta(30))
    assert alerts.show("muted", "settling") == [(True, True)]
    alerts.save(alerts.lifecycle.supersede("Baseline 2."))
    assert alerts.show("muted", "settling") == [(False, False)]


def test_resolving_closes_the_whole_cause_and_new_data_opens_another(alerts):
    alerts.see(days("w.b"))
    alerts.resolve()
    assert alerts.see(days("w.b")) == []
    alerts.see(days("w.bw"))
    assert alerts.show("cause_id", "resolved_by") == [(1, None), (1, "ann"), (1, "ann"), (4, None)]
