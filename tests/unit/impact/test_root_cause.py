import numpy as np
import pytest

from ssa.drift import data_issues, findings
from ssa.impact.replay import ReplaySet
from ssa.impact.root_cause import diagnose
from ssa.profiling.distribution import FORECAST
from tests.unit.batches import changed, customers, drift_tests, fitted, indebted, profile, score

REPLAY = ReplaySet(fitted(), score)
DEBT = customers()["debt"]


def diagnosis(frame):
    batch, tests = profile(frame), list(drift_tests(frame).values())
    return diagnose(REPLAY, batch, tests, data_issues.inspect(fitted(), batch, tests), alpha=0.01)


def of_inputs(diagnosed):
    return {
        name: (cause.kind, cause.fault and type(cause.fault), cause.blatant)
        for name, cause in diagnosed.causes.items()
        if cause.kind and name != FORECAST
    }


def test_a_healthy_batch_needs_no_edit():
    diagnosed = diagnosis(customers())
    assert (of_inputs(diagnosed), diagnosed.reweighted, diagnosed.damage) == ({}, False, {})


def test_inputs_that_move_in_step_are_a_population_which_the_weights_reproduce():
    diagnosed = diagnosis(indebted())
    assert of_inputs(diagnosed) == dict.fromkeys(["debt", "income", "spending"], ("population", None, False))
    assert (diagnosed.reweighted, diagnosed.damage) == (True, {})
    mean = np.average(REPLAY.rows.columns["debt"], weights=diagnosed.weights)
    assert mean == pytest.approx(indebted()["debt"].mean(), abs=1)


@pytest.mark.parametrize(
    ("debt", "cause"),
    [
        (DEBT + 8, ("values", None, False)),
        (DEBT.mask(DEBT.index < 500), ("feed", findings.Blanks, False)),
        (DEBT * 1000, ("feed", findings.OutOfRange, True)),
        (np.nan, ("feed", findings.Empty, True)),
        (DEBT.to_numpy()[::-1], ("feed", findings.BadJoin, False)),
    ],
    ids=["shifted", "blanks", "unit", "empty", "join"],
)
def test_an_input_that_changes_alone_is_damaged(debt, cause):
    diagnosed = diagnosis(changed(debt=debt))
    assert of_inputs(diagnosed) == {"debt": cause}
    assert (diagnosed.reweighted, list(diagnosed.damage)) == (False, ["debt"])
    assert np.array_equal(diagnosed.damaged_forecasts["debt"], REPLAY.rescored(diagnosed.damage))


def test_a_fault_is_found_beside_a_changed_population():
    causes = diagnosis(indebted().assign(noise=np.nan)).causes
    assert (causes["noise"].kind, causes["debt"].kind) == ("feed", "population")
