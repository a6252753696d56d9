"""What is stored about each judged batch."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from typing import Literal, NamedTuple

from ssa.alerting.details import Message
from ssa.alerting.signals import Cause, Signal
from ssa.decision.status import Status
from ssa.decision.verdict import Verdict
from ssa.drift.feed_health import ROWS
from ssa.drift.onset import Onset, Place, Recent, Symptoms, Trace
from ssa.policy import POLICY
from ssa.profiling.batches import Batch, Cadence
from ssa.profiling.distribution import FORECAST
from ssa.store.database import Row, Store
from ssa.wording.alerts import describe

_DETAILS = ["drift", "bins", "checks", "data_findings", "reasons", "reason_mix", "estimates", "slice_drift"]
_TABLES = ("batches", "reports", "onsets", "private.signals", "private.traces", *_DETAILS)


class Key(NamedTuple):
    """What identifies a batch within a monitor."""

    baseline: int
    batch: str


@dataclass(frozen=True)
class JudgedBatch:
    """A row of the `batches` table."""

    baseline: int
    batch: str
    cadence: Cadence
    day: date
    status: Status | Literal["rejected"]
    evidence: str
    rows: int | None = None
    judged_rows: int | None = None
    judged_from: date | None = None
    thin_share: float | None = None

    @classmethod
    def of(cls, version: int, batch: Batch, verdict: Verdict) -> "JudgedBatch":
        """A batch's row, from its verdict."""
        tested = batch.rows, verdict.rows, batch.first_day, verdict.thin_share
        return cls(version, batch.name, batch.cadence, batch.day, verdict.status, batch.evidence, *tested)

    @property
    def key(self) -> Key:
        return Key(self.baseline, self.batch)


@dataclass(frozen=True)
class Result:
    """All that is stored of one judged batch."""

    batch: JudgedBatch
    summary: Message
    signals: Sequence[Signal] = ()
    details: Mapping[str, list[Row]] = field(default_factory=dict)
    """The batch's rows in the other tables."""


def batches(store: Store) -> dict[Key, JudgedBatch]:
    """All of the monitor's judged batches."""
    rows = store.select("SELECT * EXCLUDE (monitor, judged_at) FROM batches WHERE monitor = $monitor")
    return {batch.key: batch for batch in (JudgedBatch(**row) for row in rows)}


def remove(store: Store, keys: Collection[Key], tables: Sequence[str] = _TABLES) -> None:
    """Delete these batches' rows from the tables."""
    for version in {key.baseline for key in keys}:
        names = [key.batch for key in keys if key.baseline == version]
        for table in tables:
            sql = f"DELETE FROM {table} WHERE monitor = $monitor AND baseline = $version AND batch IN $names"
            store.change(sql, version=version, names=names)


def add(store: Store, results: Sequence[Result]) -> None:
    """Store the results, with one insert for each table."""
    rows: dict[str, list[Row]] = defaultdict(list)
    for result in results:
        summary = result.summary
        tables: dict[str, list[Row]] = {
            "batches": [vars(result.batch) | {"judged_at": store.now}],
            "reports": [{"summary": summary.text, "points": summary.points, "next_step": summary.next_step}],
            "private.signals": list(map(_signal_row, result.signals)),
            **result.details,
        }
        for table, added in tables.items():
            rows[table] += [row | result.batch.key._asdict() for row in added]
    for table, added in rows.items():
        store.insert(table, added)


def pick_reasons(store: Store, version: int, batches: Sequence[Batch], records: int) -> None:
    """Give each batch the reasons of its own highest forecasts, whichever files they came in."""
    members = [
        (b.name, p.file, p.day) for b in batches for p in b.partitions if (p.filed or p.day) in b.window
    ]
    names, files, days = map(list, zip(*members, strict=True))
    sql = """INSERT INTO reasons BY NAME
        SELECT * EXCLUDE (day, priority) FROM private.reasons
        JOIN (SELECT unnest($names) AS batch, unnest($files) AS file, unnest($days) AS day) USING (file, day)
        WHERE monitor = $monitor AND baseline = $version
        QUALIFY dense_rank() OVER (PARTITION BY batch ORDER BY priority DESC, file, row) <= $records"""
    store.change(sql, version=version, records=records, names=names, files=files, days=days)


def signals(store: Store, version: int) -> dict[str, list[Signal]]:
    """Each batch's, by its name."""
    by_batch = defaultdict(list)
    sql = "FROM private.signals WHERE monitor = $monitor AND baseline = $version ORDER BY rowid"
    for row in store.select(sql, version=version):
        message = None if row["severity"] == "ok" else Message(*(row[name] for name in Message._fields))
        cause = Cause(row["kind"], row["variable"], row["slice"])
        by_batch[row["batch"]].append(Signal(cause, row["severity"], message))
    return by_batch


def too_small(store: Store, version: int) -> set[str]:
    """The batches that had too few rows to test, even if a fault gave them another status."""
    sql = """SELECT batch FROM drift WHERE monitor = $monitor AND baseline = $version
        AND status = 'insufficient' GROUP BY batch"""
    return {row["batch"] for row in store.select(sql, version=version)}


