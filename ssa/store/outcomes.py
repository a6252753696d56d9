"""Outcomes as they were delivered, and their join to the scored records."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from datetime import date, datetime
from pathlib import Path

import pyarrow as pa

from ssa.profiling.batches import DayPartition
from ssa.store import evaluations, receipts
from ssa.store.database import Row, Store
from ssa.store.ledger import Entry
from ssa.store.pairing import INPUT
from ssa.store.receipts import Receipt

Records = Mapping[tuple[int, str], Path]
"""Files of scored records, by baseline and name."""

_STORED = "private.outcomes WHERE monitor = $monitor"

_RECORDS = f"""
SELECT p.baseline, p.file, p.day, p.seen_at, r.* EXCLUDE (day)
FROM (
    SELECT COLUMNS(lambda name: NOT starts_with(name, '{INPUT}'))
    FROM read_parquet($paths, filename = true, union_by_name = true)
    UNION ALL BY NAME SELECT NULL::TIMESTAMP AS time WHERE false
) r
JOIN (SELECT unnest($paths) AS filename, unnest($versions) AS baseline, unnest($names) AS records) f
    USING (filename)
JOIN private.profiles p ON p.monitor = $monitor
    AND (p.baseline, p.records) = (f.baseline, f.records) AND p.day = coalesce(r.day, p.day)"""

# What an id's outcome is depends on that id's rows alone, so the others can be left out of the join.
_TOUCHED = """
CREATE OR REPLACE TEMP TABLE touched AS
SELECT id FROM private.outcomes WHERE monitor = $monitor AND digest IN (SELECT unnest($new::VARCHAR[]))"""

_SCORED = f"""
CREATE OR REPLACE TEMP TABLE scored AS
SELECT * EXCLUDE (filename) FROM ({_RECORDS})
WHERE filename IN (SELECT unnest($recent)) OR id IN (SELECT id FROM read_parquet($recent))"""

_SCORINGS = """
CREATE OR REPLACE TEMP TABLE scorings AS
SELECT id, day, max(baseline) AS baseline, count(*) AS records, min(seen_at) AS seen_at,
    lead(day) OVER (PARTITION BY id ORDER BY day) AS next_day
FROM scored WHERE id IS NOT NULL GROUP BY id, day"""

# An outcome with its record's very time is for that record, whichever time zone gave either its day.
# An outcome with no date is for the only scoring that its id had when it arrived, or for the only one since.
_LABEL_EVENTS = """
CREATE OR REPLACE TEMP TABLE label_events AS
WITH delivered AS (
    SELECT o.rowid AS source, o.* EXCLUDE (scored_at) REPLACE (coalesce(day, scored_on) AS scored_on)
    FROM private.outcomes o
    LEFT JOIN (SELECT id, time AS scored_at, min(day) AS day FROM scored GROUP BY ALL) USING (id, scored_at)
    WHERE monitor = $monitor
    AND (id IN (SELECT id FROM scorings) OR digest IN (SELECT unnest($new::VARCHAR[])))
), undated AS (
    SELECT id, told_at, CASE
        WHEN count(*) = 1 THEN min(day)
        WHEN count(*) FILTER (seen_at <= told_at) = 1 THEN min(day) FILTER (seen_at <= told_at)
    END AS day
    FROM (SELECT DISTINCT id, told_at FROM delivered WHERE coalesce(scored_on, known_on) IS NULL)
    JOIN scorings USING (id) GROUP BY id, told_at
)
SELECT delivered.* EXCLUDE (monitor, file, digest)
    REPLACE (coalesce(scored_on, if(known_on IS NULL, day, NULL)) AS scored_on)
FROM delivered LEFT JOIN undated USING (id, told_at)"""

# For each id and date, the label that was delivered last.
_LATEST_LABELS = """
CREATE OR REPLACE TEMP TABLE latest_labels AS
SELECT id, scored_on, known_on, count(*) AS times,
    arg_max(outcome, (told_at, arrival, row)) AS outcome, arg_max(label, (told_at, arrival, row)) AS label,
    arg_max(acted, (told_at, arrival, row)) AS acted, count(DISTINCT (outcome, label)) > 1 AS conflicting,
    row_number() OVER () AS label_id
FROM label_events GROUP BY id, scored_on, known_on"""

# An outcome with its own date goes to the latest scoring by then. With a horizon it also settles the earlier
# ones: an event within a scoring's horizon is its outcome, and a later outcome means that none came.
# Each baseline numbers the classes in its own way.
_CLAIMS = """
CREATE OR REPLACE TEMP TABLE claims AS
WITH pairs AS (
    SELECT * REPLACE (coalesce(number, outcome) AS outcome), known_on - day AS later,
        known_on >= day AND coalesce(known_on < next_day, true) AS latest
    FROM scorings JOIN latest_labels USING (id)
    LEFT JOIN (
        SELECT unnest($versions::INTEGER[]) AS baseline, unnest($labels::VARCHAR[]) AS label,
            unnest($numbers::DOUBLE[]) AS number
    ) USING (baseline, label)
)
SELECT id, day, label_id, acted, known_on, if(later > $horizon::INTEGER, 0, outcome) AS outcome
FROM pairs
WHERE NOT (records > 1 AND conflicting) AND if(
    known_on IS NULL,
    scored_on = day,
    latest OR later > $horizon::INTEGER OR (later BETWEEN 0 AND $horizon::INTEGER AND outcome = 1)
)"""

_JOINED = """
CREATE OR REPLACE TEMP TABLE joined AS
SELECT s.* EXCLUDE (seen_at, time)
    REPLACE (coalesce(c.outcome, s.outcome) AS outcome, coalesce(c.acted, s.acted, false) AS acted),
    coalesce(c.acted, s.acted) IS NOT NULL AS marked
