from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from ssa.drift import data_issues, findings
from ssa.profiling.distribution import FORECAST
from tests.unit.batches import changed, customers, drift_tests, fitted, profile, score

HEALTHY = customers()
DEBT, REGION, NOISE = HEALTHY["debt"], HEALTHY["region"], HEALTHY["noise"]
HALF, ONE = HEALTHY.index < 500, HEALTHY.index == 0


def issues(frame, forecasts=None, baseline=None, **fields):
    tests = [replace(test, **fields) for test in drift_tests(frame, forecasts=forecasts).values()]
    return data_issues.inspect(baseline or fitted(), profile(frame, forecasts), tests)


def grade(inspected):
    return "blatant" if inspected.blatant else "fault" if inspected.fault else "note"


def test_a_healthy_batch_has_none():
    assert {(i.findings, i.fault, i.onsets) for i in issues(HEALTHY).values()} == {((), None, ())}


@pytest.mark.parametrize(
    ("name", "values", "kinds", "expected"),
    [
        ("debt", np.nan, ["empty"], "blatant"),
        ("debt", DEBT.mask(HALF), ["blanks"], "fault"),
        ("debt", DEBT.mask(ONE), ["blanks"], "note"),
        ("debt", DEBT.mask(HALF, 50.0), ["spike"], "fault"),
        ("debt", DEBT.mask(HALF, -999.0), ["spike", "range"], "fault"),
        ("debt", -999.0, ["spike", "constant"], "blatant"),
        ("debt", DEBT * 1000, ["range"], "blatant"),
        ("debt", DEBT / 1000, ["range"], "blatant"),
        ("debt", DEBT + 25, ["range"], "note"),
        ("debt", DEBT.mask(ONE, 1e6), ["range"], "note"),
        ("debt", (DEBT + 20 * HALF).mask(ONE, 1e6), ["range"], "note"),  # no new unit
        ("region", REGION.cat.rename_categories({"west": "WEST"}), ["new_levels"], "fault"),
        ("region", pd.Categorical(np.where(ONE, "east", REGION)), ["new_levels"], "note"),
        ("region", pd.Categorical(["north"] * 1000), ["constant"], "note"),
        ("noise", NOISE.ffill().bfill(), ["vanished_blanks"], "fault"),
        ("noise", NOISE.ffill().bfill() / 2 + 1, ["vanished_blanks"], "note"),  # the values moved too
    ],
)
def test_each_oddity_is_named_and_graded(name, values, kinds, expected):
    inspected = issues(changed(**{name: values}))[name]
    assert ([finding.kind for finding in inspected.findings], grade(inspected)) == (kinds, expected)


def test_findings_hold_the_values_that_they_are_about():
    [blanks] = issues(changed(debt=DEBT.mask(HALF)))["debt"].findings
    assert blanks == findings.Blanks("debt", 500, 0.5, 0.0, feed_fault=True)
    [far] = issues(changed(debt=DEBT.mask(ONE, 1e6)))["debt"].findings
    assert (str(far.bounds), far.farthest) == ("about 10 to 90", None)
    [far] = issues(changed(debt=DEBT.mask(DEBT.index < 20, 999).mask(ONE, 1e6)))["debt"].findings
    assert far.farthest == 999
    rare = [f"{letter}{n}" for letter in "az" for n in range(60)]  # more than a profile counts exactly
    regions = pd.Categorical(["east"] * 100 + ["up"] * 300 + ["north"] * 480 + rare)
    assert issues(changed(region=regions))["region"].fault.levels == ("up", "east")


@pytest.mark.parametrize(("debt", "expected"), [(DEBT.mask(HALF, 50.0), "note"), (np.nan, "blatant")])
def test_what_trainings_own_days_did_is_no_fault_unless_it_is_blatant(debt, expected):
    assert grade(issues(changed(debt=debt), seasonal_ratio=0.3)["debt"]) == expected


@pytest.mark.parametrize(("logged", "expected"), [(True, "blatant"), (False, "fault")])
def test_only_logged_forecasts_can_be_blatantly_broken(logged, expected):
    baseline = replace(fitted(), distribution=replace(fitted().distribution, logged=logged))
    assert grade(issues(HEALTHY, np.full((1000, 1), 0.5), baseline)[FORECAST]) == expected


def test_a_batch_reports_unscored_rows_and_rules_that_fail_more_than_they_may():
    forecasts = np.where(ONE[:, None], np.nan, score(HEALTHY))
    batch = replace(profile(HEALTHY, forecasts), failed={("debt", "low"): 100, ("debt", "high"): 100})
    allowed = {("debt", "low"): 0.1, ("debt", "high"): 0.05, ("income", "low"): 0}
    drift = drift_tests(HEALTHY, forecasts=forecasts)[FORECAST].drift
    assert list(data_issues.of_batch(batch, drift, allowed)) == [
        findings.Unscored(FORECAST, 1, 0.001),
        findings.FailedRule("debt", 100, 0.1, "high"),
    ]
