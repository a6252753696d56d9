"""The files seen, and the counts that each gave to each day."""

import json
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from datetime import date, datetime

import pyarrow as pa

from ssa.core.batches import Piece
from ssa.core.grid import Tally
from ssa.core.profile import Profile
from ssa.core.rows import Rows
from ssa.store import detections
from ssa.store.database import Row, Store, packed, unpacked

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


def pieces(store: Store) -> dict[int, list[Piece]]:
    """For each baseline, in order of day and then of arrival."""
    found = defaultdict(list)
    for row in store.select(
        """SELECT p.baseline, file, p.digest, day, p.rows, dated, content, mended, expired
        FROM private.profiles p JOIN files USING (monitor, file)
        WHERE monitor = $monitor AND slice IS NULL ORDER BY day, arrival"""
    ):
        found[row.pop("baseline")].append(Piece(**row))
    return found


def replace_pieces(
    store: Store, files: Sequence[str], version: int, new: Mapping[Piece, Profile], reasons: Sequence[Row]
) -> None:
    """Drop all that the files gave before, under any baseline, and store what they give now."""
    for table in _BY_FILE:
        store.change(f"DELETE FROM {table} WHERE monitor = $monitor AND file IN $files", files=files)
    store.insert("private.reasons", reasons, baseline=version)
    rows = [
        {**vars(piece), "slice": key and key[0], "level": key and key[1], **_packed(own)}
        for piece, profile in new.items()
        for key, own in [(None, profile), *profile.slices.items()]
    ]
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
    samples = f"SELECT baseline, first(sample) AS sample FROM private.profiles WHERE {own} GROUP BY ALL"
    for row in store.select(samples, files=files):
        store.change(
            f"UPDATE private.profiles SET expired = true, sample = $none WHERE {own} AND baseline = $version",
            files=files,
            version=row["baseline"],
            none=packed(unpacked(row["sample"]).schema.empty_table()),
        )


def profiles(store: Store, wanted: Collection[Piece]) -> dict[tuple[str, date], Profile]:
    """By file and day."""
    days = [piece.day for piece in wanted]
    table = store.table(
        """SELECT file, day, dated, slice, level, rows, novel, failed, reasons, sample, cells, counts
        FROM private.profiles WHERE monitor = $monitor AND day BETWEEN $first AND $last AND file IN $files
        ORDER BY slice NULLS FIRST""",
        first=min(days),
        last=max(days),
        files=list({piece.file for piece in wanted}),
    )
    found: dict[tuple[str, date], Profile] = {}
    for i, row in enumerate(table.drop_columns(["cells", "counts"]).to_pylist()):
        profile, key = (
            _unpacked(row, table["cells"][i].values, table["counts"][i].values),
            (row["file"], row["day"]),
        )
        if row["slice"] is not None:
            profile = replace(found[key], slices={**found[key].slices, (row["slice"], row["level"]): profile})
        found[key] = profile
    return found


def _packed(profile: Profile) -> Row:
    return {
        "rows": profile.rows,
        "cells": [tally.cells for tally in profile.tallies],
        "counts": [tally.counts for tally in profile.tallies],
        "novel": json.dumps([list(tally.novel.items()) for tally in profile.tallies]),
        "failed": json.dumps(list(profile.failed.items())),
        "reasons": json.dumps(list(profile.reasons.items())),
        "sample": packed(profile.sample.to_arrow()),
    }


def _unpacked(row: Row, cells: pa.Array, counts: pa.Array) -> Profile:
    columns = zip(cells, counts, json.loads(row["novel"]), strict=True)
    failed, reasons = ({tuple(key): n for key, n in json.loads(row[name])} for name in ["failed", "reasons"])
    return Profile(
        row["rows"],
        tuple(Tally(c.values.to_numpy(), n.values.to_numpy(), dict(novel)) for c, n, novel in columns),
        Rows.from_arrow(unpacked(row["sample"])),
        frozenset([row["day"]] if row["dated"] else []),
        failed,
        reasons,
    )
