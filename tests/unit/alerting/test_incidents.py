from dataclasses import replace

import pytest

from ssa.alerting.incidents import track
from ssa.alerting.signals import Signal
from tests.unit.alerting.timelines import DEBT, INCOME, april, days, month, said


def spells(timeline, closed=()):
    """Each incident's worst severity, its batches and the batch that ended it, without the year."""
    return [
        (i.worst, [batch[5:] for batch in i.evidence], i.ended_by and i.ended_by[5:])
        for i in track(timeline, closed)
    ]


@pytest.mark.parametrize(
    ("timeline", "expected"),
    [
        (days(".--."), []),
        (days(".ww"), [("warning", ["03-02", "03-03"], None)]),
        (days("cw."), [("critical", ["03-01", "03-02"], "03-03")]),
        (days("w.c"), [("warning", ["03-01"], "03-02"), ("critical", ["03-03"], None)]),
        (days("w-w-"), [("warning", ["03-01", "03-03"], None)]),
    ],
)
def test_an_incident_is_an_unbroken_spell_of_a_cause(timeline, expected):
    assert spells(timeline) == expected


@pytest.mark.parametrize(
    ("timeline", "expected"),
    [
        (days("w.") + month("c"), [("warning", ["03-01"], "03-02")]),
        (days("..") + month("w") + april(".."), [("warning", ["03"], None)]),
        (month("w") + month(".", number=4), [("warning", ["03"], "04")]),
        (days(".w") + month("."), [("warning", ["03-02"], None)]),
        (month("w") + april("c."), [("critical", ["03", "04-01"], None)]),
        (month("w") + april("c.") + month(".", number=4), [("critical", ["03", "04-01"], "04")]),
    ],
)
def test_a_month_adds_only_what_its_days_did_not_show_and_ends_only_what_it_showed(timeline, expected):
    assert spells(timeline) == expected


def test_each_cause_has_its_own_incident_with_its_latest_detail():
    assert [(i.cause, i.detail, i.ended_by) for i in track(days("wbi"))] == [
        (DEBT, said("Seen in 2026-03-02.", "warning"), "2026-03-03"),
        (INCOME, said("Seen in 2026-03-03.", "warning"), None),
    ]


@pytest.mark.parametrize(
    ("timeline", "eased"),
    [
        (days("c-"), True),
        (days("c-c"), False),
        (days("w-"), False),
        (days("c-."), False),
        (days("c") + month("-"), False),
        (month("c") + april("-"), False),
        (month("w") + april("c."), True),
        ([*days("c"), replace(days("-f")[1], signals=[Signal(DEBT), *days("f")[0].signals])], False),
    ],
)
def test_a_critical_incident_eases_when_batches_of_its_kind_stop_alerting(timeline, eased):
    assert track(timeline)[0].eased == eased


def test_evidence_that_a_person_has_dealt_with_opens_nothing():
    closed = {(DEBT, batch.evidence) for batch in days("ww")}
    assert spells(days("ww") + month("w"), closed) == []
    assert spells(days("www"), closed) == [("warning", ["03-03"], None)]
    assert spells(days("wc"), closed) == [("critical", ["03-02"], None)]  # the second day was corrected
