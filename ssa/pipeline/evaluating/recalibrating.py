"""Fit the mapping from a model's forecasts to corrected ones, on the outcomes behind the latest advice."""

import json
from datetime import date
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from ssa.arrays import Floats
from ssa.baseline import Baseline
from ssa.config import Config
from ssa.errors import ConfigError
from ssa.performance.metrics import are_probabilities
from ssa.performance.shadow import Labelled, Recalibration
from ssa.pipeline.evaluating import advising, joining, labelled
from ssa.pipeline.steps import baseline_path, open_store
from ssa.sources import paths, writing
from ssa.store import advice, baselines, evaluations, ledger

POINTS = 201
FAR = 100  # times the range of the forecasts: a line holds that far beyond them


def recalibrate(config: Config, output: Path | None) -> pd.DataFrame:
    """The mapping as points to interpolate between. The file at `output` is also a model."""
    baseline, since, rows = _recent_records(config)
    distribution, event_column = (
        baseline.snapshot.distribution,
        baseline.snapshot.metadata.output.event_column,
    )
    points = _points(rows.forecasts, distribution.task != "regression" and are_probabilities(rows.forecasts))
    corrected = np.maximum.accumulate(Recalibration(distribution.task, rows).each(points))
    curves = [
        pd.DataFrame({"forecast": points[:, j], "recalibrated": corrected[:, j], "output": column})
        for j, column in enumerate(range(len(distribution.classes)) or [event_column])
    ]
    mapping = pd.concat(curves).drop_duplicates(["output", "forecast"], ignore_index=True)
    mapping["model"] = pd.Series([_source(config, output)], dtype="str")
    mapping["fingerprint"] = pd.Series([f"model {baseline.snapshot.metadata.fingerprint}"], dtype="str")
    mapping["since"] = pd.Series([since.isoformat()], dtype="str")
    if distribution.classes:
        mapping["class"] = np.array(distribution.classes)[mapping["output"]]
    if output:
        _require_replaceable(config, output)
        writing.write(iter([pa.Table.from_pandas(mapping, preserve_index=False)]), output)
    return mapping


def _recent_records(config: Config) -> tuple[Baseline, date, Labelled]:
    with open_store(config) as store:
        version = baselines.current(store)
        baseline = Baseline.load(baseline_path(config, version))
        given = [row for row in advice.load(store, version).values() if row.gain is not None]
        settled = {key.batch for key, row in evaluations.load(store).items() if not row.waiting}
        partitions = advising.of_batches(config, ledger.day_partitions(store)[version], settled)
        usable = advising.usable(store, config, version, partitions)
        recent = [p for p in usable[-given[-1].fit_partitions :] if not p.expired] if given else []
        if not recent or not joining.join(store, config, baseline.snapshot.metadata):
            raise ConfigError(
                "Too few recent records have outcomes to recalibrate on. Run `ssa evaluate` first."
            )
        parts = labelled.with_inputs(store, config, baseline, recent)
        return baseline, recent[0].day, Labelled.joined([part.rows for _, part in parts])


def _points(forecasts: Floats, probabilities: bool) -> Floats:
    """The forecasts' quantiles, and evenly spaced points over all that a forecast may be."""
    low, high = forecasts.min(0), forecasts.max(0)
    if probabilities:
        low, high = np.zeros_like(low), np.ones_like(high)
    beyond = [] if probabilities else [low - FAR * (high - low), high + FAR * (high - low)]
    quantiles = np.quantile(forecasts, np.linspace(0, 1, POINTS), axis=0)
    return np.sort(np.vstack([quantiles, np.linspace(low, high, POINTS), *beyond]), axis=0)


def _source(config: Config, output: Path | None) -> str | None:
    """How to find the model from the mapping's folder, if the config names files or functions."""
    members = [[member.model, member.weight] for member in config.model or ()]
    if not output or not members or not all(isinstance(model, str) for model, _ in members):
        return None
    return json.dumps({"folder": paths.relative(config.folder, output.absolute().parent), "members": members})


def _require_replaceable(config: Config, output: Path) -> None:
    """A mapping that has been promoted must not be overwritten by one that refers to it."""
    in_use = {config.path(m.model).resolve() for m in config.model or () if isinstance(m.model, str)}
    if output.resolve() in in_use:
        raise ConfigError(f"{output} is the model in use. Give -o another name.")
