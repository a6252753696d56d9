"""Pair a delivery's records with stored ones: multiset joins on hashes, in a DuckDB that spills to disk."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Any, TypeAlias

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq

from ssa.errors import StoreError
from ssa.store.database import OFFLINE, Row, literal

INPUT, COST = "input:", "cost:"
"""Start the names of columns in a file of records."""
NEW = 0
"""The delivery's own number among the parts."""
Scratch: TypeAlias = duckdb.DuckDBPyConnection
_SAMPLED_ROWS = 500_000
_LIMITS: dict[str, Any] = {"memory_limit": "400MB", "threads": 2, "preserve_insertion_order": False}


@dataclass(frozen=True)
class Part:
    """The stored records of one day partition."""

    number: int
    path: Path
    day: date | None


@dataclass(frozen=True)
class Summary:
    """What one pass over a delivery's records shows."""

    content: str | None
    """A digest that does not depend on their order. None if there are no records."""
    ids: int
    outcomes: int
    duplicated: dict[date | None, float]
    """For each day, the share of its rows that are copies of another."""


@dataclass(frozen=True)
class Agreement:
    """How often records agree on a key: across the two sides, and by chance, within either side."""

    rows: int
    """The delivery's unpaired records that could be paired."""
    across: float
    within: float
    share: float
    """The share of agreeing pairs that would be across, if no record were on both sides."""
    whole: bool
    """Whether one of the delivery's days has just the keys of a stored part or day."""


@contextmanager
def scratch(folder: Path) -> Iterator[Scratch]:
    """A scratch database of bounded memory."""
    try:
        with duckdb.connect(config=OFFLINE | _LIMITS | {"temp_directory": str(folder)}) as connection:
            connection.execute("SET enable_progress_bar = false")
            yield connection
    except duckdb.IOException as error:
        raise OSError(str(error)) from error
    except duckdb.Error as error:
        problem = f"The stored records cannot be read ({type(error).__name__})"
        raise StoreError(f"{problem}. Run `ssa check CONFIG --repair`.") from error


