"""Take a snapshot of a model and its training table."""

import hashlib
import logging

import numpy as np
import pandas as pd

from ssa.baseline import roles, suite
from ssa.baseline.snapshot import Facts, Snapshot
from ssa.config import Recipe
from ssa.core import importance
from ssa.core.arrays import Array, Score, values_of
from ssa.core.bins import FORECAST_BINS, Variable
from ssa.core.profile import Reference, forecast_columns
from ssa.core.surrogate import Surrogate
from ssa.errors import DataError
from ssa.models.model import Model
from ssa.models.outputs import Output
from ssa.models.scoring import BatchScorer, Scorer, raw_output
from ssa.sources import tables
from ssa.sources.columns import Column
from ssa.sources.files import Table

MIN_ROWS = 10
SAMPLE_ROWS = 2_000
SURROGATE_ROWS = 20_000
log = logging.getLogger(__name__)


def fit(training: Table, holdout: Table | None, model: Model | None, recipe: Recipe) -> Snapshot:
    log.info("Reading the training table")
    with tables.naming(training, "The training table"):
        table = tables.read_training(training, recipe.reading, recipe.types)
        _require_rows(len(table), "rows")
        names = roles.model_columns(list(table.columns), recipe, model)
        columns = [Column.of(name, table[name], recipe.types.get(name)) for name in names]
        logged = Column.of(recipe.forecast, table[recipe.forecast]) if recipe.forecast else None
        read = [*columns, *([logged] if logged else [])]
        frame = tables.read_frame(table, read, recipe.reading)
        order = np.random.default_rng(0).permutation(len(frame))
        if logged and not model:
            order = order[frame[logged.name].notna().to_numpy()[order]]
            _require_rows(len(order), "logged forecasts")
    tested = roles.tested([column.name for column in columns if column.kind != "time"], recipe)
    inputs = [Variable.fit(name, values_of(frame[name])) for name in tested]

    picked = order[: SAMPLE_ROWS if model else SURROGATE_ROWS]
    sample = frame.iloc[picked].reset_index(drop=True)
    outcomes = table[recipe.target] if recipe.target else None
    raw = raw_output(model, columns, sample) if model else logged_output(sample, recipe.forecast)
    output = Output.infer(raw, model.classes if model else None, outcomes, picked, recipe.positive)
    score: Score
    if model:
        score = scorer = Scorer(model, columns, output)
        sample_forecasts, r2 = score(sample), None
    else:
        log.info("Fitting a surrogate to the logged forecasts")
        sample_forecasts = output.forecasts(raw, "")
        score = surrogate = Surrogate.fit(sample[tested], sample_forecasts)
        r2 = surrogate.r2

    log.info("Measuring the sensitivity of %d inputs", len(inputs))
    classes = output.classes if output.task == "multiclass" else ()
    settings = recipe.sensitivity
    analysis = importance.analyse(
        score,
        frame[names].iloc[order[: importance.NUDGED_PER_PROBED * settings.probed_rows(len(names))]],
        inputs,
        settings,
        classes=classes,
        event=output.aim(None)[0],
        integers={column.name for column in columns if column.integer},
    )
    ranking = analysis.importance

    log.info("Binning the forecasts")
    scored = frame
    if settings.forecast_bins == "training":
        holdout = None
    with tables.naming(training if holdout is None else holdout, "The hold-out table"):
        if holdout is not None:
            scored = tables.read_frame(holdout, read, recipe.reading)
        if logged:
            forecasts = output.forecasts(logged_output(scored, logged.name), logged.name)
        else:
            forecasts = BatchScorer(scorer, inputs, sample[names][:1])(scored)
        _require_rows(int(np.sum(~np.isnan(forecasts[:, 0]))), "rows with a forecast")

    by_name = {variable.name: variable for variable in inputs}
    reference = Reference(
        inputs=tuple(by_name[name] for name in ranking["variable"]),
        forecasts=tuple(
            Variable.fit(name, values, bins=FORECAST_BINS)
            for name, values in forecast_columns(forecasts, classes).items()
        ),
        watched=frozenset(ranking["variable"][ranking["watched"]]),
        classes=classes,
        held_out=holdout is not None,
    )
    facts = Facts(
        columns=tuple(columns),
        logged=logged,
        output=output,
        target=recipe.target,
        reading=recipe.reading,
        sensitivity=settings,
        model=model.name if model else None,
        fingerprint=hashlib.sha256(sample_forecasts.astype("<f4").tobytes()).hexdigest()[:16],
        surrogate_r2=r2,
        training_rows=len(frame),
        holdout_rows=None if holdout is None else len(scored),
    )
    checks = suite.derive([column.name for column in read], inputs)
    return Snapshot(
        facts,
        reference,
        **vars(analysis),
        suite=checks,
        sample=sample[names],
        sample_forecasts=sample_forecasts,
    )


def logged_output(frame: pd.DataFrame, column: str | None) -> Array:
    """Logged forecasts, shaped like a model's output."""
    return np.asarray(frame[column])[:, None]


def _require_rows(count: int, what: str) -> None:
    if count < MIN_ROWS:
        raise DataError(f"it has {count} {what}, and a baseline needs at least {MIN_ROWS}")
