"""The ledger: the files seen, and the profile that each gave to each day."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, fields
from datetime import date, datetime
from typing import Literal

from ssa.errors import SsaError, StoreError
from ssa.profiling import dating
from ssa.profiling.batches import DayPartition
from ssa.profiling.profile import Profile
from ssa.sources.source import Delivery, name_by_contents
from ssa.store.database import Row, Store
from ssa.store.profiles import from_table, to_table, without_rows

Book = Literal["files", "outcome_files"]
"""The ledger's two tables: of batches, and of outcomes."""
_BY_DAY = ["private.profiles", "private.reasons"]
_DETECTIONS = ["detector_hits", "private.detected", "private.events", "private.held_files"]


@dataclass(frozen=True)
class Entry:
    """A row of `files` or `outcome_files`."""

    file: str
    state: str
    message: str | None
    variable: str | None
    arrival: int
    processed_at: datetime
    digest: str
    stamp: str
    settings: str
    rows: int | None = None
    baseline: int | None = None
    """None for outcomes, which belong to no baseline."""

    @property
    def unnamed(self) -> bool:
        """Whether it is a table that was given no name, and so can never be corrected under it."""
        return self.file == name_by_contents(self.stamp)


@dataclass(frozen=True)
class Holding:
    """A day partition as the store holds it."""

    baseline: int
    partition: DayPartition
    records: str
    """The name of the file of records whose rows for that day are its own."""
    joinable: bool
    """Whether an outcome can find its records."""
    settings: str
    """A digest of the settings that it was read with."""
    seen_at: datetime
    """When the first of its records was first read, in any delivery."""

    @property
    def day(self) -> date | None:
        """Its records' day, or None if they have no time."""
        return self.partition.day if self.partition.dated else None


@dataclass(frozen=True, eq=False)
class DayContents:
    """What one file gives to one day."""

    profile: Profile
    reasons: Sequence[Row]
    """Rows of the `reasons` table, for its highest forecasts."""


def entries(store: Store, book: Book = "files") -> dict[str, Entry]:
    """By name, in order of arrival."""
    rows = store.select(f"SELECT * EXCLUDE (monitor) FROM {book} WHERE monitor = $monitor ORDER BY arrival")
    return {row["file"]: Entry(**row) for row in rows}


def new_entries(
    store: Store, book: Book, results: Mapping[Delivery, object], settings: str
) -> dict[Delivery, Entry]:
    """An entry to write for each delivery: rejected if its result is an error, and otherwise processed."""
    arrivals, new = {name: entry.arrival for name, entry in entries(store, book).items()}, {}
    for delivery, result in results.items():
        error = result if isinstance(result, SsaError) else None
        new[delivery] = Entry(
            file=delivery.name,
            state="rejected" if error else "processed",
            message=error.public.rstrip(".") if error else None,
            variable=error.column if error else None,
            arrival=arrivals.setdefault(delivery.name, len(arrivals) + 1),
            processed_at=store.now,
            digest=delivery.digest,
            stamp=delivery.partition.stamp,
            settings=settings,
        )
    return new


def write(store: Store, book: Book, new: Collection[Entry]) -> None:
    """Store entries in place of any with the same names."""
    if new:
        forget(store, [entry.file for entry in new], [book])
        unused = {"baseline"} if book == "outcome_files" else set()
        store.insert(book, [{k: v for k, v in vars(entry).items() if k not in unused} for entry in new])


def restamp(store: Store, book: Book, touched: Sequence[Delivery]) -> None:
    """Give files their new stamps, unless another run has read other contents since."""
    if touched:
        store.change(
            f"""UPDATE {book} f SET stamp = t.stamp FROM (SELECT unnest($touched, recursive := true)) t
            WHERE monitor = $monitor AND (f.file, f.digest) = (t.file, t.digest)""",
            touched=[{"file": d.name, "digest": d.digest, "stamp": d.partition.stamp} for d in touched],
        )


def holdings(store: Store) -> list[Holding]:
    """In order of day and then of arrival."""
    rows = store.select(
        """SELECT p.* EXCLUDE (monitor, bulk), processed_at AS read_at, NULL AS filed
        FROM private.profiles p JOIN files USING (monitor, file)
        WHERE monitor = $monitor ORDER BY day, arrival"""
    )
    names = [field.name for field in fields(DayPartition)]
    return [Holding(partition=DayPartition(*map(row.pop, names)), **row) for row in rows]