def recent(store: Store, version: int, earlier: Sequence[str]) -> Recent:
    """What a batch that follows these is compared with."""
    sql = """FROM private.traces
        JOIN (SELECT unnest($names::VARCHAR[]) AS batch, unnest(range($total)) AS place) USING (batch)
        WHERE monitor = $monitor AND baseline = $version
        QUALIFY row_number() OVER (PARTITION BY slice, level, variable ORDER BY place DESC) <= $count
        ORDER BY place"""
    by_place = defaultdict(list)
    for row in store.select(sql, version=version, names=earlier, total=len(earlier), count=POLICY.min_days):
        by_place[_place(row)].append(Trace(Symptoms(*row["sizes"]), row["suspect"], Symptoms(*row["jumps"])))
    return dict(by_place)


def onsets(store: Store, version: int, names: Sequence[str]) -> dict[str, list[tuple[Place, Onset]]]:
    """These batches' comparisons with the ones before them. A batch in which nothing changed has none."""
    sql = "FROM onsets WHERE monitor = $monitor AND baseline = $version AND batch IN $names::VARCHAR[]"
    by_batch = defaultdict(list)
    for row in store.select(sql, version=version, names=names):
        by_batch[row["batch"]].append((_place(row), Onset(*(row[name] for name in Onset._fields))))
    return dict(by_batch)


def traces(store: Store, key: Key) -> dict[Place, Trace]:
    """One batch's."""
    return {place: trace for place, [trace] in recent(store, key.baseline, [key.batch]).items()}


def trace_rows(latest: Mapping[Place, Trace]) -> list[Row]:
    """One batch's rows in `private.traces`."""
    return [
        {"slice": key and key[0], "level": key and key[1], "variable": name, **trace._asdict()}
        for (key, name), trace in latest.items()
    ]


def replace_traces(store: Store, key: Key, latest: Mapping[Place, Trace]) -> None:
    """A batch's jumps change with the batches before it, even if its verdict does not."""
    remove(store, [key], ["private.traces"])
    store.insert("private.traces", trace_rows(latest), **key._asdict())


def critical_shifts(store: Store, version: int) -> dict[str, dict[Cause, float]]:
    """How far each critical variable moved, by batch. A forecast's classes count as the forecast."""
    sql = """SELECT batch, coalesce(i.variable, $forecast) AS variable, max(shift) AS shift
        FROM drift LEFT JOIN importance i USING (monitor, baseline, variable)
        WHERE monitor = $monitor AND baseline = $version AND status = 'critical' GROUP BY ALL"""
    shifts: dict[str, dict[Cause, float]] = defaultdict(dict)
    for row in store.select(sql, version=version, forecast=FORECAST):
        shifts[row["batch"]][Cause("drift", row["variable"])] = row["shift"]
    return shifts


def broken(store: Store, version: int) -> set[str]:
    """The batches with a feed fault that is critical, or costly under a policy that does not look at harm.

    Rows that are only too few or too many are still true, and so break nothing.
    A day that is too small to test goes with the verdict that pools it, or until then with the last one.
    """
    sql = """WITH faulty AS (
            SELECT batch FROM private.signals
            WHERE monitor = $monitor AND baseline = $version AND kind = 'feed' AND severity = 'critical'
                AND variable IS DISTINCT FROM $rows
            UNION SELECT batch FROM drift
            WHERE monitor = $monitor AND baseline = $version AND cause = 'feed' AND loss_rise >= harm_loss
        ), judged AS (
            SELECT batch, day,
                CASE WHEN batch IN (FROM faulty) THEN true WHEN batch NOT IN $small::VARCHAR[] THEN false END
                AS broken
            FROM batches WHERE monitor = $monitor AND baseline = $version AND cadence = 'daily'
        )
        FROM faulty UNION (
            SELECT batch FROM judged QUALIFY coalesce(
                last_value(broken IGNORE NULLS) OVER (ORDER BY day DESC),
                last_value(broken IGNORE NULLS) OVER (ORDER BY day)
            )
        )"""
    small = list(too_small(store, version))
    return {row["batch"] for row in store.select(sql, version=version, rows=ROWS, small=small)}


def worse_than_their_faults(store: Store, version: int) -> set[str]:
    """The batches whose measured loss rose materially beyond twice what their feed faults should cost."""
    sql = """SELECT batch FROM drift JOIN performance p USING (monitor, baseline, batch)
        WHERE monitor = $monitor AND baseline = $version AND cause = 'feed' AND metric IN ('log_loss', 'mae')
        GROUP BY batch HAVING count(loss_rise) = count(*)
        AND max(p.low / p.baseline_value) - 1 > 2 * sum(greatest(loss_rise, 0)) + $material"""
    return {row["batch"] for row in store.select(sql, version=version, material=POLICY.large_share)}


def _place(row: Row) -> Place:
    return None if row["slice"] is None else (row["slice"], row["level"]), row["variable"]


def _signal_row(signal: Signal) -> Row:
    message = describe(signal.detail) if signal.detail else Message([])
    return {**signal.cause._asdict(), "severity": signal.severity, **message._asdict()}
