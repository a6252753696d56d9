"""Events: the columns that detectors read, in an Arrow table whose types never depend on the file."""

from collections.abc import Collection, Sequence

import numpy as np
import pandas as pd
import pyarrow as pa

from ssa.config.recipe import Reading
from ssa.detectors.plan import Plan
from ssa.sources import files, tables, times
from ssa.sources.columns import Column
from ssa.sources.files import Table
from ssa.sources.header import IfPresent
from ssa.sources.raw import LoadedTable

INSTANT = "(instant)"
"""The time in UTC. Windows are measured on it, so a change of the clocks does not bend them."""
_TYPES = {"number": pa.float64(), "boolean": pa.bool_(), "time": pa.timestamp("us")}


def load(plan: Plan, table: Table, others: Sequence[str] = ()) -> LoadedTable:
    """Hold a table's events in memory, with its other wanted columns."""
    wanted = [column.name for column in plan.columns]
    if plan.time:
        wanted.append(plan.time if plan.timed else IfPresent(plan.time))
    wanted += [name for name in others if name not in plan.detectors]
    return LoadedTable(tuple(files.chunks(table, list(dict.fromkeys(wanted)), decimal=plan.reading.decimal)))


def read(plan: Plan, loaded: LoadedTable) -> pa.Table:
    """A table's events: the plan's columns in its types, with the local time and the instant."""
    parts = []
    for raw in loaded.parts:
        columns = {INSTANT: pa.nulls(raw.rows, _TYPES["time"])}
        for column in plan.columns:
            with tables.locating(column.name, raw.start, raw.file):
                columns[column.name] = converted(column, raw.columns[column.name], plan.reading, raw.decimal)
        if plan.time and plan.time in raw.columns:
            with tables.locating(plan.time, raw.start, raw.file):
                utc = times.instants(raw.columns[plan.time], plan.timezone, plan.reading.time_format)
            local = utc.tz_localize("UTC").tz_convert(plan.timezone).tz_localize(None)
            columns |= {INSTANT: pa.array(utc), plan.time: pa.array(local)}
        parts.append(pa.table(columns))
    return pa.concat_tables(parts)


def converted(column: Column, array: pa.Array, reading: Reading, decimal: str | None = None) -> pa.Array:
    """A stored column in the one Arrow type that expressions see for its kind."""
    array = pa.array(column.read(array, reading, decimal), from_pandas=True)
    if pa.types.is_dictionary(array.type):
        array = array.dictionary.cast(pa.large_string()).take(array.indices)
    return array.cast(_TYPES.get(column.kind, pa.large_string()), safe=False)


def untyped_where_empty(table: pa.Table, types: Collection[str]) -> pa.Table:
    """A column with no values shows no type, so unless it was given one it suits any expression."""
    for i, (name, column) in enumerate(zip(table.column_names, table.columns, strict=True)):
        if column.null_count == len(table) and column.type != _TYPES["time"] and name not in types:
            table = table.set_column(i, name, pa.nulls(len(table)))
    return table


def joined(parts: Sequence[pa.Table]) -> pa.Table:
    """In the first part's columns. One that another part lacks, or has in another type, is blank there."""
    schema = parts[0].schema
    fitting = [part.select([field.name for field in part.schema if field in schema]) for part in parts]
    return pa.concat_tables(fitting, promote_options="default")


def after(table: pa.Table, earlier: Sequence[pa.Table]) -> pa.Table:
    """A table's events, and then the earlier ones that do not repeat them (a multiset difference)."""
    both = joined([table, *earlier])
    hashes = pd.util.hash_pandas_object(both.to_pandas(), index=False)
    # Identical events are told apart by their number of occurrence.
    parts = hashes[: len(table)], hashes[len(table) :]
    new, old = (pd.MultiIndex.from_arrays([part, part.groupby(part).cumcount()]) for part in parts)
    return both.filter(np.concatenate([np.ones(len(table), bool), ~old.isin(new)]))
