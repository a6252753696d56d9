"""A monitor over time: its calendar, and the numbers behind its charts."""

import calendar
from collections import defaultdict
from collections.abc import Sequence
from itertools import groupby

from ssa.markup.words import METRICS, rounded
from ssa.profiling.windows import GRAINS
from ssa.report.rows import Monitor, grouped
from ssa.store.database import Row
from ssa.store.published import Select

MOST_BATCHES = 400
_CHARTED = [name for name in METRICS if name not in {"trivial_accuracy", "net_value"}]
_ESTIMATES = "CASE WHEN reliable THEN 'estimate' ELSE 'doubtful' END"
_MEASURES = "CASE WHEN estimated THEN 'estimate' ELSE 'measured' END"


def months(monitor: Monitor) -> list[Row]:
    """The latest first. A day with rows under two baselines shows the later."""
    days = {batch["day"]: batch for batch in monitor.batches if batch["cadence"] == "daily"}
    calendars = []
    for first in sorted({day.replace(day=1) for day in days}, reverse=True):
        offset, length = calendar.monthrange(first.year, first.month)
        cells = [days.get(first.replace(day=day)) for day in range(1, length + 1)]
        calendars.append({"first": first, "offset": offset, "days": cells})
    return calendars


def views(select: Select, monitor: Monitor) -> list[Row]:
    """The charts by day or file, and by month, of the batches that could be judged."""
    condition = "WHERE monitor = $monitor"
    ranking = f"SELECT variable FROM importance {condition} ORDER BY baseline DESC, rank"
    ranks = select(ranking, monitor=monitor.name)
    drift = select(
        f"""SELECT baseline, batch, list(variable) AS variables, list(round(shift, 3)) AS shifts,
        list(if(status = 'ok' AND unusual <= 1, 'usual', status)) AS marks
        FROM drift {condition} GROUP BY ALL""",
        monitor=monitor.name,
    )
    metrics = select(
        " UNION ALL ".join(
            f"""SELECT baseline, batch, metric, {kind} AS kind, value, low, high, baseline_value
            FROM {table} {condition} AND metric IN $metrics"""
            for table, kind in [("estimates", _ESTIMATES), ("performance", _MEASURES)]
        ),
        monitor=monitor.name,
        metrics=_CHARTED,
    )
    charts = []
    for grain in GRAINS:
        batches = [b for b in monitor.series(grain) if b["status"] != "insufficient"][-MOST_BATCHES:]
        if not batches:
            continue
        places = {(batch["baseline"], batch["batch"]): i for i, batch in enumerate(batches)}
        shifts = _shifts(_placed(drift, places), len(batches))
        inputs = [name for name in dict.fromkeys(row["variable"] for row in ranks) if name in shifts]
        by_metric = grouped(_placed(metrics, places), "metric")
        charts.append(
            {
                "name": {"daily": "Days", "file": "Files", "monthly": "Months"}[batches[-1]["cadence"]],
                "axis": _axis(batches, monitor.baseline),
                "heat": [{"name": name} | shifts[name] for name in inputs],
                "forecast": shifts["(forecast)"],
                "metrics": {n: _lines(by_metric[n], len(batches)) for n in _CHARTED if n in by_metric},
            }
        )
    return charts


def _placed(rows: Sequence[Row], places: dict[tuple[int, str], int]) -> list[Row]:
    keyed = ((row, (row["baseline"], row["batch"])) for row in rows)
    return sorted((row | {"at": places[key]} for row, key in keyed if key in places), key=lambda r: r["at"])


def _axis(batches: Sequence[Row], current: int) -> Row:
    changes, at = [], 0
    for version, run in groupby([*(batch["baseline"] for batch in batches), current]):
        changes.append([at, version])
        at += len(list(run))
    names, pages = ([batch[column] for batch in batches] for column in ["batch", "page"])
    return {"names": names, "pages": pages, "baselines": changes[1:]}


def _shifts(drift: Sequence[Row], length: int) -> Row:
    """For each variable, its shifts, and the places where it alerts or is within normal variation."""
    by_variable: Row = defaultdict(
        lambda: {"shifts": [None] * length, "warning": [], "critical": [], "usual": []}
    )
    for row in drift:
        for name, shift, mark in zip(row["variables"], row["shifts"], row["marks"], strict=True):
            by_variable[name]["shifts"][row["at"]] = shift
            if mark in by_variable[name]:
                by_variable[name][mark].append(row["at"])
    return by_variable


def _lines(rows: Sequence[Row], length: int) -> Row:
    lines: Row = defaultdict(lambda: [None] * length)
    for row in rows:
        lines[row["kind"]][row["at"]] = [rounded(row[column]) for column in ["value", "low", "high"]]
        if row["baseline_value"] is not None:
            lines["holdout"][row["at"]] = [rounded(row["baseline_value"])]
    return dict(lines)
