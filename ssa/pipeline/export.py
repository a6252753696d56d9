"""Explain a table's records, a chunk at a time, into a DataFrame or a file."""

import logging
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa

from ssa.config import Config
from ssa.config.explain import ReasonSettings
from ssa.config.validation import as_location, parse
from ssa.formatting import counted
from ssa.pipeline.evaluating.labelled import evaluator_of
from ssa.pipeline.monitoring import detecting
from ssa.pipeline.monitoring.reasons import as_text
from ssa.pipeline.monitoring.workflow import load_baseline
from ssa.pipeline.reports import ExportReport
from ssa.sources import tables, writing
from ssa.sources.columns import Column
from ssa.sources.file_sources import DiskSource

CHUNK_CELLS = 1_000_000
Options = dict[str, Any]
"""Overrides of the config's `reasons`."""
log = logging.getLogger(__name__)


def explain(config: Config, records: Any, nudges: bool, options: Options) -> pd.DataFrame:
    """The records' reasons or nudges, all at once."""
    return pd.concat([frame for _, frame in _chunks(config, records, nudges, options)], ignore_index=True)


def _chunks(
    config: Config, records: Any, nudges: bool, options: Options
) -> Iterator[tuple[int, pd.DataFrame]]:
    """For each chunk, its number of records, and their reasons or nudges."""
    records, (_, baseline) = as_location(records), load_baseline(config)
    given = config.reasons.model_dump(exclude={"records"}) | options
    explainer = baseline.explainer(parse(ReasonSettings, given, "reasons"))
    inputs, costs = baseline.snapshot.metadata.columns, config.costs
    priced = [name for name in (costs.columns if costs else []) if name not in {c.name for c in inputs}]
    columns = [*inputs, *(Column(name, "number", "float64") for name in priced)]
    name = DiskSource(Path.cwd() / records, config.anchor).name if isinstance(records, str) else None
    evaluator, rows = evaluator_of(config, baseline), max(CHUNK_CELLS // len(inputs), 1)
    with tables.naming(records, "The records"):
        table = detecting.with_history(config, baseline, records, columns, name)
        for chunk in tables.read_chunks(table, columns, config.reading, key=config.id, rows=rows):
            frame = explainer.nudges(chunk.frame) if nudges else explainer.explain(chunk.frame)
            if costs and not nudges:
                gains, prices = costs.of(len(chunk.frame), dict(chunk.frame))
                chances = evaluator.chances(explainer.get_score()(chunk.frame))
                frame["expected_value"] = (chances * gains - prices)[frame["row"]]
            if config.id:
                frame.insert(1, "id", chunk.ids(frame["row"].to_numpy()))
            log.debug("Explained %s", counted(chunk.start + len(chunk.frame), "record"))
            frame = frame.assign(row=frame["row"] + chunk.start, value=as_text(frame["value"]))
            yield len(chunk.frame), frame


def export(config: Config, records: Any, output: Path, nudges: bool, options: Options) -> ExportReport:
    """Write the same to a file, holding one chunk at a time."""
    if isinstance(records := as_location(records), str):
        writing.require_apart(output, Path(records))
    counts = []

    def parts() -> Iterator[pa.Table]:
        for size, frame in _chunks(config, records, nudges, options):
            counts.append((size, len(frame), size - frame["row"].nunique()))
            yield pa.Table.from_pandas(frame, preserve_index=False).replace_schema_metadata()

    writing.write(parts(), output)
    return ExportReport(str(output), *map(sum, zip(*counts, strict=True)))
