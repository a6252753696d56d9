"""Take a snapshot of a model and its training table."""

import hashlib
import logging
from dataclasses import replace

import numpy as np
import pandas as pd

from ssa.arrays import Floats, Score, columns_of, values_of
from ssa.baseline import auditing, detecting, known, roles, suite
from ssa.baseline.snapshot import Metadata, Snapshot
from ssa.config.recipe import Recipe
from ssa.explain import importance
from ssa.explain.surrogate import Surrogate
from ssa.models.model import Model
from ssa.models.outputs import Output, logged_output
from ssa.models.scoring import BatchScorer, Scorer, raw_output
from ssa.profiling.bins import FORECAST_BINS, Variable
from ssa.profiling.distribution import Distribution, forecast_columns
from ssa.profiling.labelled import LabelledRows
from ssa.profiling.rows import Rows
from ssa.sources import limits, tables
from ssa.sources.columns import Column
from ssa.sources.files import Table

SAMPLE_ROWS, SAMPLE_CELLS = 20_000, 2_000_000
log = logging.getLogger(__name__)


def fit(training: Table, holdout: Table | None, model: Model | None, recipe: Recipe) -> Snapshot:
    log.info("Reading the training table")
    with tables.naming(training, "The training table"):
        table = tables.read_training(training, recipe.reading, recipe.types, recipe.named)
        known.require_rows(len(table), "rows")
    detector_set, table, with_scores = detecting.prepare(training, table, holdout, model, recipe)
    with tables.naming(training, "The training table"):
        names = roles.model_columns(list(table.columns), recipe, model)
        limits.require_testable(table[roles.tested(names, recipe)], recipe.types)

        def column(name: str) -> Column:
            return Column.of(name, table[name], recipe.types.get(name))

        columns = [column(name) for name in names]
        extra = [column(name) for name in recipe.slices if name not in names]
        logged = column(recipe.forecast) if recipe.forecast else None
        read = [*columns, *extra, *([logged] if logged else [])]
        target = column(recipe.target) if recipe.target else None
        fitted = known.read(table, read, target, recipe)
        order = np.random.default_rng(0).permutation(len(table))
        if logged:
            order = order[fitted.frame[logged.name].notna().to_numpy()[order]]
            known.require_rows(len(order), "logged forecasts")
    tested = roles.tested([column.name for column in columns if column.kind != "time"], recipe)
    inputs = [Variable.fit(name, values_of(fitted.frame[name])) for name in tested]
    size = min(SAMPLE_ROWS, max(SAMPLE_CELLS // len(names), 2000))
    picked = order[:size]
    sample = fitted.frame.take(picked).reset_index(drop=True)

    first = sample[:2000]
    raw = raw_output(model, columns, first) if model else logged_output(fitted.frame, recipe.forecast)
    outcomes = table[recipe.target] if recipe.target else None
    rows = picked[: len(first)] if model else np.arange(len(table))
    output = Output.infer(raw, model.classes if model else None, outcomes, rows, recipe.positive)
    classes = output.classes if output.task == "multiclass" else ()

    def forecasts(frame: pd.DataFrame) -> Floats:
        if logged:
            return output.forecasts(logged_output(frame, logged.name), logged.name)
        return lenient(frame)

    score: Score
    lenient: Score
    if model:
        score = scorer = Scorer(model, columns, output)
        lenient = BatchScorer(scorer, inputs, sample[:1])
        sample_forecasts, r2 = score(sample), None
    else:
        log.info("Fitting a surrogate to the logged forecasts")
        sample_forecasts = forecasts(sample)
        score = lenient = surrogate = Surrogate.fit(sample[tested], sample_forecasts)
        r2 = surrogate.r2

    labelled = None if fitted.outcomes is None else output.encode(fitted.outcomes.take(picked))
    known.require_rising(output, sample_forecasts, labelled)

    log.info("Measuring the sensitivity of %d inputs", len(inputs))
    settings = recipe.sensitivity
    analysis = importance.analyse(
        score,
        fitted.frame[names].take(order[: importance.NUDGED_PER_PROBED * settings.probed_rows(len(names))]),
        inputs,
        settings,
        classes=classes,
        event=output.aim(None)[0],
        integers={column.name for column in columns if column.integer},
    )
    ranking, by_name = analysis.importance, {variable.name: variable for variable in inputs}

    log.info("Binning the forecasts")
    kept = [*names, *(column.name for column in extra)]
    days = None if fitted.days is None else fitted.days[picked]
    sampled = Rows(columns_of(sample[kept]), sample_forecasts, days=days)
    held_out = holdout is not None and settings.forecast_bins == "holdout"
    with tables.naming(training if holdout is None else holdout, "The hold-out table"):
        unseen = None if with_scores is None else known.read(with_scores, read, target, recipe)
        scored = unseen.scored(forecasts, output) if unseen else None
        binned = scored if scored is not None and held_out else fitted.scored(forecasts, output)
    half = len(sampled) // 2
    if scored is not None:
        validation = known.trial_rows(scored, np.random.default_rng(0).permutation(len(scored)), size)
    elif logged:
        validation = known.trial_rows(binned, picked[half:], size)
    else:
        validation = known.stand_ins(sampled.take(np.arange(half, len(sampled))), inputs, score)
        if binned.outcomes is not None:
            validation = known.taught(
                validation, tested, sample, binned.outcomes[picked], noise=output.task == "regression"
            )

    distribution = Distribution(
        inputs=tuple(by_name[name] for name in ranking["variable"]),
        forecasts=_binned(binned.forecasts, classes),
        watched=frozenset(ranking["variable"][ranking["watched"]]),
        task=output.task,
        classes=classes,
        held_out=held_out,
        logged=logged is not None,
    )
    validation = replace(validation, columns={name: validation.columns[name] for name in kept})
    samples = LabelledRows.of(sampled, half if scored is None else len(sampled), validation)
    metadata = Metadata(
        columns=tuple(columns),
        extra=tuple(extra),
        logged=logged,
        output=output,
        target=target,
        time=recipe.time,
        timezone=recipe.timezone,
        threshold=recipe.threshold,
        reading=recipe.reading,
        sensitivity=settings,
        model=model.name if model else None,
        fingerprint=hashlib.sha256(sample_forecasts.astype("<f4").tobytes()).hexdigest()[:16],
        surrogate_r2=r2,
        training_rows=len(table),
        holdout_rows=None if scored is None else len(scored),
    )
    distribution = replace(
        distribution, slices=known.slices(distribution, recipe.slices, fitted.frame, binned)
    )
    log.info("Auditing")
    findings = auditing.findings(
        distribution, samples, lenient, recipe, table, (picked, labelled), (fitted, unseen)
    )
    return Snapshot(
        metadata,
        distribution,
        samples,
        **vars(analysis),
        findings=findings,
        suite=suite.derive([c.name for c in read], inputs),
        detector_set=detector_set,
    )


def _binned(forecasts: Floats, classes: tuple[str, ...]) -> tuple[Variable, ...]:
    columns = forecast_columns(forecasts, classes)
    return tuple(Variable.fit(name, values, bins=FORECAST_BINS) for name, values in columns.items())
