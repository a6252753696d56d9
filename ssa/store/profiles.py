"""A profile as a table: a row for the whole, and then one for each slice."""

import json
from dataclasses import replace
from datetime import date

import pyarrow as pa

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
    rows = [
        {
            "slice": key and key[0],
            "level": key and key[1],
            "rows": own.rows,
            "cells": [histogram.cells for histogram in own.histograms],
            "counts": [histogram.counts for histogram in own.histograms],
            "novel": json.dumps([list(histogram.novel.items()) for histogram in own.histograms]),
            "failed": json.dumps(list(own.failed.items())),
            "reasons": json.dumps(list(own.reasons.items())),
            "sample": packed(own.sample.to_arrow()),
        }
        for key, own in [(None, profile), *profile.slices.items()]
    ]
    return pa.Table.from_pylist(rows, _SCHEMA)


def from_table(table: pa.Table, days: frozenset[date]) -> Profile:
    found = {}
    for i, row in enumerate(table.drop_columns(["cells", "counts"]).to_pylist()):
        columns = zip(
            table["cells"][i].values, table["counts"][i].values, json.loads(row["novel"]), strict=True
        )
        failed, reasons = (
            {tuple(key): n for key, n in json.loads(row[name])} for name in ["failed", "reasons"]
        )
        found[row["slice"], row["level"]] = Profile(
            row["rows"],
            tuple(
                Histogram(c.values.to_numpy(), n.values.to_numpy(), dict(novel)) for c, n, novel in columns
            ),
            Rows.from_arrow(unpacked(row["sample"])),
            days,
            failed,
            reasons,
        )
    return replace(found.pop((None, None)), slices=found)


def without_rows(table: pa.Table) -> pa.Table:
    none = packed(unpacked(table["sample"][0].as_py()).schema.empty_table())
    return table.drop_columns("sample").append_column("sample", pa.repeat(none, len(table)))
