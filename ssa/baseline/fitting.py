"""Fit a baseline, step by step: read, score, rank the inputs, bin the forecasts, and audit."""

import hashlib
import logging
from collections.abc import Iterator
from dataclasses import replace

from ssa.arrays import columns_of
from ssa.baseline import auditing, binning, detector_scores, expectations, validation
from ssa.baseline.forecasting import Forecaster
from ssa.baseline.snapshot import Metadata, Snapshot
from ssa.baseline.training import Training, require_rows
from ssa.config.recipe import Recipe
from ssa.errors import ConfigError
from ssa.explain.importance import NUDGED_PER_PROBED, Analysis, analyse
from ssa.models.model import Model
from ssa.profiling.bins import FORECAST_BINS
from ssa.profiling.distribution import Distribution, Slice, forecast_columns, members
from ssa.profiling.rows import Rows
from ssa.sources import tables, values
from ssa.sources.files import Table

SLICE_ROWS, MOST_SLICES = 30, 100
log = logging.getLogger(__name__)


def fit(table: Table, holdout: Table | None, model: Model | None, recipe: Recipe) -> Snapshot:
    """Take a snapshot of a model and its training table. The same arguments always give the same one."""
    log.info("Reading the training table")
    with tables.naming(table, "The training table"):
        read = tables.TrainingTable.read(table, recipe.reading, recipe.types, recipe.named)
        require_rows(len(read.frame), "rows")
    detector_set, raw, with_scores = detector_scores.add(table, read.frame, holdout, model, recipe)
    with tables.naming(table, "The training table"):
        training = Training(replace(read, frame=raw), model, recipe)
    forecaster = Forecaster(training, model)
    forecasts = forecast_columns(forecaster.sample.forecasts, forecaster.classes)
    binning.check_names(recipe, [*training.monitored, *forecasts])

    log.info("Measuring the sensitivity of %d inputs", len(training.inputs))
    analysis = _analyse(training, forecaster)

    log.info("Binning the forecasts")
    held_out = holdout is not None and recipe.sensitivity.forecast_bins == "holdout"
    with tables.naming(table if holdout is None else holdout, "The hold-out table"):
        unseen = None if with_scores is None else training.read(with_scores)
        scored = forecaster.scored(unseen or training.table)
        binned = forecaster.scored(training.table) if unseen and not held_out else scored
    labelled = validation.split(forecaster, scored, is_holdout=unseen is not None)
    distribution = _distribution(forecaster, analysis, binned, held_out)

    log.info("Auditing")
    findings = auditing.findings(forecaster, unseen, distribution, labelled)
    metadata = _metadata(forecaster, model, len(scored) if unseen else None)
    suite = expectations.derive([column.name for column in metadata.batch_columns], training.inputs)
    return Snapshot(metadata, distribution, labelled, findings, suite, detector_set, **vars(analysis))


def _analyse(training: Training, forecaster: Forecaster) -> Analysis:
    settings, names = training.recipe.sensitivity, [column.name for column in training.columns]
    rows = training.order[: NUDGED_PER_PROBED * settings.probed_rows(len(names))]
    frame, (event, _) = training.table.frame[names].take(rows), forecaster.output.aim(None)
    integers = {column.name for column in training.columns if column.integer}
    return analyse(forecaster.score, frame, training.inputs, settings, forecaster.classes, event, integers)


def _distribution(forecaster: Forecaster, analysis: Analysis, binned: Rows, held_out: bool) -> Distribution:
    """Training's counts for the inputs, in order of importance, and those of `binned` for the forecast."""
    training, ranking = forecaster.training, analysis.importance
    inputs = {variable.name: variable for variable in training.inputs}
    forecasts = forecast_columns(binned.forecasts, forecaster.classes)
    whole = Distribution(
        inputs=tuple(inputs[name] for name in ranking["variable"]),
        forecasts=tuple(binning.fit(*column, training.recipe, FORECAST_BINS) for column in forecasts.items()),
        watched=frozenset(ranking["variable"][ranking["watched"]]),
        task=forecaster.output.task,
        classes=forecaster.classes,
        held_out=held_out,
        logged=training.logged is not None,
    )
    columns, slices = columns_of(training.table.frame), {}
    for key in _slices(training):
        rows, scored_rows = members(columns, key), members(binned.columns, key)
        if len(scored_rows):
            counts = [v.grid.count(columns[v.name][rows]) for v in whole.inputs]
            slices[key] = (*counts, *(v.grid.count(forecasts[v.name][scored_rows]) for v in whole.forecasts))
    return replace(whole, slices=slices)


def _slices(training: Training) -> Iterator[Slice]:
    for name in training.recipe.slices:
        counts = training.table.frame[name].value_counts()
        levels = sorted(map(values.label, counts.index[counts >= SLICE_ROWS]))
        if not 1 < len(levels) <= MOST_SLICES:
            raise ConfigError(
                f"`slices`: {name} has {len(levels)} levels with {SLICE_ROWS} training rows or more, "
                f"and needs 2 to {MOST_SLICES}."
            )
        yield from ((name, level) for level in levels)


def _metadata(forecaster: Forecaster, model: Model | None, holdout_rows: int | None) -> Metadata:
    training, recipe = forecaster.training, forecaster.training.recipe
    return Metadata(
        columns=training.columns,
        extra=training.extra,
        logged=training.logged,
        output=forecaster.output,
        target=training.target,
        time=recipe.time,
        timezone=recipe.timezone,
        threshold=recipe.threshold,
        reading=recipe.reading,
        sensitivity=recipe.sensitivity,
        model=model.name if model else None,
        fingerprint=hashlib.sha256(forecaster.sample.forecasts.astype("<f4").tobytes()).hexdigest()[:16],
        surrogate_r2=forecaster.surrogate_r2,
        training_rows=len(training.raw),
        holdout_rows=holdout_rows,
    )
