"""Outcomes as they were delivered, and their join to the scored records."""

from collections.abc import Collection, Mapping, Sequence
from datetime import date
from pathlib import Path

import pyarrow as pa

from ssa.core.batches import Piece
from ssa.store.database import Row, Store

# `told` is the last word on each id and date: a later file, or a later row, corrects an earlier one.
_TOLD = """
CREATE OR REPLACE TEMP TABLE told AS
SELECT id, scored_on, known_on, count(*) AS times, row_number() OVER () AS telling,
    arg_max(outcome, (processed_at, arrival, o.row)) AS outcome,
    arg_max(acted, (processed_at, arrival, o.row)) AS acted
FROM private.outcomes o JOIN outcome_files USING (monitor, file)
WHERE monitor = $monitor GROUP BY id, scored_on, known_on"""

_SCORED = """
CREATE OR REPLACE TEMP TABLE scored AS
SELECT p.baseline, p.file, p.day, r.* EXCLUDE (filename, day)
FROM read_parquet($paths, filename = true, union_by_name = true) r
JOIN (SELECT unnest($paths) AS filename, unnest($versions) AS baseline, unnest($digests) AS digest) f
    USING (filename)
JOIN private.profiles p ON p.monitor = $monitor AND p.slice IS NULL
    AND (p.baseline, p.digest) = (f.baseline, f.digest) AND p.day = coalesce(r.day, p.day)"""

# An outcome with the day of scoring goes to that scoring; one with no date, to an id's only scoring. One with
# its own date goes to the latest scoring by then. With a horizon it also settles the earlier ones: an event
# within a scoring's horizon is its outcome, and any news from beyond the horizon means that none came.
_CLAIMS = """
CREATE OR REPLACE TEMP TABLE claims AS
WITH days AS (
    SELECT id, day, count(*) OVER (PARTITION BY id) AS scorings,
        lead(day) OVER (PARTITION BY id ORDER BY day) AS next_day
    FROM (SELECT DISTINCT id, day FROM scored WHERE id IS NOT NULL)
), pairs AS (
    SELECT *, known_on - day AS later, known_on >= day AND coalesce(known_on < next_day, true) AS latest
    FROM days JOIN told USING (id)
)
SELECT id, day, telling, acted, known_on,
    CASE WHEN scored_on IS NULL AND later > $horizon THEN 0 ELSE outcome END AS outcome
FROM pairs
WHERE CASE
    WHEN scored_on IS NOT NULL THEN scored_on = day
    WHEN known_on IS NULL THEN scorings = 1
    ELSE latest OR later > $horizon OR (later BETWEEN 0 AND $horizon AND outcome = 1)
END"""

_JOINED = """
CREATE OR REPLACE TEMP TABLE joined AS
SELECT s.* REPLACE (coalesce(c.outcome, s.outcome) AS outcome, coalesce(c.acted, s.acted, false) AS acted)
FROM scored s LEFT JOIN (
    SELECT id, day, bool_or(acted) AS acted,
        if($horizon IS NULL, arg_max(outcome, (known_on, telling)), max(outcome)) AS outcome
    FROM claims GROUP BY ALL
) c USING (id, day)"""


def entries(store: Store) -> dict[str, Row]:
    return {
        row["file"]: row
        for row in store.select("FROM outcome_files WHERE monitor = $monitor ORDER BY arrival")
    }


def record(store: Store, entry: Row, rows: pa.Table | None) -> None:
    """A file's rows replace those that it gave before, unless it was rejected."""
    store.change("DELETE FROM outcome_files WHERE monitor = $monitor AND file = $file", file=entry["file"])
    store.insert("outcome_files", [entry])
    if rows is not None:
        store.change(
            "DELETE FROM private.outcomes WHERE monitor = $monitor AND file = $file", file=entry["file"]
        )
        store.append("private.outcomes", rows, file=entry["file"])


def join(store: Store, records: Mapping[tuple[int, str], Path], event_horizon: int | None) -> Row:
    """Join for this connection, and count the outcomes that found no record."""
    versions, digests = map(list, zip(*records, strict=True))
    store.prepare(_TOLD)
    store.prepare(_SCORED, paths=list(map(str, records.values())), versions=versions, digests=digests)
    for step in _CLAIMS, _JOINED:
        store.prepare(step.replace("$horizon", "$horizon::INTEGER"), horizon=event_horizon)
    [counts] = store.select(
        """WITH fates AS (
            SELECT id, times, telling IN (SELECT telling FROM claims) AS used,
                coalesce(scored_on, known_on) IS NULL AND id IS NOT NULL
                    AND id IN (SELECT id FROM scored WHERE id IS NOT NULL) AS undated
            FROM told
        )
        SELECT count(*) AS outcomes, count(*) FILTER (used) AS matched,
            count(*) FILTER (NOT used AND NOT undated) AS unmatched,
            count(*) FILTER (NOT used AND undated) AS ambiguous, count(*) FILTER (times > 1) AS repeated,
            coalesce(min(id, 3) FILTER (NOT used AND NOT undated), []) AS unmatched_examples
        FROM fates"""
    )
    return counts


def tallies(store: Store) -> dict[tuple[str, date], Row]:
    """For each file and day: its records, how many are settled, and a digest of their outcomes."""
    rows = store.select(
        """SELECT file, day, count(*) FILTER (NOT acted) AS awaited, count(*) FILTER (acted) AS acted,
            count(outcome) FILTER (NOT acted) AS labelled, sum(hash(row, outcome, acted))::VARCHAR AS digest
        FROM joined WHERE NOT isnan(forecasts[1]) GROUP BY ALL"""
    )
    return {(row["file"], row["day"]): row for row in rows}


def labelled(store: Store, pieces: Collection[Piece]) -> pa.Table:
    days: Sequence[date] = [piece.day for piece in pieces]
    return store.table(
        """FROM joined SEMI JOIN (SELECT unnest($files) AS file, unnest($days) AS day) USING (file, day)
        WHERE day BETWEEN $first AND $last AND NOT isnan(forecasts[1])
        ORDER BY forecasts, outcome, file, row""",
        files=[piece.file for piece in pieces],
        days=days,
        first=min(days),
        last=max(days),
    )
