"""Which events a window holds."""

from tests.unit.detectors.samples import BURST, PAIR, at, scores


def test_a_window_is_a_maximum_with_both_ends_included():
    assert scores(at([0, 1, 2, 3, 180]), BURST) == [0, 0, 0, 0, 0.3]
    assert scores(at([0, 1, 2, 3, 181]), BURST) == [0] * 5


def test_events_at_one_time_see_each_other_and_blanks_see_nothing():
    assert scores(at([0] * 5), BURST) == [0.3] * 5
    assert scores(at([0, 0, None, None], user=[None, None, "ann", "ann"]), PAIR) == [0] * 4


def test_entities_may_be_long_numbers_or_several_columns():
    assert scores(at(range(3), user=[2**60, 2**60 + 1, 2**60]), PAIR) == [0, 0, 1]
    assert scores(at(range(5), app=["a", "b", "a", None, None]), PAIR | {"per": ["user", "app"]}) == [
        0,
        0,
        1,
        0,
        0,
    ]
