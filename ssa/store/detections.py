"""Detectors' hits, and the events that they were found in."""

from collections.abc import Collection, Mapping, Sequence

import pyarrow as pa

from ssa.alerting.details import DetectorHits
from ssa.decision.status import Status
from ssa.profiling.batches import DayPartition
from ssa.sources.raw import LoadedTable, RawChunk
from ssa.store import ledger
from ssa.store.database import Row, Store


def keep(store: Store, new: Mapping[DayPartition, pa.Table]) -> None:
    """Store day partitions' events, for later windows to look back on."""
    rows = [{"file": key.file, "day": key.day, "bulk": store.put(table)} for key, table in new.items()]
    store.insert("private.events", rows)


def remove(store: Store, partitions: Collection[DayPartition]) -> None:
    """Delete day partitions' events and hits. What is left of their files will be scored again."""
    if partitions:
        ledger.remove(store, partitions, ["private.events"])
        ledger.forget(store, [partition.file for partition in partitions], ["private.detected"])
        store.change(
            "DELETE FROM detector_hits WHERE monitor = $monitor AND {file: file, batch: batch} IN $keys",
            keys=[{"file": partition.file, "batch": partition.batch} for partition in partitions],
        )
        store.change(
            """DELETE FROM private.held_files WHERE monitor = $monitor
            AND file NOT IN (SELECT file FROM private.events WHERE monitor = $monitor)"""
        )


def events(store: Store, partitions: Collection[DayPartition]) -> dict[DayPartition, pa.Table]:
    """A day that has expired, or was read under a baseline with no detectors, has none."""
    return store.get_each("private.events", partitions)


def held_file(store: Store, file: str) -> LoadedTable:
    """The rows of a file that version 0.1.0 read, whose records have no inputs. They read as it did."""
    sql = """SELECT mark, bulk FROM private.held_files
        WHERE monitor = $monitor AND file = $file ORDER BY position"""
    rows = store.select(sql, file=file)
    parts = [(store.get(row["bulk"]), row["mark"]) for row in rows]
    chunks = (RawChunk({n: t[n].combine_chunks() for n in t.column_names}, decimal=mark) for t, mark in parts)
    return LoadedTable(tuple(chunks))


def contexts(store: Store) -> dict[str, str]:
    """For each file, a digest of the events that its hits were worked out from."""
    rows = store.select("SELECT file, context FROM private.detected WHERE monitor = $monitor")
    return {row["file"]: row["context"] for row in rows}


def replace_hits(store: Store, version: int, contexts: Mapping[str, str], hits: Sequence[pa.Table]) -> None:
    """Store some files' hits in place of their earlier ones, with the context of each file."""
    ledger.forget(store, list(contexts), ["detector_hits", "private.detected"])
    store.insert("private.detected", [{"file": file, "context": contexts[file]} for file in contexts])
    if hits:
        store.append("detector_hits", pa.concat_tables(hits), baseline=version)


def grade(store: Store, levels: Mapping[str, Row], files: Sequence[str], batch: str | None) -> None:
    """Set the severity of the hits of some files and a batch. If none changes, nothing is written."""
    for detector, limits in levels.items():
        severity = "CASE WHEN score >= $critical THEN 'critical' WHEN score >= $warning THEN 'warning' END"
        stale = f"""monitor = $monitor AND detector = $detector AND (file IN $files OR batch = $batch)
            AND severity IS DISTINCT FROM {severity}"""
        values = {"detector": detector, "files": files, "batch": batch, **limits}
        if store.select(f"SELECT 1 FROM detector_hits WHERE {stale} LIMIT 1", **values):
            store.change(f"UPDATE detector_hits SET severity = {severity} WHERE {stale}", **values)


def alerting(store: Store, version: int) -> list[tuple[DetectorHits, Status]]:
    """For each detector and batch with hits that alert: how many, the highest, and its severity."""
    rows = store.select(
        """SELECT detector, batch, count(*) AS hits,
            first({score: score, severity: severity, rule: rule}
                ORDER BY score DESC, happened_at, entity, rule) AS highest
        FROM detector_hits WHERE monitor = $monitor AND baseline = $version AND severity IS NOT NULL
        GROUP BY ALL ORDER BY ALL""",
        version=version,
    )
    flat = (row | row["highest"] for row in rows)
    return [(DetectorHits(*(row[name] for name in DetectorHits._fields)), row["severity"]) for row in flat]
