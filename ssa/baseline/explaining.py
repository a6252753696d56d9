"""Reasons and nudges for frames that have been read."""

from collections import Counter
from collections.abc import Callable
from functools import cached_property

import numpy as np
import pandas as pd

from ssa.arrays import Floats, Ints, Score, values_of
from ssa.baseline.snapshot import Snapshot
from ssa.config.explain import ReasonSettings
from ssa.explain import sensitivity
from ssa.explain.reasons import Reasons
from ssa.explain.sensitivity import Probes
from ssa.performance.metrics import are_probabilities
from ssa.profiling.grid import Grid

LOCAL_CELLS = 400_000  # records times inputs at once: every probe of each is held in memory
LEADING_SHARE = 0.2
REACH_MARGIN = 2  # times the most that an input moved any sampled forecast


class Explainer:
    """Explains records against a baseline. Wrong settings fail at once, and not at the first record.

    `get_score` is called only if forecasts are needed: the "table" method seldom needs a model.
    """

    def __init__(self, snapshot: Snapshot, settings: ReasonSettings, get_score: Callable[[], Score]) -> None:
        self.snapshot, self.settings, self.get_score = snapshot, settings, get_score
        self._inputs, self._classes = snapshot.distribution.inputs, snapshot.distribution.classes
        self._reasons = Reasons(self._inputs, settings)
        self._output, self._flipped = snapshot.metadata.output.aim(settings.for_class)
        # The sign that turns a change in the model's output into a push in the asked direction.
        self._sign = -settings.sign if self._flipped else settings.sign

    def explain(self, frame: pd.DataFrame) -> pd.DataFrame:
        """A row for each reason of each record."""
        return self._explain(frame) if self.settings.method == "table" else _in_blocks(frame, self._explain)

    def nudges(self, frame: pd.DataFrame) -> pd.DataFrame:
        """A row for each record and input, with its segment, nudge and effect."""
        return _in_blocks(frame, self._nudges)

    def priority(self, forecasts: Floats) -> Floats:
        """How far each forecast is in the asked direction."""
        return self.explained(forecasts) * self.settings.sign

    def explained(self, forecasts: Floats) -> Floats:
        """The forecast for the class that is explained."""
        chosen: Floats = forecasts[np.arange(len(forecasts)), self._outputs(forecasts)]
        return 1 - chosen if self._flipped else chosen

    def mix(self, frame: pd.DataFrame, forecasts: Floats) -> Counter[tuple[str, str]]:
        """Count the first reasons, by the "table" method, of the records with a high forecast.

        The cut-off is a quantile of the validation rows, not of the batch, so the counts of chunks add up.
        """
        rows = np.flatnonzero(self.priority(forecasts) >= self._leading_from)
        located = self._reasons.locate(frame.take(rows))
        return self._reasons.leading(located, self._table_pushes(located, self._outputs(forecasts[rows])))

    def _explain(self, frame: pd.DataFrame) -> pd.DataFrame:
        local = self.settings.method == "local"
        forecasts = np.full((len(frame), len(self._classes) or 1), np.nan)
        if len(frame) and (local or self._output is None):
            forecasts = self.get_score()(frame)
        located, outputs = self._reasons.locate(frame), self._outputs(forecasts)
        pushes = self._local_pushes(frame, forecasts) if local else self._table_pushes(located, outputs)
        table = self._reasons.table(frame, located, pushes)
        rows = table["row"].to_numpy()
        table["forecast"] = self.explained(forecasts)[rows]
        if self._classes:
            table["class"] = pd.array(self._classes, dtype="str").take(outputs[rows])
        return table

    def _local_pushes(self, frame: pd.DataFrame, forecasts: Floats) -> Floats:
        """A push is bounded by the input's reach in training, unless the value is unlike those probed."""
        snapshot, training, outputs = self.snapshot, self.snapshot.labelled.training, self._outputs(forecasts)
        unlike = np.column_stack([grid.unlike(values_of(frame[name])) for name, grid in self._probed.items()])
        bounds = np.where(unlike, np.inf, REACH_MARGIN * snapshot.importance["reach"].to_numpy())
        if snapshot.distribution.task != "regression" and are_probabilities(training.forecasts):
            # A probability cannot fall below 0, nor rise above 1.
            chances = forecasts[np.arange(len(frame)), outputs, None]
            bounds = np.fmin(bounds, chances if self._sign > 0 else 1 - chances)
        return self._reasons.local_pushes(self.get_score(), frame, forecasts, outputs, self._sign, bounds)

    def _table_pushes(self, located: Ints, outputs: Ints) -> Floats:
        effects = self._sign * self._segment_effects
        return np.asarray(effects.take(located * effects.shape[1] + outputs[:, None]))

    def _nudges(self, frame: pd.DataFrame) -> pd.DataFrame:
        inputs, score = self._inputs, self.get_score()
        forecasts, probes = score(frame), Probes.of(inputs)
        outputs, sign = self._outputs(forecasts), -1 if self._flipped else 1
        nudges = sensitivity.nudges(score, frame, forecasts, inputs, self.snapshot.metadata.sensitivity.step)
        effects = probes.effects(probes.departures(score, frame, forecasts))
        nudges[np.isnan(forecasts[:, 0])] = np.nan
        segments = pd.array([bin.name for variable in inputs for bin in variable.bins], dtype="str")
        values = np.column_stack([np.asarray(values_of(frame[variable.name]), object) for variable in inputs])
        return pd.DataFrame(
            {
                "row": np.repeat(np.arange(len(frame)), len(inputs)),
                "variable": pd.array([variable.name for variable in inputs] * len(frame), dtype="str"),
                "value": pd.Series(values.ravel(), dtype=object),
                "segment": segments.take(self._reasons.locate(frame).ravel()),
                "nudge": sign * sensitivity.of_output(nudges, outputs).ravel(),
                "effect": sign * sensitivity.of_output(effects, outputs).ravel(),
            }
        )

    def _outputs(self, forecasts: Floats) -> Ints:
        """The output that is explained for each record."""
        return forecasts.argmax(1) if self._output is None else np.full(len(forecasts), self._output)

    @cached_property
    def _segment_effects(self) -> Floats:
        """As (segments, outputs). One that training never had has no effect to look up."""
        seen = np.concatenate([variable.shares for variable in self._inputs]) > 0
        effects = np.zeros((len(seen), len(self._classes) or 1))
        effects[seen] = np.stack(self.snapshot.segments["effects"].tolist())
        return effects

    @cached_property
    def _probed(self) -> dict[str, Grid]:
        """Each input's values in the training rows that its reach was measured on."""
        metadata, sample = self.snapshot.metadata, self.snapshot.labelled.training.columns
        rows = metadata.sensitivity.probed_rows(len(metadata.columns))
        return {variable.name: Grid.fit(sample[variable.name][:rows]) for variable in self._inputs}

    @cached_property
    def _leading_from(self) -> float:
        priorities = self.priority(self.snapshot.labelled.validation.forecasts)
        return float(np.quantile(priorities, 1 - LEADING_SHARE))


def _in_blocks(frame: pd.DataFrame, work: Callable[[pd.DataFrame], pd.DataFrame]) -> pd.DataFrame:
    step = max(LOCAL_CELLS // frame.shape[1], 1)
    tables = ((start, work(frame[start : start + step])) for start in range(0, max(len(frame), 1), step))
    return pd.concat((table.assign(row=table["row"] + start) for start, table in tables), ignore_index=True)
