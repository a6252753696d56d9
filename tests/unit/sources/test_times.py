"""Spellings of dates and times."""

import pandas as pd
import pyarrow as pa
import pytest

from ssa.sources import times
from ssa.sources.values import Unreadable


def days(stamps, zone="UTC", form=None):
    return times.days(pa.array(stamps), zone, form).astype(str).tolist()


@pytest.mark.parametrize(
    "stamp",
    ["2026-03-14", "2026-03-14 23:59:59.5", "20260314", 20260314, "2026/3/14", "14/03/2026",
     "3/14/26 1:05 PM",
     "14.03.2026 09:00", "14 March 2026", "Mar 14, 2026", "14-Mar-26", 46095, "46095,99",
     "2026-03-15T01:00:00+02:00"],
)  # fmt: skip
def test_spellings_of_one_day(stamp):
    assert days([stamp]) == ["2026-03-14"]


def test_offsets_are_converted_and_bare_times_are_local():
    stamps = ["2026-03-14T23:30:00Z", "2026-03-14 23:30:00", "2026-03-14T23:30:00+09:00"]
    assert days(stamps, "Asia/Tokyo") == ["2026-03-15", "2026-03-14", "2026-03-14"]
    assert days([1773531000], "Asia/Tokyo", "s") == ["2026-03-15"]


def test_serial_dates_of_another_century_need_the_setting():
    with pytest.raises(Unreadable) as caught:
        days([25569])
    assert "`excel`" in caught.value.reason
    assert days(["25569", "2026-03-14"], form="excel") == ["1970-01-01", "2026-03-14"]
    assert days([41226], form="%d%m%y") == ["2026-12-04"]
    assert times.local_times(pa.array([46095.4166666667]), "UTC", None)[0] == pd.Timestamp("2026-03-14 10:00")


def test_day_and_month_are_never_guessed():
    with pytest.raises(Unreadable) as caught:
        days(["03/04/2026"])
    assert "reading.time_format" in caught.value.reason
    assert days(["03/04/2026", "13/04/2026"]) == ["2026-04-03", "2026-04-13"]
    assert days(["03/04/2026 10:00", "2026-04-05"], form="%d/%m/%Y") == ["2026-04-03", "2026-04-05"]
    for stamps in (
        ["13/04/2026", "04/13/2026"],
        ["10:30"],
        ["soon"],
        ["2026-02-30"],
        ["2026-01-01", ""],
        [24000],
    ):
        with pytest.raises(Unreadable):
            days(stamps)