def day_partitions(store: Store, *, misdated: bool = False) -> dict[int, list[DayPartition]]:
    """For each baseline version, in order of day and then of arrival.

    Rows whose own times are impossible belong to no day, and are left out unless `misdated` asks for them.
    """
    held, by_version = holdings(store), defaultdict(list)
    for holding, partition in zip(held, dating.placed([h.partition for h in held]), strict=True):
        if misdated or not (partition.filed and partition.dated):
            by_version[holding.baseline].append(partition)
    return by_version


def all_day_partitions(store: Store) -> list[DayPartition]:
    """Those of every baseline version together."""
    return [partition for partitions in day_partitions(store).values() for partition in partitions]


def add(store: Store, new: Mapping[Holding, DayContents]) -> None:
    """Store day partitions, with their profiles and reasons."""
    rows, reasons = [], []
    for holding, contents in new.items():
        place = {"baseline": holding.baseline, "file": holding.partition.file, "day": holding.partition.day}
        reasons += [row | place for row in contents.reasons]
        row = vars(holding) | vars(holding.partition) | {"bulk": store.put(to_table(contents.profile))}
        rows.append({name: row[name] for name in row if name not in {"partition", "read_at", "filed"}})
    store.insert("private.reasons", reasons)
    store.insert("private.profiles", rows)


def remove(store: Store, partitions: Collection[DayPartition], tables: Sequence[str] = _BY_DAY) -> None:
    """Delete day partitions' rows from tables: by default, their profiles and reasons."""
    keys = [{"file": partition.file, "day": partition.day} for partition in partitions]
    for table in tables if keys else ():
        sql = f"DELETE FROM {table} WHERE monitor = $monitor AND {{file: file, day: day}} IN $keys"
        store.change(sql, keys=keys)


def repoint(store: Store, holding: Holding) -> None:
    """Give a day partition another file of records, which leaves its profile as it is."""
    sql = """UPDATE private.profiles SET records = $records, joinable = $joinable
        WHERE monitor = $monitor AND file = $file AND day = $day"""
    place = {"file": holding.partition.file, "day": holding.partition.day}
    store.change(sql, records=holding.records, joinable=holding.joinable, **place)


def forget(store: Store, files: Sequence[str], tables: Sequence[str]) -> None:
    """Delete some files' rows from tables."""
    for table in tables:
        store.change(f"DELETE FROM {table} WHERE monitor = $monitor AND file IN $files", files=files)


def move(store: Store, old: str, new: str) -> None:
    """Keep what a file gave under another name."""
    for table in ["files", *_BY_DAY, "reasons", *_DETECTIONS]:
        sql = f"UPDATE {table} SET file = $new WHERE monitor = $monitor AND file = $old"
        store.change(sql, old=old, new=new)


def began(store: Store) -> datetime:
    """When the monitor's first baseline was taken."""
    sql = "SELECT min(created_at) AS first FROM baselines WHERE monitor = $monitor"
    first: datetime = store.select(sql)[0]["first"]
    return first


def read_before(store: Store, cutoff: datetime) -> list[str]:
    """The files that were read before a time, and whose rows are still kept."""
    sql = """SELECT DISTINCT file FROM private.profiles JOIN files USING (monitor, file)
        WHERE monitor = $monitor AND processed_at < $cutoff AND NOT expired"""
    rows = store.select(sql, cutoff=cutoff)
    return [row["file"] for row in rows]


def expire(store: Store, files: Sequence[str]) -> None:
    """Remove all that tells of single rows, and keep the counts."""
    row_level = ["reasons", "private.reasons", "detector_hits", "private.events", "private.held_files"]
    forget(store, files, row_level)
    expiring = "SELECT bulk FROM private.profiles WHERE monitor = $monitor AND file IN $files"
    for row in store.select(expiring, files=files):
        sql = "UPDATE private.profiles SET expired = true, bulk = $new WHERE bulk = $old"
        try:
            new = store.put(without_rows(store.get(row["bulk"])))
        except StoreError:  # its counts are lost. Under a name that no file has, what is left is swept away
            new = f"lost-{row['bulk']}"
        store.change(sql, old=row["bulk"], new=new)


def profiles(store: Store, wanted: Collection[DayPartition]) -> dict[DayPartition, Profile]:
    """Load the stored profiles of some day partitions."""
    return {
        partition: from_table(table, frozenset([partition.day] if partition.dated else []))
        for partition, table in store.get_each("private.profiles", wanted).items()
    }
