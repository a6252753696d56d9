import pytest

from ssa.alerting import signals
from ssa.alerting.signals import Cause
from ssa.drift.findings import Blanks, FailedRule, ThinPockets, Unscored
from ssa.profiling.distribution import FORECAST
from tests.unit.batches import MATERIAL, evidence, verdict

BLANKS = Blanks("debt", 500, 0.5, 0.0, feed_fault=True)
DEBT, FEED = Cause("drift", "debt"), Cause("feed", "debt")
NORTH_ONLY = {"north": verdict(evidence("drifted")), "south": verdict()}


@pytest.mark.parametrize(
    ("judged", "expected"),
    [
        (verdict(), {}),
        (verdict(evidence("large", watched=False)), {}),
        (verdict(evidence("lingering")), {DEBT: "ok"}),
        (verdict(evidence("drifted")), {DEBT: "warning"}),
        (verdict(forecast=evidence("large", FORECAST)), {Cause("drift", FORECAST): "critical"}),
        (verdict(evidence(fault=BLANKS)), {FEED: "warning"}),
        (verdict(findings=[FailedRule("debt", 9, 0.1, "at most 60")]), {Cause("rule", "debt"): "warning"}),
        (verdict(findings=[ThinPockets(None, 9, 0.2, 0.0, ())]), {Cause("pattern"): "warning"}),
        (verdict(findings=[Unscored(FORECAST, 1, 0.001)]), {}),
        (verdict(slices=NORTH_ONLY), {Cause("drift", "debt", "region = north"): "warning"}),
    ],
)
def test_a_verdict_gives_one_signal_for_each_cause(judged, expected):
    given = signals.of(judged)
    assert [(signal.cause, signal.severity) for signal in given] == list(expected.items())
    assert all((signal.detail is None) == (signal.severity == "ok") for signal in given)


def test_a_fault_is_one_signal_at_the_gravest_status_of_the_variables_that_it_moves():
    judged = verdict(evidence(fault=BLANKS), forecast=evidence("drifted", FORECAST, impact=MATERIAL))
    assert [(s.cause, s.severity) for s in signals.of(judged) if s.detail] == [(FEED, "critical")]


def test_drift_that_the_whole_batch_shows_names_its_slices_in_the_same_signal():
    [signal] = signals.of(verdict(evidence("drifted"), slices=NORTH_ONLY))
    assert (signal.cause, signal.detail.confined_to) == (DEBT, [("region", "north")])
