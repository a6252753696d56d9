from dataclasses import replace

import pytest

from ssa.decision.verdict import Doubt
from ssa.drift.data_issues import DataIssues
from ssa.drift.findings import BadJoin, Blanks, FailedRule, ThinPockets, Unscored, VanishedBlanks
from ssa.policy import POLICY
from ssa.profiling.distribution import FORECAST
from tests.unit.batches import (
    DEFAULTS,
    MATERIAL,
    SLIGHT,
    changed,
    customers,
    evidence,
    judge,
    profile,
    verdict,
)

BLANKS = Blanks("debt", 500, 0.5, 0.0, feed_fault=True)
RULE = FailedRule("debt", 100, 0.1, "at most 60")
POCKETS = ThinPockets(None, 200, 0.2, 0.0, ())
STEADY, WARNING = verdict(), verdict(evidence("drifted"))
CRITICAL = verdict(evidence("drifted", impact=MATERIAL))
TOO_SMALL = verdict(evidence(suppressed="too_few_rows"))


@pytest.mark.parametrize(
    ("judged", "status"),
    [
        (STEADY, "ok"),
        (TOO_SMALL, "insufficient"),
        (verdict(evidence("drifted"), evidence("large", "income")), "critical"),
        (verdict(findings=[RULE]), "warning"),
        (verdict(findings=[POCKETS]), "warning"),
        (verdict(findings=[Unscored(FORECAST, 1, 0.001)]), "ok"),
        (verdict(slices={"north": CRITICAL, "south": STEADY}), "critical"),
        (verdict(slices={"north": TOO_SMALL, "south": STEADY}), "ok"),
    ],
)
def test_a_batch_has_the_worst_status_of_its_parts(judged, status):
    assert judged.status == status


@pytest.mark.parametrize(
    ("judged", "doubt"),
    [
        (STEADY, None),
        (verdict(evidence("drifted", kind="population", impact=MATERIAL)), None),
        (verdict(evidence(fault=BLANKS)), Doubt("broken", "debt")),
        (verdict(evidence(fault=BLANKS, watched=False)), None),
        (verdict(evidence("drifted", "income", kind="values")), Doubt("broken", "income")),
        (verdict(evidence("outside", kind="population")), Doubt("outside_training", "debt")),
        (verdict(evidence("drifted", kind="population")), Doubt("no_overlap")),
        (verdict(findings=[POCKETS]), Doubt("pattern")),
        (verdict(measured=False), Doubt("no_holdout")),
    ],
)
def test_estimates_are_doubted_for_the_first_reason_found(judged, doubt):
    assert judged.doubt == doubt


def test_a_failed_rule_of_the_users_own_casts_no_doubt_on_the_estimates():
    assert verdict(findings=[RULE]).doubt is None


@pytest.mark.parametrize(("kind", "feed_fault"), [("feed", True), ("population", False)])
def test_a_finding_is_no_feed_fault_if_the_population_explains_it(kind, feed_fault):
    debt = replace(evidence(kind=kind), issues=DataIssues((BLANKS,), BLANKS))
    assert verdict(debt, findings=[RULE]).findings == {BLANKS: feed_fault, RULE: False}


def test_findings_include_a_bad_join_and_list_a_shared_one_once():
    join = BadJoin("debt", 500, 0.5, feed_fault=True)
    shared = VanishedBlanks(None, 0, 0.0, (("debt", 0.2), ("income", 0.1)))
    inputs = [evidence(fault=join, impact=SLIGHT), evidence(name="income")]
    judged = verdict(*(replace(each, issues=DataIssues((shared,))) for each in inputs))
    assert list(judged.findings) == [join, shared]


@pytest.mark.parametrize(
    ("whole", "parts", "levels"),
    [
        ("steady", [WARNING, STEADY, STEADY], ["north"]),
        ("steady", [WARNING, WARNING, STEADY], ["north", "south"]),
        ("drifted", [WARNING, STEADY, STEADY], ["north"]),
        ("drifted", [WARNING, WARNING, STEADY], []),
        ("drifted", [WARNING, TOO_SMALL, TOO_SMALL], []),
    ],
)
def test_a_change_is_confined_to_slices_unless_the_whole_batch_tells_it(whole, parts, levels):
    judged = verdict(evidence(whole), slices=dict(zip(["north", "south", "west"], parts, strict=True)))
    assert [(level, d.name) for (_, level), d in judged.confined()] == [(level, "debt") for level in levels]


def test_a_healthy_batch_is_ok_and_has_estimates():
    judged = judge().judge(profile(customers()), DEFAULTS)
    assert {decision.rule.name for decision in judged.decisions} == {"no_material_change"}
    assert (judged.status, judged.doubt, judged.harm) == ("ok", None, None)
    assert judged.estimates


def test_a_small_batch_is_not_judged_however_broken():
    judged = judge().judge(profile(customers(POLICY.min_rows - 1).assign(debt=0.0)), DEFAULTS)
    assert {decision.rule.name for decision in judged.decisions} == {"too_few_rows"}
    assert (judged.status, judged.findings, judged.estimates) == ("insufficient", {}, ())


def test_patterns_come_before_failed_rules():
    """The summary has room for the first two, and gives the first one's next step."""
    batch = profile(changed(spending=lambda frame: 120 - frame["spending"]))
    judged = judge().judge(replace(batch, failed={("debt", "low"): 9}), DEFAULTS, rules={("debt", "low"): 0})
    assert [finding.kind for finding in judged.warnings][-2:] == ["thin_pockets", "rule"]
