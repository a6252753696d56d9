"""The files seen, and the counts that each gave to each day."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from datetime import datetime

from ssa.profiling.batches import DayPartition
from ssa.profiling.profile import Profile
from ssa.store import detections
from ssa.store.database import Row, Store
from ssa.store.profiles import from_table, to_table, without_rows

_BY_FILE = ["private.profiles", "private.reasons"]


def entries(store: Store) -> dict[str, Row]:
    return {row["file"]: row for row in store.select("FROM files WHERE monitor = $monitor ORDER BY arrival")}


def write(store: Store, rows: Sequence[Row]) -> None:
    if rows:
        files = [row["file"] for row in rows]
        store.change("DELETE FROM files WHERE monitor = $monitor AND file IN $files", files=files)
        store.insert("files", rows)


def restamp(store: Store, table: str, touched: Mapping[str, tuple[str, str]]) -> None:
    """Give files their new stamps, unless another run has read other contents since."""
    if touched:
        digests, stamps = map(list, zip(*touched.values(), strict=True))
        store.change(
            f"""UPDATE {table} f SET stamp = t.stamp
            FROM (SELECT unnest($files) AS file, unnest($digests) AS digest, unnest($stamps) AS stamp) t
            WHERE monitor = $monitor AND (f.file, f.digest) = (t.file, t.digest)""",
            files=list(touched),
            digests=digests,
            stamps=stamps,
        )


def pieces(store: Store) -> dict[int, list[DayPartition]]:
    """For each baseline, in order of day and then of arrival."""
    found = defaultdict(list)
    for row in store.select(
        """SELECT p.baseline, file, p.digest, day, p.rows, dated, content, mended, expired
        FROM private.profiles p JOIN files USING (monitor, file)
        WHERE monitor = $monitor ORDER BY day, arrival"""
    ):
        found[row.pop("baseline")].append(DayPartition(**row))
    return found


def replace_pieces(
    store: Store,
    files: Sequence[str],
    version: int,
    new: Mapping[DayPartition, Profile],
    reasons: Sequence[Row],
) -> None:
    """Drop all that the files gave before, under any baseline, and store what they give now."""
    for table in _BY_FILE:
        store.change(f"DELETE FROM {table} WHERE monitor = $monitor AND file IN $files", files=files)
    store.insert("private.reasons", reasons, baseline=version)
    rows = [{**vars(piece), "bulk": store.put(to_table(profile))} for piece, profile in new.items()]
    store.insert("private.profiles", rows, baseline=version)


def move(store: Store, old: str, new: str) -> None:
    """Keep what a file gave under another name."""
    store.change("DELETE FROM files WHERE monitor = $monitor AND file = $old", old=old)
    for table in [*_BY_FILE, "reasons", *detections.BY_FILE]:
        store.change(
            f"UPDATE {table} SET file = $new WHERE monitor = $monitor AND file = $old", old=old, new=new
        )


def last_arrival(store: Store) -> datetime:
    """When new rows were last read, or else when monitoring began."""
    [row] = store.select(
        """SELECT coalesce(
            (SELECT max(processed_at) FROM files
                WHERE monitor = $monitor AND state = 'processed' AND rows > 0),
            (SELECT min(created_at) FROM baselines WHERE monitor = $monitor)
        ) AS moment"""
    )
    moment: datetime = row["moment"]
    return moment


def read_before(store: Store, moment: datetime) -> list[str]:
    """The files whose rows are still kept."""
    rows = store.select(
        """SELECT DISTINCT file FROM private.profiles JOIN files USING (monitor, file)
        WHERE monitor = $monitor AND processed_at < $moment AND NOT expired""",
        moment=moment,
    )
    return [row["file"] for row in rows]


def expire(store: Store, files: Sequence[str]) -> None:
    """Remove all that tells of single rows, and keep the counts."""
    own = "monitor = $monitor AND file IN $files"
    for table in ["reasons", "private.reasons", "detector_hits", "private.events", "private.held_files"]:
        store.change(f"DELETE FROM {table} WHERE {own}", files=files)
    for row in store.select(f"SELECT bulk FROM private.profiles WHERE {own}", files=files):
        store.change(
            "UPDATE private.profiles SET expired = true, bulk = $new WHERE bulk = $old",
            old=row["bulk"],
            new=store.put(without_rows(store.get(row["bulk"]))),
        )


def profiles(store: Store, wanted: Collection[DayPartition]) -> dict[DayPartition, Profile]:
    return {
        piece: from_table(table, frozenset([piece.day] if piece.dated else []))
        for piece, table in store.get_each("private.profiles", wanted).items()
    }
