"""Read what the pages show, in bulk. Pages may be mailed or hosted, so they read no row-level column."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from ssa.profiling.windows import Grain, Window
from ssa.report import paths
from ssa.store.database import Row
from ssa.store.published import Select

# Hits leave the database only as counts. Each counts for its own batch and for its month.
_HITS = """WITH hits AS (
    SELECT monitor, baseline, batch, detector, rule, sum(n) AS hits, sum(alerting) AS alerting FROM (
        SELECT * REPLACE (unnest([batch, strftime(coalesce(day, try_cast(batch AS DATE)), '%Y-%m')]) AS batch)
        FROM (
            SELECT monitor, baseline, batch, detector, rule, count(*) AS n, count(severity) AS alerting
            FROM detector_hits GROUP BY ALL
        ) LEFT JOIN (SELECT monitor, baseline, batch, day FROM batches) USING (monitor, baseline, batch)
    ) GROUP BY ALL
)"""
_GRAVEST = "list_position(['critical', 'warning', 'ok', 'insufficient'], status)"
_DETAILS = {
    "drift": f"ORDER BY change_rank, {_GRAVEST}, shift DESC, variable",
    "bins": "ORDER BY variable, position",
    "estimates": "ORDER BY metric",
    "performance": "ORDER BY metric",
    "data_findings": "ORDER BY share DESC, message",
    "checks": "ORDER BY share DESC, variable, expectation",
    "reason_mix": "ORDER BY share DESC, variable, segment",
    "hits": "ORDER BY alerting DESC, hits DESC, detector, rule",
    "slice_drift": f"""QUALIFY 1 = row_number() OVER (
        PARTITION BY batch, slice, level ORDER BY {_GRAVEST}, watched DESC, shift DESC, variable
    ) ORDER BY {_GRAVEST}, slice, level""",
}
_HASHES = " UNION ALL ".join(
    f"SELECT monitor, baseline, batch, hash(*COLUMNS(*)) AS digest FROM {table}" for table in _DETAILS
)
_LISTS = {
    "baselines": "FROM baselines ORDER BY baseline",
    "batches": f"""{_HITS}
        SELECT b.*, r.points, r.next_step, coalesce(e.status, 'pending') AS outcomes, e.rule AS outcomes_rule,
            e.summary AS outcomes_summary, a.summary AS advice, digest
        FROM batches b JOIN reports r USING (monitor, baseline, batch)
        LEFT JOIN evaluations e USING (monitor, baseline, batch)
        LEFT JOIN refresh_advice a USING (monitor, baseline, batch)
        LEFT JOIN (SELECT monitor, baseline, batch, sum(digest) AS digest FROM ({_HASHES}) GROUP BY ALL)
            USING (monitor, baseline, batch)
        LEFT JOIN (SELECT monitor, file AS batch, arrival FROM files) USING (monitor, batch)
        ORDER BY b.day, b.cadence <> 'monthly', baseline, arrival""",
    "alerts": "SELECT * EXCLUDE (message, evidence, notified, announced_at) FROM alerts ORDER BY id",
    # An alert's detail repeats its message, which the page shows already.
    "history": """SELECT * REPLACE (coalesce('Alert ' || alert || ' ' || action, detail) AS detail)
        FROM history ORDER BY happened_at, action""",
    "findings": "FROM findings ORDER BY grade, message",
}
_MONITORS = """SELECT monitor AS name, m.baseline, data_due AS due,
        max(processed_at) FILTER (state = 'processed' AND rows > 0) AS delivered
    FROM monitors m LEFT JOIN files USING (monitor) GROUP BY ALL ORDER BY name"""
_MODEL = {
    "importance": "rank",
    "segments": "position",
    "interactions": "strength DESC",
    "clusters": "cluster",
}


@dataclass(frozen=True)
class Monitor:
    """One monitor's rows, as the pages need them."""

    name: str
    baseline: int
    baselines: list[Row]
    batches: list[Row]
    """In order of time. Each has a `digest` of its rows in the other tables."""
    alerts: list[Row]
    history: list[Row]
    findings: list[Row]
    delivered: datetime | None
    due: datetime | None

    @property
    def folder(self) -> str:
        return paths.monitor(self.name)

    def series(self, grain: Grain) -> list[Row]:
        """The batches of one grain that were not rejected."""
        return [row for row in self.batches if row["status"] != "rejected" and row["window"].grain == grain]


def monitors(select: Select) -> list[Monitor]:
    """Every monitor in the store."""
    lists = {name: select(sql) for name, sql in _LISTS.items()}
    for row in lists["batches"]:
        row["window"] = Window.containing(row["day"], "daily" if row["cadence"] == "file" else row["cadence"])
        row["page"] = paths.batch(row)
        row["review"] = paths.batch(row, "review") if row["cadence"] == "monthly" else None
    by_monitor: Row = {name: grouped(rows, "monitor") for name, rows in lists.items()}
    return [
        Monitor(**row, **{table: rows[row["name"]] for table, rows in by_monitor.items()})
        for row in select(_MONITORS)
    ]


def details(select: Select, monitor: str, baseline: int, batches: Sequence[str]) -> list[Row]:
    """For each of some batches, its rows in every other table."""
    condition = "monitor = $monitor AND baseline = $baseline AND batch IN (SELECT unnest($batches))"
    values = {"monitor": monitor, "baseline": baseline, "batches": batches}
    by_table = {}
    for table, order in _DETAILS.items():
        sql = f"{_HITS * (table == 'hits')} SELECT * EXCLUDE (monitor, baseline) FROM {table}"
        by_table[table] = grouped(select(f"{sql} WHERE {condition} {order}", **values), "batch")
    return [{table: rows[batch] for table, rows in by_table.items()} for batch in batches]


def model(select: Select, monitor: str, baseline: int, tables: Iterable[str] = _MODEL) -> Row:
    """A baseline's rows in the tables that describe its model."""
    sql = "FROM {} WHERE monitor = $monitor AND baseline = $baseline ORDER BY {}"
    return {t: select(sql.format(t, _MODEL[t]), monitor=monitor, baseline=baseline) for t in tables}


def grouped(rows: Iterable[Row], column: str) -> defaultdict[Any, list[Row]]:
    """Rows by their value in one column."""
    groups = defaultdict(list)
    for row in rows:
        groups[row[column]].append(row)
    return groups
