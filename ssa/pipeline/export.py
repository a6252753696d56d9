"""Stream a file's reasons or nudges into another file."""

import logging
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pyarrow as pa

from ssa.config import Config
from ssa.config.explain import ReasonSettings
from ssa.config.validation import parse
from ssa.formatting import counted
from ssa.pipeline.evaluating.measuring import evaluator_of
from ssa.pipeline.monitoring import detecting
from ssa.pipeline.monitoring.reasons import as_text
from ssa.pipeline.monitoring.workflow import load_baseline
from ssa.sources import tables, writing
from ssa.sources.columns import Column

CHUNK_CELLS = 1_000_000
log = logging.getLogger(__name__)


@dataclass
class Export:
    output: str
    records: int = 0
    rows: int = 0
    without_reasons: int = 0
    """Records that nothing pushes in the asked direction, or that the model could not score."""


def export(config: Config, file: Path, output: Path, *, nudges: bool, overrides: dict[str, Any]) -> Export:
    writing.require_apart(output, file)
    _, baseline = load_baseline(config)
    given = config.reasons.model_dump(exclude={"records"}) | overrides
    explainer = baseline.explainer(parse(ReasonSettings, given, "reasons"))
    columns, done = baseline.snapshot.metadata.columns, Export(str(output))

    costs, evaluator = config.costs, evaluator_of(config, baseline)
    priced = [Column(name, "number", "float64") for name in (costs.columns if costs else [])]
    read = [*columns, *(column for column in priced if column.name not in {own.name for own in columns})]

    def parts() -> Iterator[pa.Table]:
        rows = max(CHUNK_CELLS // len(columns), 1)
        records = detecting.with_history(config, baseline, file, read)
        for chunk in tables.read_chunks(records, read, config.reading, key=config.id, rows=rows):
            found = explainer.nudges(chunk.frame) if nudges else explainer.explain(chunk.frame)
            if costs and not nudges:
                gains, prices = costs.of(len(chunk.frame), dict(chunk.frame))
                chances = evaluator.chances(explainer.get_score()(chunk.frame))
                found["expected_value"] = (chances * gains - prices)[found["row"]]
            done.records += len(chunk.frame)
            done.rows += len(found)
            done.without_reasons += len(chunk.frame) - found["row"].nunique()
            if config.id:
                found.insert(1, "id", chunk.ids(found["row"].to_numpy()))
            found = found.assign(row=found["row"] + chunk.start, value=as_text(found["value"]))
            log.debug("Explained %s", counted(done.records, "record"))
            yield pa.Table.from_pandas(found, preserve_index=False).replace_schema_metadata()

    with tables.naming(file, ""):
        writing.write(parts(), output)
    return done
