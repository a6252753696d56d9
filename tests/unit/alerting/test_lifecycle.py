import random
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest

from ssa.alerting.details import Ending, Failure
from ssa.alerting.incidents import Incident, track
from ssa.alerting.lifecycle import Lifecycle
from ssa.alerting.refresh import with_refresh
from ssa.alerting.signals import Cause
from ssa.wording.alerts import describe
from tests.unit.alerting.timelines import april, days, month, said


class Alerts:
    """Stands in for the table. Each event comes an hour after the last."""

    def __init__(self):
        self.rows, self.baseline, self.now = {}, 1, datetime(2026, 6, 1, tzinfo=UTC)

    @property
    def lifecycle(self):
        self.now += timedelta(hours=1)
        return Lifecycle(list(self.rows.values()), len(self.rows) + 1, self.baseline, self.now, describe)

    def save(self, changed):
        changed = {alert.id: alert for alert in changed}
        self.rows |= changed
        return list(changed)

    def see(self, timeline):
        lifecycle = self.lifecycle
        return self.save(lifecycle.reconcile(track(with_refresh(timeline), lifecycle.closed_by_hand)))

    def acknowledge(self):
        self.save([replace(self.rows[1], state="acknowledged")])

    def resolve(self):
        self.save([self.rows[1].resolved(self.now, "Known.", "ann")])

    def fail(self, error, fingerprint, day="2026-03-01"):
        incident = Incident(Cause("failure"), "critical", Failure(error), {day: f"{day} {error}"})
        return self.save(self.lifecycle.hold_open(incident, fingerprint))

    def reject(self, *files):
        evidence = {file: f"digest of {file}" for file in files}
        incident = Incident(Cause("schema", "debt"), "critical", said("Rejected."), evidence)
        return self.save(self.lifecycle.reconcile([incident] if files else []))

    def show(self, *fields):
        return [tuple(getattr(alert, name) for name in fields) for alert in self.rows.values()]


@pytest.fixture
def alerts():
    return Alerts()


GONE, WITHDRAWN = "Gone by 2026-03-02.", "The data no longer shows it."


@pytest.mark.parametrize(
    ("events", "expected"),
    [
        ("w", [("open", "warning", None)]),
        ("w wc", [("open", "critical", None)]),
        ("c cw", [("open", "critical", None)]),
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
        ("w acknowledge w. ww", [("open", "warning", None)]),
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
        (opened, "2026-03-02", "2026-03-04", "Seen in 2026-03-04. Act.", ["Seen in 2026-03-04."], "Act.")
    ]


@pytest.mark.parametrize(
    ("letters", "expected"),
    [
        ("wb", [("drift", 1), ("drift", 1)]),
        ("wi", [("drift", 1), ("drift", 2)]),
        ("cc", [("drift", 1), ("refresh", 1)]),
        ("x", [("feed", 1), ("drift", 2)]),
    ],
)
def test_drift_in_the_same_batches_and_its_refresh_share_a_cause(alerts, letters, expected):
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


@pytest.mark.parametrize("seed", range(25))
def test_day_by_day_ends_as_one_backfill_does_and_a_second_run_changes_nothing(seed):
    rng = random.Random(seed)

    def draw(count):
        letters = "".join(rng.choices(".-wcibfxs", [12, 2, 4, 4, 2, 2, 0.3, 0.3, 1], k=count))
        return letters, "".join(rng.choices(" +v", [4, 12, 1], k=count))

    timeline = days(*draw(20)) + month(*draw(1)) + april(*draw(15)) + month(*draw(1), number=4)
    daily, backfill = Alerts(), Alerts()
    for end in range(len(timeline)):
        daily.see(timeline[: end + 1])
    backfill.see(timeline)

    def untimed(alerts):
        return [replace(alert, opened_at=None, resolved_at=None) for alert in alerts.rows.values()]

    assert untimed(daily) == untimed(backfill) != []
    assert daily.see(timeline) == backfill.see(timeline) == []
