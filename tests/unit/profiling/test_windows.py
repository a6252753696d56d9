from datetime import date, timedelta

import pytest

from ssa.profiling.windows import GRAINS, Window


@pytest.mark.parametrize(
    ("day", "grain", "name", "last_day"),
    [
        (date(2026, 3, 14), "daily", "2026-03-14", date(2026, 3, 14)),
        (date(2026, 1, 31), "monthly", "2026-01", date(2026, 1, 31)),
        (date(2026, 2, 1), "monthly", "2026-02", date(2026, 2, 28)),
        (date(2028, 2, 10), "monthly", "2028-02", date(2028, 2, 29)),
        (date(2026, 12, 31), "monthly", "2026-12", date(2026, 12, 31)),
    ],
)
def test_a_window_follows_the_calendar(day, grain, name, last_day):
    window = Window.containing(day, grain)
    assert (window.name, window.last_day, window.month.name) == (name, last_day, name[:7])


@pytest.mark.parametrize("grain", GRAINS)
def test_every_day_is_in_exactly_one_window(grain):
    days = [date(2027, 12, 1) + timedelta(n) for n in range(130)]
    windows = {Window.containing(day, grain) for day in days}
    for day in days:
        assert [window for window in windows if day in window] == [Window.containing(day, grain)]
