from datetime import UTC, datetime
from typing import get_args

import pytest

from ssa.alerting import details
from ssa.alerting.notifications import Notification
from ssa.decision.rules import decide
from ssa.drift.findings import Finding, OutOfRange
from ssa.profiling.disclosure import Extent
from ssa.wording.alerts import MOST_LISTED, describe, notification
from tests.unit.alerting.timelines import alert
from tests.unit.batches import MATERIAL, evidence

RANGE = OutOfRange("debt", 400, 0.4, Extent(1, 80))
RANGE_WORDS = "debt: 40% of rows lie outside training's range of 1 to 80"
COST = "This costs about 0.05 AUC and adds about 20% to the log loss."
[BROKEN] = decide([evidence(fault=RANGE, impact=MATERIAL)])
NORTH = ("region", "north")

IN_PARTS = [
    (RANGE, f"{RANGE_WORDS}.", "Check the feed."),
    (details.VariableAlert(BROKEN), f"{RANGE_WORDS}. {COST}", "Mend the feed;"),
    (details.VariableAlert(BROKEN, NORTH), f"Only where region is north, {RANGE_WORDS}. {COST}", "Mend"),
    (
        details.VariableAlert(BROKEN, confined_to=[NORTH]),
        f"{RANGE_WORDS}. It is only where region is north. {COST}",
        "Mend the feed;",
    ),
    (
        details.RefreshTrigger("critical_month", "2026-03", RANGE),
        f"Critical drift in the rows of 2026-03. {RANGE_WORDS}.",
        "Retrain the model",
    ),
    (
        details.RefreshTrigger("critical_streak", "2026-03-02", describe(RANGE)),  # as it is stored
        f"Critical drift in two or more batches running. {RANGE_WORDS}.",
        "Retrain the model",
    ),
    (
        details.Eased("2026-03-02", RANGE),
        f"It has eased since 2026-03-02, which showed: {RANGE_WORDS}.",
        "Keep an eye on it;",
    ),
    (
        details.DetectorHits("logins", "2026-03-01", 3, 9.5, "new device"),
        "logins reached its alert level on 3 events in 2026-03-01. The highest scored 9.5: new device.",
        "Review them",
    ),
    (
        details.Rejection("a.csv", "a value is no date"),
        "a.csv was rejected: a value is no date.",
        "Mend the file",
    ),
    (details.Failure("KeyError"), "A scheduled run failed: KeyError.", "Mend"),
]
PLAIN = [
    (
        details.Cleared(details.Message(["Seen."], "Act.")),
        "Seen. But on the outcomes so far, a refresh would gain nothing. "
        "Keep an eye on it; the model needs no refresh for this.",
    ),
    (details.Message(["Seen."], "Act."), "Seen. Act."),
    (details.Ending("gone", "2026-03-02"), "Gone by 2026-03-02."),
    (
        details.RefreshTrigger("fall", "2026-03", details.Message(["AUC fell."])),
        "2026-03: AUC fell. Retrain the model on recent data, then take a new baseline.",
    ),
    (
        details.Rejection("a.csv", "Did you mean 'debt'?", waiting=2),
        "a.csv was rejected: Did you mean 'debt'? Mend the file or the config, and the next run will take it."
        " 2 files are waiting in all.",
    ),
    (
        details.Silence(datetime(2026, 3, 1, 9, 30, tzinfo=UTC), ["in/*.csv"]),
        "No new rows have arrived since 2026-03-01 09:30 UTC, so the model is not being watched. "
        "Check whatever writes to in/*.csv.",
    ),
]


@pytest.mark.parametrize(("detail", "statement", "step"), IN_PARTS)
def test_a_detail_has_a_statement_and_a_next_step(detail, statement, step):
    message = describe(detail)
    assert message.points == [statement]
    assert message.next_step.startswith(step)


@pytest.mark.parametrize(("detail", "text"), PLAIN)
def test_a_detail_in_words(detail, text):
    assert describe(detail).text == text


def test_every_kind_of_detail_has_a_case():
    covered = {Finding if isinstance(detail, Finding) else type(detail) for detail, *_ in IN_PARTS + PLAIN}
    assert covered == set(get_args(details.Detail))


def test_every_ending_has_words_of_its_own():
    reasons = get_args(details.Ending.__annotations__["reason"])
    assert len({describe(details.Ending(reason)).text for reason in reasons}) == len(reasons) > 0


SEEN = {"message": "Seen.", "first_batch": "2026-03-01"}


@pytest.mark.parametrize(
    ("current", "over", "title", "lines"),
    [
        ([alert(1, "critical", **SEEN)], 0, "1 critical alert", ["Alert 1, since 2026-03-01: Seen."]),
        (
            [alert(1, kind="schema", **SEEN), alert(2, kind="missing", **SEEN)],
            0,
            "2 new alerts",
            ["Alert 1: Seen.", "Alert 2: Seen."],
        ),
        ([], 2, "resolved alerts", ["2 incidents came and went; `ssa alerts --all` lists every one."]),
    ],
)
def test_a_notification_in_words(current, over, title, lines):
    assert notification("loans", Notification(current, over)) == (f"loans: {title}", "\n\n".join(lines))


def test_an_end_in_words():
    ended = [
        alert(2, cause_id=1, resolution="Gone by 2026-03-02."),
        alert(3, kind="refresh", resolution="Retrained.", resolved_by="ann"),
    ]
    assert notification("loans", Notification([], 0, ended)) == (
        "loans: resolved alerts",
        "Alert 2 (with 1) is over (drift). Gone by 2026-03-02.\n\n"
        "Alert 3 is over (refresh). ann resolved it: Retrained.",
    )


def test_a_long_notification_counts_the_rest():
    _, body = notification("loans", Notification([alert(n + 1, **SEEN) for n in range(MOST_LISTED + 2)], 0))
    assert body.split("\n\n")[MOST_LISTED:] == ["And 2 more; `ssa alerts` lists them."]
