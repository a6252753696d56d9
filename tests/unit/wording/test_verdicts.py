import re
from dataclasses import replace
from datetime import date
from typing import get_args

import pytest

from ssa.decision.rules import decide
from ssa.decision.verdict import Doubt
from ssa.drift.findings import Blanks, NewLevels
from ssa.impact.assessment import Impact
from ssa.impact.replay import Harm
from ssa.profiling.batches import DayPartition, timeline
from ssa.wording import verdicts
from ssa.wording.verdicts import Step
from tests.unit.batches import MATERIAL, SLIGHT, changed, customers, drift_tests, evidence, verdict

BLANKS = Blanks("debt", 500, 0.5, 0.0, feed_fault=True)
BLANKS_WORDS = "debt: Missing rose from 0% to 50%."
QUIET = "No material change in the watched inputs or the forecast, over 1,000 rows."


@pytest.mark.parametrize(
    ("harm", "words"),
    [
        (None, "Its cost is unknown"),
        (Harm("roc_auc", 0.0001, 0.001), "This costs the model little"),
        (Harm("roc_auc", 0.05, 0.2), "This costs about 0.05 AUC and adds about 20% to the log loss"),
        (Harm("roc_auc", 0.05, 0, presumed=True), "If the values are wrong, this costs about 0.05 AUC"),
        (
            Harm("roc_auc", 0.05, 0, excess_loss=0),
            "This harder mix costs about 0.05 AUC, but nothing shows the model to be wrong on such rows",
        ),
        (Harm("mae", float("nan"), 4), "This multiplies the mean error by about 5"),
        (Harm("forecast_change", float("nan"), 0.3), "This moves forecasts by about 30% of their spread"),
        (Harm("forecast_change", float("nan"), 4), "This moves forecasts by about 4 times their spread"),
    ],
)
def test_a_harm_in_words(harm, words):
    assert verdicts.cost(harm) == words


@pytest.mark.parametrize(
    ("facts", "step"),
    [
        ({"fault": BLANKS}, Step.MEND),
        ({"fault": NewLevels("region", 500, 0.5, ("east",), 1)}, Step.RELABEL),
        ({"kind": "population", "impact": MATERIAL}, Step.REFRESH),
        ({"kind": "values", "impact": MATERIAL}, Step.CHECK),
        ({"kind": "population"}, Step.CHECK),
        ({"kind": "population", "impact": Impact(uncovered=True)}, Step.AWAIT),
        ({"kind": "population", "impact": SLIGHT}, Step.WATCH),
    ],
)
def test_the_next_step_follows_the_cause_and_the_harm(facts, step):
    assert verdicts.next_step(*decide([evidence("drifted", **facts)])) == step


def test_every_doubt_has_words_of_its_own():
    reasons = get_args(Doubt.__annotations__["reason"])
    assert len({verdicts.doubt(Doubt(reason, "debt")) for reason in reasons}) == len(reasons) > 0
    assert (verdicts.doubt(Doubt("broken")), verdicts.doubt(None)) == ("the feed looks broken", None)


def test_a_change_names_the_bin_that_moved_most():
    frame = changed(debt=lambda frame: frame["debt"].mask(frame.index < 500))
    assert f"{verdicts.change(drift_tests(frame)['debt'])}." == BLANKS_WORDS
    assert verdicts.change(drift_tests(customers(0))["debt"]) == "debt: no rows"


@pytest.mark.parametrize(
    ("judged", "points", "step"),
    [
        (verdict(), [QUIET], ""),
        (
            verdict(evidence("large", watched=False, impact=SLIGHT)),
            [QUIET, "debt shifted, at little cost."],
            "",
        ),
        (verdict(evidence("large", watched=False)), [QUIET, "debt shifted, at an unknown cost."], ""),
        (verdict(evidence(fault=BLANKS)), [BLANKS_WORDS, "Its cost is unknown."], Step.MEND),
        (
            verdict(slices={"north": verdict(evidence(fault=BLANKS, impact=SLIGHT)), "south": verdict()}),
            [f"Only where region is north, {BLANKS_WORDS} This costs the model little there."],
            Step.MEND,
        ),
    ],
)
def test_a_summary_has_points_and_one_next_step(judged, points, step):
    assert verdicts.summary(judged) == (points, step)


def test_a_fault_beside_critical_drift_needs_both_steps_and_the_graver_comes_first():
    judged = verdict(evidence(fault=BLANKS), evidence("drifted", "income", "population", impact=MATERIAL))
    summary = verdicts.summary(judged, threshold=0.5)
    assert summary.next_step == "Mend the feed. If the rest of the change lasts, refresh the model."
    assert [point.split()[0] for point in summary.points] == ["income:", "debt:", "About", "Its"]
    assert re.fullmatch(
        r"About 4\d% of forecasts reach the decision threshold of 0.5, against 4\d% in the baseline.",
        summary.points[2],
    )


def test_a_summary_says_how_a_day_was_pooled():
    days = [DayPartition("a.csv", "", date(2026, 3, day), 60, True, "") for day in (1, 2)]
    small, pooled, month = timeline(days, min_rows=100)
    too_few = replace(verdict(evidence(suppressed="too_few_rows")), rows=60, min_rows=100)
    assert verdicts.summary(too_few, batch=small).text == (
        "Too few rows to judge: 60, where 100 are needed. They will be pooled with the following days."
    )
    assert verdicts.summary(verdict(), batch=pooled).points == [
        "Pooled with the small days since 2026-03-01.",
        QUIET,
    ]
    assert verdicts.summary(verdict(), batch=month).points == [QUIET]
