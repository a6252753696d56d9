"""The reasons that a run stores: those of each day's highest forecasts."""

import logging
from collections import defaultdict
from collections.abc import Mapping
from datetime import date
from typing import Any, cast

import numpy as np
import pandas as pd

from ssa.arrays import Floats, Ints
from ssa.baseline import Baseline
from ssa.baseline.api import ScoredChunk
from ssa.baseline.explaining import Explainer
from ssa.config import Config
from ssa.errors import ConfigError, ModelError
from ssa.profiling.rows import concatenate, slim
from ssa.sources import values
from ssa.store.database import Row

FileDay = tuple[str, date | None]
"""Rows with no time column, and a file with no rows, are under the day None."""
Mix = Mapping[tuple[str, str], int]
"""Counts of high forecasts, by the variable and segment of their first reason."""
log = logging.getLogger(__name__)


def explainer(config: Config, baseline: Baseline) -> Explainer:
    """The explainer for a run's stored reasons."""
    settings = config.reasons
    if baseline.model is None and "method" not in settings.model_fields_set:
        settings = settings.model_copy(update={"method": "table"})  # spares each run fitting a surrogate
    return baseline.explainer(settings)


class TopRecords:
    """Keeps the records with each file and day's highest forecasts, and then explains them all at once."""

    def __init__(self, config: Config, baseline: Baseline) -> None:
        self.explainer = explainer(config, baseline)
        self._most = config.reasons.records
        self._names = [column.name for column in baseline.snapshot.metadata.columns]
        self.kept: dict[FileDay, tuple[pd.DataFrame, pd.DataFrame]] = {}

    def add(self, key: FileDay, scored: ScoredChunk, rows: Ints) -> None:
        """Consider some rows of a chunk."""
        chunk, forecasts, positions = scored.chunk, scored.forecasts, scored.positions
        priority = self.explainer.priority(forecasts[rows])
        top = self._highest(priority)
        rows = rows[top]
        records = chunk.frame[self._names].take(rows)
        facts = pd.DataFrame({"row": positions[rows], "id": chunk.ids(rows), "priority": priority[top]})
        facts["forecast"] = self.explainer.explained(forecasts[rows])
        self.merge(key, records, facts)

    def merge(self, key: FileDay, records: pd.DataFrame, facts: pd.DataFrame) -> None:
        """Keep the highest of these records and those kept already."""
        if key in self.kept:
            records = concatenate([self.kept[key][0], records])
            facts = pd.concat([self.kept[key][1], facts])
            top = self._highest(facts["priority"].to_numpy())
            records, facts = records.take(top), facts.take(top)
        if len(records):
            self.kept[key] = slim(records), facts

    def explain(self) -> dict[FileDay, list[Row]]:
        """The kept records' rows for the `reasons` table. There are none if the model fails on them."""
        by_day: dict[FileDay, list[Row]] = defaultdict(list)
        if not self.kept:
            return by_day
        try:
            reasons = self.explainer.explain(concatenate([records for records, _ in self.kept.values()]))
        except ModelError as error:
            log.warning("No reasons are stored for these files, which are still tested. %s", error.public)
            return by_day
        keys = [key for key, (records, _) in self.kept.items() for _ in range(len(records))]
        facts = pd.concat([facts for _, facts in self.kept.values()]).to_dict("records")
        for reason in reasons.assign(value=as_text(reasons["value"])).to_dict("records"):
            by_day[keys[reason["row"]]].append(cast(Row, reason | facts[reason["row"]]))
        return by_day

    def _highest(self, priority: Floats) -> Ints:
        """Ties go to the earlier row, so that chunking has no say."""
        scored = np.flatnonzero(~np.isnan(priority))
        if len(scored) > self._most > 0:
            scored = scored[priority[scored] >= np.partition(priority[scored], -self._most)[-self._most]]
        return scored[np.argsort(-priority[scored], kind="stable")[: self._most]]


def usual_mix(config: Config, baseline: Baseline) -> Mix:
    """The baseline's own mix of first reasons."""
    try:
        validation = baseline.snapshot.labelled.validation
        return explainer(config, baseline).mix(validation.frame, validation.forecasts)
    except ConfigError:  # a late correction under an earlier baseline, whose inputs the wording does not fit
        return {}


def mix_rows(mix: Mix, usual: Mix) -> list[Row]:
    """A batch's rows for the `reason_mix` table."""
    total, usual_total = sum(mix.values()), sum(usual.values())
    return [
        {
            "variable": variable,
            "segment": segment,
            "rows": mix.get((variable, segment), 0),
            "share": mix.get((variable, segment), 0) / total,
            "baseline_share": usual.get((variable, segment), 0) / usual_total if usual else None,
        }
        for variable, segment in sorted({*mix, *usual})
        if total
    ]


def as_text(column: "pd.Series[Any]") -> "pd.Series[str]":
    """Numbers and labels in one column, as a file or a database must hold them."""
    codes, distinct = pd.factorize(column)
    return pd.Series(pd.array(list(map(values.label, distinct)), dtype="str").take(codes, allow_fill=True))