FROM scored s LEFT JOIN (
    SELECT id, day, bool_or(acted) AS acted,
        if($horizon::INTEGER IS NULL, arg_max(outcome, (known_on, label_id)), max(outcome)) AS outcome
    FROM claims GROUP BY ALL
) c USING (id, day)"""

_MATCHING = """
WITH matches AS (
    SELECT id, times, label_id IN (SELECT label_id FROM claims) AS used,
        id IS NOT NULL AND id IN (SELECT id FROM scorings)
            AND (conflicting OR coalesce(scored_on, known_on) IS NULL) AS doubtful
    FROM latest_labels WHERE id IS NULL OR id IN (FROM touched)
)
SELECT count(*) AS outcomes, count(*) FILTER (used) AS matched,
    count(*) FILTER (NOT used AND NOT doubtful) AS unmatched,
    count(*) FILTER (NOT used AND doubtful) AS ambiguous, count(*) FILTER (used AND times > 1) AS repeated,
    coalesce(min(id, 3) FILTER (NOT used AND NOT doubtful), []) AS unmatched_examples
FROM matches"""


# An outcome goes with its records: left behind, it would pass for that of its id's next scoring.
_EXPIRED = """
DELETE FROM private.outcomes WHERE monitor = $monitor AND rowid IN (
    WITH claimed AS (
        SELECT label_id, bool_or(file NOT IN $files::VARCHAR[]) AS needed
        FROM claims JOIN scored USING (id, day) GROUP BY label_id
    )
    SELECT source FROM label_events t JOIN latest_labels l USING (id) LEFT JOIN claimed USING (label_id)
    WHERE (t.scored_on, t.known_on) IS NOT DISTINCT FROM (l.scored_on, l.known_on) AND coalesce(
        NOT needed,
        told_at < $before
        OR coalesce(t.scored_on, t.known_on) IS NULL
            AND id IN (SELECT id FROM scored WHERE file IN $files::VARCHAR[])
    )
    UNION ALL SELECT source FROM label_events WHERE id IS NULL AND told_at < $before
)"""


# Each arriving outcome beside the one before it, for the same id and dates.
_COMPARED = f"""
CREATE OR REPLACE TEMP TABLE compared AS
WITH sequence AS (
    SELECT *, false AS arriving FROM {_STORED} AND id IN (SELECT id FROM delivery)
    UNION ALL BY NAME SELECT *, true AS arriving FROM delivery
)
SELECT id, scored_on, known_on, row, lag(file) OVER earlier AS earlier_file,
    id IS NULL OR earlier_file IS NULL AS new,
    lag((outcome, label, acted)) OVER earlier AS earlier_values,
    NOT new AND (outcome, label, acted) IS NOT DISTINCT FROM earlier_values AS repeated
FROM sequence
WINDOW earlier AS (PARTITION BY id, scored_on, known_on ORDER BY arriving, told_at, arrival, row)
QUALIFY arriving"""

# A file that grows restates all that it said before, which need not be stored again.
_ADDED = """
INSERT INTO private.outcomes BY NAME FROM delivery SEMI JOIN (
    FROM compared
    QUALIFY NOT bool_and(repeated AND earlier_file = $file) OVER (PARTITION BY id, scored_on, known_on)
) USING (row)"""

_COUNTS = """
SELECT count(*) FILTER (new) AS new, count(*) FILTER (repeated) AS repeated,
    count(*) FILTER (NOT new AND NOT repeated) AS corrected, corrected AS replaced
FROM compared"""


def record(store: Store, entry: Entry, rows: pa.Table) -> Receipt:
    """Store a file's outcomes. Each corrects an earlier one with its id and dates, and withdraws no other."""
    file, digest, earlier = entry.file, entry.digest, receipts.load(store, "outcomes")
    store.prepare("CREATE OR REPLACE TEMP TABLE delivery AS FROM private.outcomes LIMIT 0")
    store.append("delivery", rows, file=file, digest=digest, told_at=store.now, arrival=entry.arrival)
    hashed = (
        "SELECT sum(hash(id, scored_on, known_on, outcome, label, acted))::VARCHAR AS content FROM delivery"
    )
    receipt = Receipt(file, store.now, digest, store.select(hashed)[0]["content"], repeated=len(rows))
    if again := receipts.is_read_again(earlier, receipt):
        _take_place_of(store, receipts.copies(earlier, receipt))
    if again or not receipts.original(earlier, receipt):
        store.prepare(_COMPARED)
        store.change(_ADDED, file=file)
        if receipts.copies(earlier, receipt):  # its digest will not show it to be new
            evaluations.note_reviewed(store, set())
        receipt = receipt if again else replace(receipt, **store.select(_COUNTS)[0])
    receipts.add(store, "outcomes", [] if again else [receipt])
    return receipt


