"""The forecasts of a baseline that is being fitted: from the model, or from a logged column."""

import logging

import numpy as np
import pandas as pd

from ssa.arrays import Floats, Score, columns_of
from ssa.baseline.training import LabelledTable, Training, require_rows
from ssa.errors import ConfigError
from ssa.explain.surrogate import Surrogate
from ssa.models.model import Model
from ssa.models.outputs import Output, logged_output
from ssa.models.scoring import BatchScorer, Scorer, raw_output
from ssa.performance import metrics
from ssa.profiling.rows import Rows

INSPECTED_ROWS = 2000
log = logging.getLogger(__name__)


class Forecaster:
    """Infers what a model's output means, and scores the training sample with it.

    Attributes:
        score: The model, or with none a surrogate of the logged forecasts.
        lenient: The same, but a row that the model refuses gets NaN instead of raising an error.
        sample: The training sample with its forecasts, outcomes and days.
    """

    score: Score
    lenient: Score

    def __init__(self, training: Training, model: Model | None) -> None:
        self.training, self.surrogate_r2 = training, None
        recipe, table, sample = training.recipe, training.table, training.sample
        if model:
            inspected = training.sampled[:INSPECTED_ROWS]
            raw = raw_output(model, training.columns, sample[:INSPECTED_ROWS])
        else:
            inspected, raw = np.arange(len(table.frame)), logged_output(table.frame, recipe.forecast)
        target = training.raw[recipe.target] if recipe.target else None
        self.output = Output.infer(raw, model.classes if model else None, target, inspected, recipe.positive)
        self.classes = self.output.classes if self.output.task == "multiclass" else ()
        if model:
            self.score = scorer = Scorer(model, training.columns, self.output)
            self.lenient, forecasts = BatchScorer(scorer, training.inputs, sample[:1]), scorer(sample)
        else:
            log.info("Fitting a surrogate to the logged forecasts")
            forecasts = self._forecasts(sample)
            self.score = self.lenient = surrogate = Surrogate.fit(sample[training.monitored], forecasts)
            self.surrogate_r2 = surrogate.r2
        known = table.outcomes
        outcomes = None if known is None else self.output.encode(known.take(training.sampled))
        days = None if table.days is None else table.days[training.sampled]
        self.sample = Rows(columns_of(sample[training.kept]), forecasts, outcomes, days)
        if self.output.task == "binary" and outcomes is not None:
            _require_rising(self.output, forecasts[:, 0], outcomes[:, 0])

    def scored(self, table: LabelledTable) -> Rows:
        """A whole table with its forecasts, and its outcomes in the same shape."""
        forecasts = self._forecasts(table.frame)
        require_rows(int(np.sum(~np.isnan(forecasts[:, 0]))), "rows with a forecast")
        outcomes = None if table.outcomes is None else self.output.encode(table.outcomes)
        return Rows(columns_of(table.frame[self.training.kept]), forecasts, outcomes, table.days)

    def _forecasts(self, frame: pd.DataFrame) -> Floats:
        logged = self.training.recipe.forecast
        return self.output.forecasts(logged_output(frame, logged), logged) if logged else self.lenient(frame)


def _require_rising(output: Output, scores: Floats, events: Floats) -> None:
    """A score that is high for the other outcome, as a credit score is, would be judged upside down."""
    scores, events = scores[~np.isnan(events)], events[~np.isnan(events)]
    auc = metrics.auc(scores, events, np.ones(len(events)))[0] if len(events) else 0.5
    if auc < 0.45 - 1 / np.sqrt(min(events.sum(), (1 - events).sum()) + 1):
        other, event = output.by_number
        raise ConfigError(
            f"The forecast is high for {other!r} and low for {event!r} (AUC {auc:.2f}). "
            f"Set `positive` to {other!r}, or give a forecast that rises with the chance of {event!r}."
        )
