from dataclasses import replace

import pytest

from ssa.alerting.notifications import for_channel
from tests.unit.alerting.table import Alerts
from tests.unit.alerting.timelines import QUIET, alert, days

OVER = alert(3, "critical", state="resolved")


@pytest.mark.parametrize(
    ("alerts", "least", "expected"),
    [
        ([], "warning", None),
        ([alert(1)], "critical", None),
        ([alert(1)], "warning", ([1], 0, "warning")),
        ([alert(1), alert(2, "critical"), OVER], "warning", ([1, 2], 1, "critical")),
        ([alert(1), alert(2, "critical"), OVER], "critical", ([2], 1, "critical")),
        ([OVER], "warning", ([], 1, "warning")),
        ([OVER], "critical", None),
    ],
)
def test_a_channel_hears_its_severities_and_nobody_is_paged_for_what_is_over(alerts, least, expected):
    news, _ = for_channel(alerts, least, {})
    assert (news and ([each.id for each in news.current], news.over, news.severity)) == expected


def heard(story):
    """What the chat and the pager hear each day. A is an acknowledgement, M a mute and R a resolution."""
    alerts, letters, lines = Alerts(), "", {"warning": "", "critical": ""}
    for letter in story:
        if letter.isupper():
            {"A": alerts.acknowledge, "M": alerts.mute, "R": alerts.resolve}[letter]()
        else:
            alerts.see(days(letters := letters + letter))
        for least, news in alerts.notify().items():
            lines[least] += news.severity[0] if news else " "
    return tuple(line.rstrip() for line in lines.values())


CALM, WAIT = "." * QUIET, " " * (QUIET - 1)


@pytest.mark.parametrize(
    ("story", "chat", "pager"),
    [
        # w is a warning, c a critical message, and o says that it is over.
        ("wbwi", "w", ""),
        ("wwcwcw", "w c", "  c"),
        ("ccc", "cc", "cc"),  # the second asks for a refresh
        ("w" + CALM, f"w{WAIT}o", ""),
        ("cw" + CALM, f"c {WAIT}o", f"c {WAIT}o"),
        ("ff.", "c o", "c o"),
        # It comes and goes.
        ("c.c..c" + CALM, f"c     {WAIT}o", f"c     {WAIT}o"),
        (f"c{CALM}c", f"c{WAIT}oc", f"c{WAIT}oc"),
        ("f.f.f.f" + CALM, f"coc    {WAIT}o", f"coc    {WAIT}o"),
        # A person acts.
        ("fRf", "coc", "coc"),
        ("c.cRc", "c  oc", "c  oc"),
        ("cAc", "c c", "c c"),
        ("cMcc", "c", "c"),
        ("fM.", "c o", "c o"),
        ("cwAc", "c  c", "c  c"),
        ("wMwc", "w  c", "   c"),
        ("cMf", "c c", "c c"),
    ],
)
def test_a_cause_is_told_once_again_if_it_gets_worse_and_its_end_to_those_who_heard(story, chat, pager):
    assert heard(story) == (chat, pager)


def test_a_channel_that_comes_later_is_not_told_of_an_end_or_of_what_is_muted():
    alerts = Alerts()
    alerts.see(days("x"))
    alerts.mute()
    alerts.notify()
    news, told = for_channel(list(alerts.rows.values()), "critical", {})
    assert ([alert.id for alert in news.current], list(told)) == ([2], [2])
    alerts.see(days("xw"))
    assert for_channel(list(alerts.rows.values()), "critical", told) == (None, told)


def test_each_kind_of_refresh_is_told_once():
    told, sent = {}, []
    for step in "Recalibrate.", "Recalibrate.", "Retrain.", "Recalibrate.", "Retrain.":
        refresh = replace(alert(1, "critical"), kind="refresh", notified="critical" if told else None)
        news, told = for_channel([refresh.advising(step)], "critical", told)
        sent.append(bool(news))
    assert sent == [True, False, True, False, False]


def test_causes_that_merge_keep_their_keys_until_the_whole_is_over():
    alerts = [alert(1, "critical"), alert(2, "critical")]
    opened, told = for_channel(alerts, "critical", {})
    merged = [replace(each, cause_id=1, notified="critical") for each in alerts]
    assert for_channel(merged, "critical", told) == (None, told)
    ended, _ = for_channel([replace(each, state="resolved") for each in merged], "critical", told)
    assert ended.ended_keys == opened.current_keys
    assert len(set(ended.ended_keys)) == 2