def _take_place_of(store: Store, copies: Sequence[Receipt]) -> None:
    """Outcomes that are only read in another way keep their place in the order of corrections."""
    old, digests = f"{_STORED} AND digest IN $digests", [copy.digest for copy in copies]
    if place := store.select(
        f"SELECT told_at, arrival FROM {old} ORDER BY ALL DESC LIMIT 1", digests=digests
    ):
        store.prepare("UPDATE delivery SET told_at = $told_at, arrival = $arrival", **place[0])
        store.change(f"DELETE FROM {old}", digests=digests)
    else:
        store.prepare("UPDATE delivery SET told_at = $first", first=copies[0].read_at)


def digests(store: Store) -> set[str]:
    """The digests of the deliveries whose outcomes are stored."""
    return {row["digest"] for row in store.select(f"SELECT DISTINCT digest FROM {_STORED}")}


def latest_date(store: Store, today: date) -> date | None:
    """The latest of the outcomes' own dates. One in the future is a mistake, and shows nothing."""
    sql = f"SELECT max(known_on) AS day FROM {_STORED} AND known_on <= $today"
    day: date | None = store.select(sql, today=today)[0]["day"]
    return day


def first_touched(
    store: Store, records: Records, new_records: Collection[Path], new: Collection[str]
) -> date | None:
    """The first day with a record whose id is in these records, or in the outcomes with these digests."""
    store.prepare(_TOUCHED, new=list(new))
    if new_records:
        store.prepare("INSERT INTO touched SELECT id FROM read_parquet($new)", new=[*map(str, new_records)])
    sql = f"SELECT min(day) AS day FROM ({_RECORDS}) WHERE id IN (FROM touched)"
    day: date | None = store.select(sql, **_listed(records))[0]["day"]
    return day


def _listed(records: Records) -> Row:
    versions, names = map(list, zip(*records, strict=True))
    return {"paths": list(map(str, records.values())), "versions": versions, "names": names}


def join(
    store: Store,
    records: Records,
    recent: Collection[Path],
    new: Collection[str],
    numbers: Mapping[tuple[int, str], float],
    event_horizon: int | None,
) -> Row:
    """After `first_touched`, join the recent records for this connection, and count the touched outcomes.

    `numbers` is by baseline and class.
    """
    store.prepare(_SCORED, recent=list(map(str, recent)), **_listed(records))
    store.prepare(_SCORINGS)
    store.prepare(_LABEL_EVENTS, new=list(new))
    store.prepare(_LATEST_LABELS)
    classes = {"versions": [version for version, _ in numbers], "labels": [label for _, label in numbers]}
    store.prepare(_CLAIMS, horizon=event_horizon, numbers=list(numbers.values()), **classes)
    store.prepare(_JOINED, horizon=event_horizon)
    return store.select(_MATCHING)[0]


def expire(store: Store, files: Sequence[str], before: datetime, *, joined: bool) -> None:
    """Remove the outcomes of these files' records, and old ones that found no record."""
    if joined:
        store.change(_EXPIRED, files=files, before=before)
    else:
        store.change(f"DELETE FROM {_STORED} AND told_at < $before", before=before)


def any_before(store: Store, before: datetime) -> bool:
    """Whether any stored outcome was delivered before a time."""
    return bool(store.select(f"SELECT 1 FROM {_STORED} AND told_at < $before LIMIT 1", before=before))


def tallies(store: Store) -> dict[tuple[str, date], Row]:
    """For each file and day: its records, how many are settled, and a digest of their outcomes."""
    rows = store.select(
        """SELECT file, day, count(*) FILTER (NOT acted) AS awaited, count(*) FILTER (acted) AS acted,
            count(outcome) FILTER (NOT acted) AS labelled, bool_or(marked) AS marked,
            sum(hash(joined))::VARCHAR AS digest
        FROM joined WHERE NOT isnan(forecasts[1]) GROUP BY ALL"""
    )
    return {(row["file"], row["day"]): row for row in rows}


def labelled(store: Store, partitions: Collection[DayPartition]) -> pa.Table:
    """After `join`: the scored records of some day partitions, with their outcomes."""
    days: Sequence[date] = [partition.day for partition in partitions]
    sql = """FROM joined SEMI JOIN (SELECT unnest($files) AS file, unnest($days) AS day) USING (file, day)
        WHERE day BETWEEN $first AND $last AND NOT isnan(forecasts[1])
        ORDER BY forecasts, outcome, file, row"""
    files = [partition.file for partition in partitions]
    return store.table(sql, files=files, days=days, first=min(days), last=max(days))