class Pairing:
    """One delivery's pairs. Each record is in one at most, so equal rows pair off one for one.

    A key is a list of the columns `time`, `id`, `even` and `odd` (hashes of alternate inputs) and `details`.
    """

    def __init__(self, connection: Scratch, path: Path, derived: Collection[str]) -> None:
        """`derived` are the inputs that depend on other records, and so say nothing of this one."""
        self._db, self._new = connection, _scan([path])
        fields, self._rows = pq.read_schema(path), pq.read_metadata(path).num_rows
        self._inputs = [f for f in fields if f.name.startswith(INPUT) and f.name[len(INPUT) :] not in derived]
        self._details = [f for f in fields if f.name in {"id", "outcome", "acted"} or f.name.startswith(COST)]
        self._names = [_quoted(field.name) for field in self._details]
        self._everything = _hash(["time", *self._names, *map(_comparable, self._inputs)])
        self._started = False
        self.compared = 0
        """How many inputs `compare` found on both sides. They are known by their positions."""

    def summary(self) -> Summary:
        """The same for the same records in any format.

        In a large delivery, copies are counted among the rows of some hashes, which keeps them together.
        """
        sampled = f"FILTER (digest % {self._rows // _SAMPLED_ROWS + 1} = 0)"
        days = self._db.execute(
            f"""SELECT day, sum(digest), count(id), count(outcome),
                1 - list_unique(list(digest) {sampled}) / count(*) {sampled}
            FROM (SELECT day, id, outcome, {self._everything} AS digest FROM {self._new}) GROUP BY day"""
        ).fetchall()
        digest, ids, outcomes = (sum(day[i] for day in days) for i in (1, 2, 3))
        duplicated = {day: share or 0.0 for day, *_, share in days}
        return Summary(str(digest) if days else None, ids, outcomes, duplicated)

    def pair_duplicates(self) -> int:
        """Pair off the rows that have an earlier one's id and contents. Counts others that share an id."""
        shared = (
            f"SELECT hash(id, time) FROM {self._new} WHERE id IS NOT NULL GROUP BY ALL HAVING count(*) > 1"
        )
        if not self._one(f"SELECT EXISTS ({shared})")[0]:
            return 0
        self._start()
        self._db.execute(
            f"""CREATE OR REPLACE TABLE sharing AS
            SELECT row, day, hash(id, time) AS key, {self._everything} AS content FROM {self._new}
            WHERE id IS NOT NULL AND hash(id, time) IN ({shared});
            INSERT INTO pairs BY NAME SELECT row, day, {NEW} AS part FROM sharing
            QUALIFY row_number() OVER (PARTITION BY content ORDER BY row) > 1"""
        )
        versions = "SELECT count(DISTINCT content) AS n FROM sharing GROUP BY key"
        return int(self._one(f"SELECT coalesce(sum(n), 0) FROM ({versions}) WHERE n > 1")[0])

    def compare(self, parts: Sequence[Part], fields: Sequence[pa.Field], logged: str | None) -> None:
        """From now on, pair with these parts. Only the columns that both sides have are compared."""
        self._start()
        types = {field.name: field.type for field in fields}
        shared = {f.name: _comparable(f) for f in self._inputs if types.get(f.name) == f.type}
        forecast = shared.pop(f"{INPUT}{logged}", "NULL")
        time = "time" if "time" in types else "day::TIMESTAMP"
        common = [f"row, day, {time} AS time, {_hash([forecast])} AS forecast"]
        common += [f"{value} AS c{i}" for i, value in enumerate(shared.values())]
        stored = [
            f"{_quoted(f.name)}" if f.name in types else f"NULL AS {_quoted(f.name)}" for f in self._details
        ]
        listed = {"part": [p.number for p in parts], "filename": [str(p.path) for p in parts]}
        self._db.register("parts", pa.table(listed | {"day": pa.array([p.day for p in parts], pa.date32())}))
        on = "filename, day" if parts[0].day else "filename"
        paths = _scan({part.path for part in parts}, "filename = true")
        self.compared = len(shared)
        self._db.execute(
            f"""CREATE OR REPLACE VIEW inputs AS
            SELECT {NEW} AS part, {", ".join(common + self._names)} FROM {self._new}
            ANTI JOIN (FROM pairs WHERE part = {NEW}) USING (row)
            UNION ALL SELECT part, {", ".join(common + stored)} FROM {paths}
            JOIN (SELECT part, {on} FROM parts) USING ({on});
            CREATE OR REPLACE TABLE hashes AS
            SELECT part, row, day, time, forecast, {", ".join(self._names)}, {_hash(self._names)} AS details,
                {self.inputs_but(range(1, self.compared, 2))} AS even,
                {self.inputs_but(range(0, self.compared, 2))} AS odd
            FROM inputs"""
        )

    def inputs_but(self, ignored: Collection[int]) -> str:
        """A hash of the other inputs, to be part of a key."""
        return _hash([f"c{i}" for i in range(self.compared) if i not in ignored])

    def any_agree(self, key: Sequence[str]) -> bool:
        """Whether any two unpaired records agree on a key."""
        side = f"SELECT {_hash(key)} FROM {self._source(key)} ANTI JOIN paired USING (part, row) WHERE part"
        return bool(self._one(f"SELECT EXISTS ({side} = {NEW} AND {_hash(key)} IN ({side} > {NEW}))")[0])

    def mixes_ids(self) -> bool:
        """Whether some records have an id, and some have none."""
        return bool(self._one("SELECT count(id) BETWEEN 1 AND count(*) - 1 FROM hashes")[0])

    def differing_inputs(self) -> set[tuple[int, ...]]:
        """The inputs that differ, in each part with as many unpaired records as the delivery's day."""

        def totals(table: str, values: str) -> str:
            return f"""WITH totals AS (
                SELECT part, day, count(*) AS n, [{values}] AS sums
                FROM {table} ANTI JOIN paired USING (part, row) GROUP BY ALL
            ) SELECT a.sums, b.sums FROM totals a JOIN totals b
            ON a.part = {NEW} AND b.part > {NEW} AND a.n = b.n AND a.day IS NOT DISTINCT FROM b.day"""

        if not self._db.execute(totals("hashes", "0")).fetchall():
            return set()
        sums = ", ".join(f"sum(hash(c{i}))" for i in range(self.compared))
        found = self._db.execute(totals("inputs", sums)).fetchall()
        return {tuple(i for i in range(self.compared) if new[i] != old[i]) for new, old in found}

    def propose(self, key: Sequence[str], where: str = "true") -> Agreement:
        """Weigh pairing on a key the records that meet a condition. `accept` then pairs them."""
        self._db.execute(
            f"""CREATE OR REPLACE TABLE keyed AS
            SELECT part, row, {"day" if "time" in key else "NULL AS day"}, {_hash(key)} AS key,
                paired.row IS NULL AS free
            FROM {self._source(key)} LEFT JOIN paired USING (part, row) WHERE {where}"""
        )
        (rows, across, within), (_, possible_across, possible_within) = map(self._pairs_by, ["key", "day"])
        if not rows:
            return Agreement(0, 0, within, 0, False)
        [whole] = self._one(
            f"""WITH sums AS (SELECT part, day, sum(key) AS total FROM keyed GROUP BY ALL)
            SELECT EXISTS (FROM sums WHERE part = {NEW} AND total IN (
                SELECT sum(total) FROM sums WHERE part > {NEW} GROUP BY GROUPING SETS ((day), (day, part))
            ))"""
        )
        return Agreement(
            rows, across, within, possible_across / (possible_across + possible_within or 1), whole
        )

    def accept(self) -> None:
        """Pair the records that `propose` last weighed, in the order of their rows."""
        merged = ", ".join(f"coalesce(n.{name}, s.{name}) AS {name}" for name in self._names)
        amended = " OR ".join(
            f"coalesce(n.{name}, s.{name}) IS DISTINCT FROM s.{name}" for name in self._names
        )
        self._db.execute(
            f"""INSERT INTO pairs BY NAME
            WITH ranked AS (
                SELECT *, row_number() OVER (PARTITION BY key, part = {NEW} ORDER BY part, row) AS n
                FROM keyed WHERE free
            )
            SELECT n.row, n.day, s.part, s.row AS stored_row, n.day IS DISTINCT FROM s.day AS moved,
                (n.time, n.even, n.odd, n.forecast) IS DISTINCT FROM (s.time, s.even, s.odd, s.forecast)
                AS changed, {amended} AS amended, {merged}
            FROM ranked a JOIN ranked b ON a.key = b.key AND a.n = b.n AND a.part = {NEW} AND b.part > {NEW}
            JOIN hashes n ON n.part = a.part AND n.row = a.row
            JOIN hashes s ON s.part = b.part AND s.row = b.row"""
        )

    def unpair(self, parts: Collection[int]) -> None:
        """Undo the pairs with these parts."""
        self._db.execute("DELETE FROM pairs WHERE part IN $parts", {"parts": list(parts)})

    def unpaired_since_start(self, parts: Collection[int]) -> int:
        """These parts' unpaired records that are no earlier than the delivery's first of the same day."""
        sql = f"""SELECT count(*) FROM (FROM hashes ANTI JOIN paired USING (part, row) WHERE part IN $parts) s
            JOIN (SELECT day, min(time) AS start FROM hashes WHERE part = {NEW} GROUP BY day) n
            ON n.day IS NOT DISTINCT FROM s.day AND coalesce(s.time >= start, true)"""
        return int(self._one(sql, parts=list(parts))[0])

    def tallies(self) -> list[Row]:
        """The `rows` paired, by the delivery's `day`, the `part`, `changed`, `amended` and `moved`."""
        sql = (
            "SELECT day, part, changed, amended, moved, count(*) AS rows FROM pairs GROUP BY ALL ORDER BY ALL"
        )
        return self._db.sql(sql).to_arrow_table().to_pylist() if self._started else []

    def revised(
        self,
        table: pa.Table,
        days: Collection[date | None],
        dropped: Collection[int],
        stored: Collection[int] = (),
    ) -> pa.Table:
        """Records of the delivery, or of `stored` parts, less the pairs of its `days` with `dropped` parts.

        The other paired ones get the id, outcome, action and costs that either side knows.
        """
        self._start()
        for field in (field for field in self._details if field.name not in table.column_names):
            table = table.append_column(field, pa.nulls(len(table), field.type))
        self._db.register("revising", table.select(["row", *(field.name for field in self._details)]))
        row, parts = ("stored_row", f"part IN {list(stored)}") if stored else ("row", "true")
        merged = ", ".join(f"coalesce(p.{name}, r.{name}) AS {name}" for name in self._names)
        found = self._db.sql(
            f"""SELECT {merged}, NOT coalesce(
                p.part IN $dropped::INTEGER[] AND (p.day IS NULL OR p.day IN $days::DATE[]), false
            ) AS kept FROM revising r
            LEFT JOIN (FROM pairs WHERE {parts} AND {row} BETWEEN {table["row"][0]} AND {table["row"][-1]}) p
            ON p.{row} = r.row ORDER BY r.row""",
            params={"dropped": list(dropped), "days": list(days)},
        ).to_arrow_table()
        for field in self._details:
            table = table.set_column(table.column_names.index(field.name), field, found[field.name])
        return table.filter(found["kept"])

    def _start(self) -> None:
        """Most deliveries overlap nothing, and need no table."""
        if not self._started:
            self._db.execute(
                f"""CREATE OR REPLACE TABLE pairs AS SELECT row, day, {NEW} AS part, row AS stored_row,
                    false AS moved, false AS changed, false AS amended, {", ".join(self._names)}
                FROM {self._new} LIMIT 0;
                CREATE OR REPLACE VIEW paired AS SELECT {NEW} AS part, row FROM pairs
                UNION ALL SELECT part, stored_row FROM pairs WHERE part > {NEW}"""
            )
        self._started = True

    def _pairs_by(self, column: str) -> tuple[Any, ...]:
        """Of those that agree on a column: the rows that could pair off, and the pairs across and within."""
        return self._one(
            f"""SELECT coalesce(sum(least(a, b)), 0), coalesce(sum(a::DOUBLE * b), 0),
                coalesce(sum(m / 2 * (m - 1) + n / 2 * (n - 1)), 0)
            FROM (
                SELECT count(*) FILTER (part = {NEW} AND free) AS a, count(*) FILTER (part = {NEW}) AS m,
                    count(*) FILTER (part > {NEW} AND free) AS b, count(*) - m AS n
                FROM keyed GROUP BY {column}
            )"""
        )

    def _source(self, key: Sequence[str]) -> str:
        return "hashes" if all(name.isidentifier() for name in key) else "inputs"

    def _one(self, sql: str, **values: Any) -> tuple[Any, ...]:
        return tuple(self._db.execute(sql, values).fetchall()[0])


def _scan(paths: Collection[Path], *options: str) -> str:
    listed = ", ".join(map(literal, sorted(paths)))
    return f"read_parquet([{listed}], {', '.join(['hive_partitioning = false', *options])})"


def _comparable(field: pa.Field) -> str:
    """Numbers are compared in single precision, since formats differ in a double's last digits."""
    return f"TRY_CAST({_quoted(field.name)} AS FLOAT)" if field.type == pa.float64() else _quoted(field.name)


def _hash(values: Sequence[str]) -> str:
    return f"hash({', '.join(values or ['NULL'])})"


def _quoted(name: str) -> str:
    return '"{}"'.format(name.replace('"', '""'))
