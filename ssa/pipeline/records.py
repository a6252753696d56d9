"""Keep each scored record's id and forecast until its outcome arrives: a Parquet file for each delivery."""

from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from ssa.arrays import Floats
from ssa.baseline.snapshot import Metadata
from ssa.config import Config
from ssa.errors import DataError
from ssa.sources import values
from ssa.sources.columns import Column
from ssa.sources.header import IfPresent
from ssa.sources.tables import Chunk

COST, SLICE = "cost:", "slice:"


def kept(config: Config) -> dict[tuple[int, str], Path]:
    """The files of records, by baseline version and their delivery's digest."""
    return {(int(path.parent.name), path.stem): path for path in _folder(config).glob("*/*.parquet")}


def discard(config: Config, digests: Collection[str], used: Collection[tuple[int, str]]) -> None:
    """Remove the records of these deliveries, if they were replaced or are repeats."""
    for key, path in kept(config).items():
        if key[1] in digests and key not in used:
            path.unlink(missing_ok=True)


def columns_to_read(config: Config, metadata: Metadata) -> list[Column]:
    """The baseline's columns, and what a batch may say of its records' outcomes and costs."""
    wanted = [Column(name, "number", "float64") for name in (config.costs.columns if config.costs else [])]
    wanted += [Column(config.outcomes.acted, "boolean", "bool")] if config.outcomes.acted else []
    wanted += [metadata.target] if metadata.target else []
    known = {column.name for column in metadata.batch_columns}
    optional = [replace(column, name=IfPresent(column.name)) for column in wanted if column.name not in known]
    return [*metadata.batch_columns, *optional]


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


@contextmanager
def writer(config: Config, metadata: Metadata, draft: Path) -> Iterator[Callable[[Chunk, Floats], None]]:
    """Gives a function that adds a scored chunk to a draft."""
    opened: list[pq.ParquetWriter] = []

    def add(chunk: Chunk, forecasts: Floats) -> None:
        if not metadata.target or (chunk.keys is None and metadata.target.name not in chunk.frame):
            return  # no outcome could ever find these records
        table = _table(config, metadata, chunk, forecasts)
        if not opened:
            opened.append(stack.enter_context(_opened(draft, table.schema)))
        opened[0].write_table(table)

    with ExitStack() as stack:
        yield add


def keep(config: Config, version: int, digest: str, drafts: Sequence[Path]) -> None:
    """Join the drafts of a delivery's parts, and move them into place at once."""
    if not (drafts := [draft for draft in drafts if draft.exists()]):
        return
    whole = drafts[0]
    if drafts[1:]:
        whole = whole.with_suffix(".whole")
        with _opened(whole, pq.read_schema(drafts[0])) as joined:
            for draft in drafts:
                joined.write_table(pq.read_table(draft, partitioning=None))
    destination = _folder(config) / str(version) / f"{digest}.parquet"
    destination.parent.mkdir(parents=True, exist_ok=True)
    whole.replace(destination)


def _folder(config: Config) -> Path:
    return config.store_folder / "records" / config.name


def _opened(path: Path, schema: pa.Schema) -> pq.ParquetWriter:
    return pq.ParquetWriter(path, schema, use_dictionary=False)


def _table(config: Config, metadata: Metadata, chunk: Chunk, forecasts: Floats) -> pa.Table:
    frame, columns = chunk.frame, record_columns(config, metadata, chunk)
    columns["forecasts"] = pa.FixedSizeListArray.from_arrays(forecasts.ravel(), forecasts.shape[1])
    costs = config.costs.columns if config.costs else []
    columns |= {COST + name: pa.array(frame[name].astype(float)) for name in costs if name in frame}
    for name in (name for name in config.slices if name in frame):
        columns[SLICE + name] = pa.array(values.labels(pa.array(frame[name]), str)).cast(pa.string())
    return pa.table(columns)


def _truths(column: "pd.Series[Any]") -> pa.Array:
    try:
        labels = values.labels(pa.array(column), values.truth)
    except values.Unreadable as fault:
        where, name = f"column {column.name!r}:", str(column.name)
        public = f"{where} a value {fault.reason}"
        raise DataError(f"{where} {fault.value!r} {fault.reason}", name, public=public) from None
    return pa.array(np.asarray(labels == "True"), mask=labels.isna())
