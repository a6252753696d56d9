from dataclasses import replace
from datetime import date

import pytest

from ssa.decision.outcomes import OUTCOME_RULES, WAITING_RULES, Coverage, Measurement
from ssa.performance.cohort import Measure
from ssa.performance.degradation import Evaluation

COMPLETE = Coverage(labelled=900, acted=0, share=0.9, needed_share=0.8, matures=None, missing_column=None)
SOUND = Evaluation(None, usual={"roc_auc": Measure(0.8)}, extras={}, falls=[], looks_worse=False)
WORSE = replace(SOUND, looks_worse=True)
FELL = replace(WORSE, falls=["roc_auc"])
NORTH, SOUTH = ("region", "north"), ("region", "south")
NONE_IN = {"labelled": 0, "share": 0}

WAITING = [
    (NONE_IN | {"matures": date(2026, 5, 1), "missing_column": "called"}, ("within_horizon", "pending")),
    (NONE_IN | {"missing_column": "called"}, ("actions_unknown", "pending")),
    (NONE_IN, ("no_outcomes", "pending")),
    ({"share": 0.5, "unknown_until": date(2014, 5, 1)}, ("outcomes_end_early", "pending")),
    ({"share": 0.5}, ("low_coverage", "partial")),
    ({"share": 0.8}, None),
]
MEASURED = [
    (Measurement(SOUND, False, advice="recalibrate"), ("refresh_pays", "critical")),
    (Measurement(FELL, True, advice="retrain"), ("refresh_pays", "critical")),
    (Measurement(FELL, True, advice="keep"), ("harder_mix", "warning")),
    (Measurement(FELL, True, advice="wait"), ("fell_gain_uncertain", "warning")),
    (Measurement(SOUND, True, {NORTH: FELL, SOUTH: SOUND}), ("slice_fell", "warning")),
    (Measurement(WORSE, True, {NORTH: FELL}), ("slice_fell", "warning")),
    (Measurement(FELL, False), ("too_few_outcomes", "insufficient")),
    (Measurement(replace(SOUND, usual={}), True), ("no_baseline_outcomes", "insufficient")),
    (Measurement(FELL, True, {NORTH: FELL}), ("performance_fell", "critical")),
    (Measurement(WORSE, True), ("worse_not_sure", "insufficient")),
    (Measurement(SOUND, True, partly_lost=True), ("partly_lost", "insufficient")),
    (Measurement(SOUND, True, one_class=True), ("one_class", "warning")),
    (Measurement(SOUND, True, mostly_broken=True), ("mostly_broken", "insufficient")),
    (Measurement(SOUND, True, {NORTH: WORSE}), ("no_material_fall", "ok")),
]


def first(rules, facts):
    return next(((rule.name, rule.status) for rule in rules if rule.applies(facts)), None)


@pytest.mark.parametrize(("changes", "expected"), WAITING)
def test_a_batch_waits_until_enough_outcomes_are_in(changes, expected):
    assert first(WAITING_RULES, replace(COMPLETE, **changes)) == expected


@pytest.mark.parametrize(("measurement", "expected"), MEASURED)
def test_the_first_rule_that_applies_gives_the_outcomes_their_status(measurement, expected):
    assert first(OUTCOME_RULES, measurement) == expected


def test_every_rule_has_a_case():
    covered = {expected[0] for _, expected in WAITING + MEASURED if expected}
    assert covered == {rule.name for rule in WAITING_RULES + OUTCOME_RULES}
