"""A profile as a table: a row for the whole, and then one for each slice."""

import json
from dataclasses import replace
from datetime import date

import pyarrow as pa

from ssa.profiling.disclosure import MIN_GROUP, rounded
from ssa.profiling.grid import Histogram
from ssa.profiling.profile import Profile
from ssa.profiling.rows import Rows
from ssa.store.bulk import packed, unpacked

_SCHEMA = pa.schema(
    {
        **dict.fromkeys(["slice", "level", "novel", "failed", "reasons"], pa.large_string()),
        "rows": pa.int64(),
        "cells": pa.list_(pa.list_(pa.int32())),
        "counts": pa.list_(pa.list_(pa.int64())),
        "sample": pa.large_binary(),
    }
)


def to_table(profile: Profile) -> pa.Table:
    """The form in which a profile is stored."""
    rows = [
        {
            "slice": key and key[0],
            "level": key and key[1],
            "rows": part.rows,
            "cells": [histogram.cells for histogram in part.histograms],
            "counts": [histogram.counts for histogram in part.histograms],
            "novel": json.dumps([list(histogram.novel.items()) for histogram in part.histograms]),
            "failed": json.dumps(list(part.failed.items())),
            "reasons": json.dumps(list(part.reasons.items())),
            "sample": packed(part.sample.to_arrow()),
        }
        for key, part in [(None, profile), *profile.slices.items()]
    ]
    return pa.Table.from_pylist(rows, _SCHEMA)


def from_table(table: pa.Table, days: frozenset[date]) -> Profile:
    """The inverse of `to_table`. The days are stored in the ledger, not in the table."""
    profiles = {}
    for i, row in enumerate(table.drop_columns(["cells", "counts"]).to_pylist()):
        cells, counts = ([a.values.to_numpy() for a in table[name][i].values] for name in ["cells", "counts"])
        histograms = tuple(map(Histogram, cells, counts, map(dict, json.loads(row["novel"]))))
        failed, reasons = ({tuple(k): n for k, n in json.loads(row[name])} for name in ["failed", "reasons"])
        sample = Rows.from_arrow(unpacked(row["sample"]))
        profiles[row["slice"], row["level"]] = Profile(row["rows"], histograms, sample, days, failed, reasons)
    return replace(profiles.pop((None, None)), slices=profiles)


def without_rows(table: pa.Table) -> pa.Table:
    """A stored profile with its counts, and neither its sampled rows nor the new values that few held."""
    novel = [[_coarsened(each) for each in json.loads(row)] for row in table["novel"].to_pylist()]
    none = packed(unpacked(table["sample"][0].as_py()).schema.empty_table())
    table = table.drop_columns(["novel", "sample"]).append_column("novel", pa.array(map(json.dumps, novel)))
    return table.append_column("sample", pa.repeat(none, len(table)))


def _coarsened(novel: list[tuple[float | str, int]]) -> list[tuple[float | str, int]]:
    """Rare levels go. Rare numbers are rounded, since a late file's verdict needs their distance."""
    rough = [(rounded(value), 0) for value, rows in novel if rows < MIN_GROUP and not isinstance(value, str)]
    return [*rough, *((value, rows) for value, rows in novel if rows >= MIN_GROUP)]
