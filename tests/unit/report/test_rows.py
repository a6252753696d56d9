"""The rows that pages are drawn from."""

import duckdb

from ssa.report.rows import _HITS


def test_a_hit_counts_for_its_batch_and_its_month_even_if_its_day_is_not_judged():
    with duckdb.connect() as connection:
        connection.execute(
            """CREATE TABLE batches AS SELECT 'm' monitor, 1 baseline, 'a.csv' batch,
                DATE '2026-04-02' AS day;
            CREATE TABLE detector_hits AS SELECT 'm' monitor, 1 baseline, 'd' detector, 'r' AS rule,
                'warning' severity, unnest(['a.csv', '2026-03-01', '2026-03-02']) batch"""
        )
        hits = dict(connection.execute(f"{_HITS} SELECT batch, hits FROM hits").fetchall())
    assert hits == {"a.csv": 1, "2026-04": 1, "2026-03-01": 1, "2026-03-02": 1, "2026-03": 2}
