"""Keep each scored record, for its outcome to find and for later deliveries to be compared with.

A file of records is never changed. It is written under a new name, and removed once no day partition has it.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path
from typing import Any
from uuid import uuid4

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from ssa import permissions
from ssa.arrays import Floats
from ssa.baseline.api import ScoredChunk
from ssa.baseline.snapshot import Metadata, Snapshot
from ssa.config import Config
from ssa.config.recipe import Reading
from ssa.errors import DataError
from ssa.sources import files, values
from ssa.sources.columns import Column
from ssa.sources.header import IfPresent
from ssa.sources.tables import Chunk, read_frame
from ssa.store import bulk, database
from ssa.store.ledger import Holding
from ssa.store.pairing import COST as COST
from ssa.store.pairing import INPUT

SLICE = "slice:"
_LABELS = pa.dictionary(pa.int32(), pa.string())


@dataclass(frozen=True)
class Stored:
    """Some days of a file of records. Records with no time are under the day None."""

    path: Path
    days: frozenset[date | None]

    @classmethod
    def of(cls, config: Config, held: Sequence[Holding]) -> "Stored":
        """The records of day partitions that share a file."""
        return cls(path(config, held[0].baseline, held[0].records), frozenset(h.day for h in held))

    def tables(self, columns: Sequence[str] | None = None) -> Iterator[pa.Table]:
        """In the order of their rows, a chunk at a time."""
        with pq.ParquetFile(self.path, pre_buffer=False) as file:
            rows = max(files.CHUNK_CELLS // len(columns or file.schema_arrow), 1)
            for group in range(file.num_row_groups):  # with dictionaries, a batch cannot span two
                for batch in file.iter_batches(rows, [group], columns and ["day", *columns]):
                    wanted = pc.is_in(batch["day"], pa.array(self.days, pa.date32()))
                    if wanted.true_count:
                        yield pa.table(batch.filter(wanted) if wanted.false_count else batch)


def locked(config: Config) -> AbstractContextManager[None]:
    """One run at a time changes a monitor's records. Unlike the store's lock, this holds up no other."""
    return database.holding(config.store_folder / "records" / f"{config.name}.lock", "reading")


def path(config: Config, version: int, name: str) -> Path:
    """Where a file of records is."""
    return _folder(config) / str(version) / f"{name}.parquet"


def kept(config: Config) -> dict[tuple[int, str], Path]:
    """The files of records, by baseline version and name."""
    return {(int(file.parent.name), file.stem): file for file in _folder(config).glob("*/*.parquet")}


def is_intact(file: Path) -> bool:
    """Whether a file of records is there, and ends as Parquet does."""
    return bulk.is_intact(file, b"PAR1")


def is_readable(file: Path) -> bool:
    """Whether all of it can be decoded."""
    try:
        with pq.ParquetFile(file, pre_buffer=False, page_checksum_verification=True) as opened:
            for group in range(opened.num_row_groups):
                opened.read_row_group(group)
    except (OSError, pa.ArrowException) as error:
        if not bulk.is_damage(error):
            raise
        return False
    return True


def by_file(held: Iterable[Holding]) -> list[list[Holding]]:
    """Day partitions, grouped by their file of records."""
    groups = defaultdict(list)
    for holding in held:
        groups[holding.baseline, holding.records].append(holding)
    return list(groups.values())


def schema(config: Config, held: Holding) -> pa.Schema:
    """The columns of a day partition's records. It has none if they have expired or are lost."""
    with suppress(FileNotFoundError, pa.ArrowInvalid):
        if not held.partition.expired:
            return pq.read_schema(path(config, held.baseline, held.records))
    return pa.schema([])


def are_whole(columns: pa.Schema) -> bool:
    """Whether records have their times and inputs, which version 0.1.0 did not keep."""
    return "time" in columns.names


def sweep(config: Config, held: Collection[Holding]) -> None:
    """Remove the files that no day partition needs. The caller holds `locked`."""
    needed = {(holding.baseline, holding.records) for holding in held if not holding.partition.expired}
    for key, file in kept(config).items():
        if key not in needed:
            file.unlink(missing_ok=True)


def input_columns(snapshot: Snapshot) -> list[Column]:
    """The columns that a record keeps: the baseline's, and those that its detectors read."""
    columns = {column.name: column for column in snapshot.metadata.batch_columns}
    detected = snapshot.detector_set.plan.columns if snapshot.detector_set else ()
    return [*columns.values(), *(column for column in detected if column.name not in columns)]


def columns_to_read(config: Config, snapshot: Snapshot) -> list[Column]:
    """The inputs, and what a batch may say of its records' outcomes and costs."""
    metadata, inputs = snapshot.metadata, input_columns(snapshot)
    wanted = [Column(name, "number", "float64") for name in (config.costs.columns if config.costs else [])]
    wanted += [Column(config.outcomes.acted, "boolean", "bool")] if config.outcomes.acted else []
    wanted += [metadata.target] if metadata.target else []
    known = {column.name for column in inputs}
    optional = [replace(column, name=IfPresent(column.name)) for column in wanted if column.name not in known]
    return [*inputs, *optional]


