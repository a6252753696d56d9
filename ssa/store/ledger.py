"""The ledger: the files seen, and the profile that each gave to each day."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from ssa.errors import SsaError
from ssa.profiling.batches import DayPartition
from ssa.profiling.profile import Profile
from ssa.sources.source import Delivery, name_by_contents
from ssa.store.database import Row, Store
from ssa.store.profiles import from_table, to_table, without_rows

Book = Literal["files", "outcome_files"]
"""The ledger's two tables: of batches, and of outcomes."""
_BY_FILE = ["private.profiles", "private.reasons"]
_DETECTIONS = ["detector_hits", "private.detected", "private.events", "private.held_files"]


@dataclass(frozen=True)
class Entry:
    """A row of `files` or `outcome_files`."""

    file: str
    state: str
    message: str | None
    public_message: str | None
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
            message=str(error).rstrip(".") if error else None,
            public_message=error.public.rstrip(".") if error else None,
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


def day_partitions(store: Store) -> dict[int, list[DayPartition]]:
    """For each baseline version, in order of day and then of arrival."""
    by_version = defaultdict(list)
    for row in store.select(
        """SELECT p.baseline, file, p.digest, day, p.rows, dated, content, mended, expired
        FROM private.profiles p JOIN files USING (monitor, file)
        WHERE monitor = $monitor ORDER BY day, arrival"""
    ):
        by_version[row.pop("baseline")].append(DayPartition(**row))
    return by_version


def all_day_partitions(store: Store) -> list[DayPartition]:
    """Those of every baseline version together."""
    return [partition for partitions in day_partitions(store).values() for partition in partitions]


def replace_profiles(
    store: Store, files: Sequence[str], version: int, new: Mapping[DayPartition, DayContents]
) -> None:
    """Drop all that the files gave before, under any baseline, and store what they give now."""
    forget(store, files, _BY_FILE)
    reasons = [row | {"file": key.file, "day": key.day} for key, day in new.items() for row in day.reasons]
    store.insert("private.reasons", reasons, baseline=version)
    rows = [{**vars(key), "bulk": store.put(to_table(day.profile))} for key, day in new.items()]
    store.insert("private.profiles", rows, baseline=version)


def forget(store: Store, files: Sequence[str], tables: Sequence[str] = _DETECTIONS) -> None:
    """Delete some files' rows from tables: by default, their events and their detectors' hits."""
    for table in tables:
        store.change(f"DELETE FROM {table} WHERE monitor = $monitor AND file IN $files", files=files)


def move(store: Store, old: str, new: str) -> None:
    """Keep what a file gave under another name."""
    forget(store, [old], ["files"])
    for table in [*_BY_FILE, "reasons", *_DETECTIONS]:
        sql = f"UPDATE {table} SET file = $new WHERE monitor = $monitor AND file = $old"
        store.change(sql, old=old, new=new)


def last_arrival(store: Store) -> datetime:
    """When new rows were last read, or else when monitoring began."""
    latest: datetime = store.select(
        """SELECT coalesce(
            (SELECT max(processed_at) FROM files
                WHERE monitor = $monitor AND state = 'processed' AND rows > 0),
            (SELECT min(created_at) FROM baselines WHERE monitor = $monitor)
        ) AS latest"""
    )[0]["latest"]
    return latest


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
        store.change(sql, old=row["bulk"], new=store.put(without_rows(store.get(row["bulk"]))))


def profiles(store: Store, wanted: Collection[DayPartition]) -> dict[DayPartition, Profile]:
    """Load the stored profiles of some day partitions."""
    return {
        partition: from_table(table, frozenset([partition.day] if partition.dated else []))
        for partition, table in store.get_each("private.profiles", wanted).items()
    }
