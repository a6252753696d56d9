from datetime import UTC, date, datetime

import pytest

from ssa.profiling.batches import DayPartition
from ssa.profiling.dating import placed

MARCH = ["2026-03-02", "2026-03-03", "2026-03-04"]
READ = datetime(2029, 6, 10, tzinfo=UTC)


@pytest.mark.parametrize(
    ("days", "misdated"),
    [
        (["2029-06-10", "2029-06-11", "2029-06-12"], {"2029-06-12": "2029-06-11"}),
        (["1970-01-21"], {"1970-01-21": "2029-06-10"}),
        (["2016-03-03", *MARCH, "2027-03-05"], {"2016-03-03": MARCH[2], "2027-03-05": MARCH[2]}),
        ([*MARCH, "2027-03-05", "2027-03-06", "2027-03-07"], {}),
        ([*MARCH, "2029-06-09"], {}),  # a backfill, and then today's feed
        (["2024-12-31", "2025-12-31", "2026-12-31"], {}),
    ],
)
def test_a_misdated_day_is_filed_under_the_newest_plausible_one(days, misdated):
    partitions = [DayPartition(day, "", date.fromisoformat(day), 9, True, "", read_at=READ) for day in days]
    assert {p.file: str(p.filed) for p in placed(partitions) if p.filed} == misdated
