"""Faults in a detector's settings."""

import pytest

import ssa
from tests.unit.detectors.samples import BURST, PAIR, at, fuzzy, scores


@pytest.mark.parametrize(
    ("detector", "message"),
    [
        (fuzzy(1, when="faild"), "detector it: there is no column 'faild'. Did you mean 'failed'"),
        (fuzzy(1, when="event.faild"), "detector it: there is no column 'faild'"),
        (BURST | {"per": "usr"}, "detector it: there is no column 'usr'. Did you mean 'user'"),
        (BURST | {"rules": {"at_least": 99, "within": "1 day", "score": "cont"}}, "no column 'cont'"),
        (fuzzy(1, mitigated_by="othr"), "detector it: there is no detector 'othr'. Did you mean 'other'"),
        (fuzzy("other"), "depends on itself: (it -> other -> it|other -> it -> other)"),
        (fuzzy("1 +"), "detector it: `1 \\+` is not an SQL expression"),
        (fuzzy(1, when="true) OR (false"), "detector it: .* is not an SQL expression"),
        (fuzzy("1; SELECT 2"), "detector it: .* is not an SQL expression"),
        (fuzzy("user"), "detector it: Conversion Error"),
        (fuzzy(1, when="user > 0.5"), "detector it: .*It reads user as text"),
        (fuzzy("avg(failed::INT)"), "detector it: Binder Error"),
        (fuzzy("lead(failed) OVER ()"), "detector it: .* more than its own event"),
        (fuzzy("random()"), "detector it: .* more than its own event"),
        (fuzzy(1, when="ts < current_date"), "detector it: .* more than its own event"),
        (fuzzy("(SELECT 1 FROM staff)"), "detector it: .*staff"),
        (fuzzy(1.5), "detectors.it.*a score lies from 0 to 1"),
        (fuzzy(1, wen="failed"), "detectors.it.*unknown key 'wen'. Did you mean 'when'"),
        (BURST | {"kind": "brust"}, "detectors.it.*Did you mean 'burst'"),
        (PAIR | {"rules": {"at_least": 2, "within": 3, "score": 1}}, "detectors.it.*'3' is not a span"),
    ],
)
def test_a_fault_is_reported_with_the_detectors_name(detector, message):
    with pytest.raises(ssa.ConfigError, match=message):
        scores(at(range(3)), detector, {"other": fuzzy("it")})


def test_a_window_needs_a_time():
    with pytest.raises(ssa.ConfigError, match="detector it: its window needs `time`"):
        scores(at([0]), BURST, time=None)
    with pytest.raises(ssa.ConfigError, match="detector it: the table has no column 'when'"):
        scores(at([0]), BURST, time="when")
