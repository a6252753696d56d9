from dataclasses import replace

import pytest

from ssa.decision.rules import RULES, decide
from ssa.drift.data_issues import DataIssues
from ssa.drift.findings import BadJoin, Blanks, Empty, OutOfRange
from ssa.impact.assessment import Impact
from ssa.profiling.distribution import FORECAST
from tests.unit.batches import MATERIAL, SLIGHT, evidence

BLANKS = Blanks("debt", 500, 0.5, 0.0, feed_fault=True)
EMPTY = Empty("debt", 1000, 1.0, feed_fault=True, blatant=True)
ALONE = replace(MATERIAL, material_in_total=False)
LEADING = replace(SLIGHT, leads_total=True)


def join(share):
    return BadJoin("debt", int(1000 * share), share, feed_fault=True)


CASES = [
    ("too_few_rows", "insufficient", {"suppressed": "too_few_rows"}),
    ("too_few_rows", "insufficient", {"suppressed": "too_few_rows", "state": "large", "impact": MATERIAL}),
    ("material_harm", "critical", {"state": "drifted", "kind": "population", "impact": MATERIAL}),
    ("material_harm", "critical", {"kind": "values", "impact": ALONE, "watched": False}),
    ("material_harm", "critical", {"state": "outside", "fault": EMPTY, "blatant": True, "impact": MATERIAL}),
    ("leads_material_total", "critical", {"state": "drifted", "kind": "population", "impact": LEADING}),
    ("blatant_fault_harm_unknown", "critical", {"fault": EMPTY, "blatant": True, "watched": False}),
    ("blatant_fault_harm_unknown", "critical", {"state": "large", "fault": EMPTY, "blatant": True}),
    ("large_drift_harm_unknown", "critical", {"state": "large"}),
    ("large_drift_harm_unknown", "critical", {"state": "large", "name": FORECAST}),
    ("outside_training", "warning", {"state": "outside", "watched": False, "impact": SLIGHT}),
    ("outside_training", "warning", {"state": "outside", "fault": BLANKS, "impact": SLIGHT}),
    ("watched_drift", "warning", {"state": "drifted"}),
    ("watched_drift", "warning", {"state": "large", "impact": SLIGHT}),
    ("watched_drift", "warning", {"state": "drifted", "kind": "population", "impact": ALONE}),
    ("watched_drift", "warning", {"state": "drifted", "fault": BLANKS, "impact": SLIGHT}),
    ("watched_feed_fault", "warning", {"fault": BLANKS}),
    ("watched_feed_fault", "warning", {"fault": EMPTY, "blatant": True, "impact": SLIGHT}),
    ("watched_feed_fault", "warning", {"fault": join(0.9), "impact": SLIGHT}),
    ("uncovered_population", "critical", {"state": "large", "impact": Impact(uncovered=True, exposed=True)}),
    ("watched_drift", "warning", {"state": "large", "impact": Impact(uncovered=True)}),
    ("lasting_shift", "warning", {"state": "large", "seasonal_ratio": 0.3, "trend": True, "impact": SLIGHT}),
    ("like_holdout", "ok", {"state": "large", "suppressed": "like_holdout"}),
    ("unwatched_drift", "ok", {"state": "large", "watched": False}),
    ("overconfident_baseline", "ok", {"state": "large", "suppressed": "overconfident_baseline"}),
    ("seasonal_variation", "ok", {"state": "large", "seasonal_ratio": 0.3}),
    ("no_material_change", "ok", {}),
    ("no_material_change", "ok", {"state": "lingering"}),
    ("no_material_change", "ok", {"fault": BLANKS, "watched": False}),
    ("no_material_change", "ok", {"fault": join(0.01), "impact": SLIGHT}),
]


@pytest.mark.parametrize(("rule", "status", "facts"), CASES)
def test_the_first_rule_that_applies_decides(rule, status, facts):
    [decision] = decide([evidence(**facts)])
    assert (decision.rule.name, decision.status) == (rule, status)
    assert decision.alerting == (status in {"warning", "critical"})


def test_one_wild_value_warns_at_any_rank():
    issues = DataIssues((OutOfRange("debt", 1, 0.04, None, wild=True),))
    [decision] = decide([replace(evidence(watched=False), issues=issues)])
    assert (decision.rule.name, decision.status) == ("wild_values", "warning")


def test_every_rule_has_a_case_and_a_name_of_its_own():
    covered = {rule for rule, *_ in CASES} | {"reported_by_input", "wild_values"}
    assert sorted(rule.name for rule in RULES) == sorted(covered)


@pytest.mark.parametrize(
    ("debt", "forecast", "rule"),
    [
        ("drifted", {}, "reported_by_input"),
        ("drifted", {"state": "drifted"}, "material_harm"),
        ("drifted", {"fault": BLANKS}, "material_harm"),
        ("steady", {}, "material_harm"),
    ],
)
def test_a_forecast_that_hardly_moved_leaves_the_harm_to_an_alerting_input(debt, forecast, rule):
    decisions = decide([evidence(debt), evidence(name=FORECAST, impact=MATERIAL, **forecast)])
    assert decisions[-1].rule.name == rule


POPULATION = {"state": "drifted", "name": "income", "kind": "population", "impact": SLIGHT}
UNWATCHED = {"state": "outside", "kind": "values", "impact": SLIGHT, "watched": False}
NO_FORECASTS = Empty(FORECAST, 1000, 1.0, feed_fault=True, blatant=True)


@pytest.mark.parametrize(
    ("inputs", "forecast", "cause"),
    [
        ([{}], {}, (None, None)),
        ([POPULATION], {}, ("population", None)),
        ([POPULATION, {"fault": BLANKS, "impact": MATERIAL}], {}, ("feed", BLANKS)),
        ([POPULATION, {"fault": BLANKS, "impact": replace(SLIGHT, ratio=0.5)}], {}, ("feed", BLANKS)),
        ([POPULATION, {"fault": EMPTY, "blatant": True}], {}, ("feed", EMPTY)),  # critical, at no known cost
        ([UNWATCHED], {}, (None, None)),
        ([UNWATCHED | {"impact": MATERIAL}], {}, ("values", None)),
        ([UNWATCHED, POPULATION], {}, ("population", None)),
        ([UNWATCHED], {"fault": NO_FORECASTS}, ("values", None)),
        ([POPULATION], {"fault": NO_FORECASTS, "blatant": True}, ("feed", NO_FORECASTS)),
    ],
)
def test_the_forecast_takes_the_cause_of_the_gravest_alerting_input(inputs, forecast, cause):
    *_, decision = decide([evidence("drifted", FORECAST, **forecast), *(evidence(**i) for i in inputs)])
    assert (decision.name, decision.cause.kind, decision.cause.fault) == (FORECAST, *cause)