def record_columns(
    config: Config, metadata: Metadata, chunk: Chunk, *, strict: bool = False
) -> dict[str, pa.Array]:
    """Each row's position, day, id, outcome and action, as far as the chunk has them."""
    frame, target, acted = chunk.frame, metadata.target, config.outcomes.acted
    outcomes = pa.nulls(len(frame), pa.float64())
    if target and target.name in frame:
        numbers = metadata.output.numbered(frame[target.name], target.name if strict else None)
        outcomes = pa.array(numbers, from_pandas=True)
    return {
        "row": pa.array(chunk.start + np.arange(len(frame))),
        "day": pa.nulls(len(frame), pa.date32()) if chunk.days is None else pa.array(chunk.days),
        "id": chunk.key_text(),
        "outcome": outcomes,
        "acted": _truths(frame[acted]) if acted and acted in frame else pa.nulls(len(frame), pa.bool_()),
    }


def times_of(chunk: Chunk) -> pa.Array:
    """Each row's time to the millisecond, which is as much as every format keeps."""
    times = pa.nulls(len(chunk.frame)) if chunk.times is None else chunk.times.astype("datetime64[ms]")
    return pa.array(times).cast(pa.timestamp("us"))


def to_table(config: Config, snapshot: Snapshot, scored: ScoredChunk) -> pa.Table:
    """The form in which a scored chunk is stored."""
    chunk, frame = scored.chunk, scored.chunk.frame
    columns = record_columns(config, snapshot.metadata, chunk) | {"time": times_of(chunk)}
    columns["forecasts"] = as_lists(scored.forecasts)
    for name in config.costs.columns if config.costs else []:
        costs = frame[name].astype(float) if name in frame else pa.nulls(len(frame))
        columns[COST + name] = pa.array(costs).cast(pa.float64())
    for name in (name for name in config.slices if name in frame):
        columns[SLICE + name] = pa.array(values.labels(pa.array(frame[name]), str)).cast(pa.string())
    for column in input_columns(snapshot):
        kind = {"number": pa.float64(), "time": pa.timestamp("us")}.get(column.kind, _LABELS)
        inputs = pa.array(frame[column.name], from_pandas=column.kind != "number")
        columns[INPUT + column.name] = inputs.cast(kind, safe=False)
    return pa.table(columns)


def from_table(metadata: Metadata, table: pa.Table) -> ScoredChunk:
    """The inverse of `to_table`, as far as a profile needs it."""
    names = [column.name for column in metadata.batch_columns]
    frame = table.select([INPUT + name for name in names]).rename_columns(names).to_pandas()
    days = None if table["day"].null_count else table["day"].to_numpy()
    chunk = Chunk(frame, table["row"][0].as_py(), days, table["id"].combine_chunks())
    forecasts = table["forecasts"].combine_chunks().flatten().to_numpy().reshape(len(table), -1)
    return ScoredChunk(chunk, frame, forecasts, table["row"].to_numpy())


def inputs_of(config: Config, held: Sequence[Holding], columns: Sequence[Column]) -> pd.DataFrame | None:
    """Day partitions' stored inputs by row, read as these columns. None if any of them is not kept."""
    names = {INPUT + column.name: column.name for column in columns}
    if not all(names.keys() <= set(schema(config, holding).names) for holding in held):
        return None
    parts = (table for group in by_file(held) for table in Stored.of(config, group).tables(["row", *names]))
    table = pa.concat_tables(parts).rename_columns(["(day)", "(row)", *names.values()])
    return read_frame(table, columns, Reading()).set_axis(pd.Index(table["(row)"].to_numpy()))


def as_lists(forecasts: Floats) -> pa.Array:
    """Forecasts as one column."""
    return pa.FixedSizeListArray.from_arrays(forecasts.ravel(), forecasts.shape[1])


@contextmanager
def writer(draft: Path) -> Iterator[Callable[[pa.Table], None]]:
    """Gives a function that adds records to a draft."""
    opened: list[pq.ParquetWriter] = []

    def add(table: pa.Table) -> None:
        if not opened:
            labels = [field.name for field in table.schema if field.type == _LABELS]
            draft.touch(permissions.FILE)
            options = {"use_dictionary": labels, "write_statistics": ["day"], "write_page_checksum": True}
            opened.append(stack.enter_context(pq.ParquetWriter(draft, table.schema, **options)))
        opened[0].write_table(table)

    with ExitStack() as stack:
        yield add


def write(config: Config, version: int, tables: Iterable[pa.Table]) -> str:
    """Write a new file of records, and return its name."""
    with writer(file := _new_path(config, version)) as add:
        for table in tables:
            add(table)
    return file.stem


def keep(config: Config, version: int, drafts: Sequence[Path]) -> str:
    """Make one file of records of the drafts of a delivery's parts, and return its name."""
    if drafts[1:]:
        return write(config, version, (pq.read_table(draft, partitioning=None) for draft in drafts))
    return drafts[0].replace(_new_path(config, version)).stem


def _folder(config: Config) -> Path:
    return config.store_folder / "records" / config.name


def _new_path(config: Config, version: int) -> Path:
    file = path(config, version, uuid4().hex)
    file.parent.mkdir(parents=True, exist_ok=True)
    return file


def _truths(column: "pd.Series[Any]") -> pa.Array:
    try:
        labels = values.labels(pa.array(column), values.truth)
    except values.Unreadable as fault:
        where, name = f"column {column.name!r}:", str(column.name)
        public = f"{where} a value {fault.reason}"
        raise DataError(f"{where} {fault.value!r} {fault.reason}", name, public=public) from None
    return pa.array(np.asarray(labels == "True"), mask=labels.isna())
