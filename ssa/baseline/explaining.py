"""Reasons and nudges for frames that have been read."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from ssa.arrays import Floats, Ints, Score, values_of
from ssa.baseline.snapshot import Snapshot
from ssa.config.explain import ReasonSettings
from ssa.explain import reasons, sensitivity
from ssa.explain.reasons import Reasons
from ssa.explain.sensitivity import Probes
from ssa.performance import metrics
from ssa.profiling.grid import Grid

LOCAL_CELLS = 400_000  # records times inputs at once: every probe of each is held in memory
LEADING_SHARE = 0.2


@dataclass(frozen=True, eq=False)
class Explainer:
    snapshot: Snapshot
    settings: ReasonSettings
    get_score: Callable[[], Score]
    """Called only if forecasts are needed: `table` seldom needs a model."""

    def __post_init__(self) -> None:
        self._reasons, self._aim  # noqa: B018 (wrong settings fail now, and not at the first record)

    def explain(self, frame: pd.DataFrame) -> pd.DataFrame:
        if self.settings.method == "table":
            return self._explain(frame)
        return self._in_blocks(frame, self._explain)

    def nudges(self, frame: pd.DataFrame) -> pd.DataFrame:
        return self._in_blocks(frame, self._nudges)

    def priority(self, forecasts: Floats) -> Floats:
        """How far each forecast is in the asked direction."""
        return self.explained(forecasts) * (1 if self.settings.direction == "up" else -1)

    def explained(self, forecasts: Floats) -> Floats:
        """The forecast for the class that is explained."""
        own: Floats = forecasts[np.arange(len(forecasts)), self._outputs(forecasts)[0]]
        return 1 - own if self._aim[1] else own

    def mix(self, frame: pd.DataFrame, forecasts: Floats) -> Counter[tuple[str, str]]:
        """First reasons by `table`, past a fixed forecast: counts that add up, and suit any batch size."""
        rows = np.flatnonzero(self.priority(forecasts) >= self._leading_from)
        located = self._reasons.locate(frame.take(rows))
        outputs, sign = self._outputs(forecasts[rows])
        return self._reasons.leading(located, self._table_pushes(located, outputs, sign))

    def _in_blocks(self, frame: pd.DataFrame, work: Callable[[pd.DataFrame], pd.DataFrame]) -> pd.DataFrame:
        def blocks() -> Iterator[pd.DataFrame]:
            step = max(LOCAL_CELLS // frame.shape[1], 1)
            for start in range(0, max(len(frame), 1), step):
                table = work(frame[start : start + step])
                yield table.assign(row=table["row"] + start)

        return pd.concat(blocks(), ignore_index=True)

    def _explain(self, frame: pd.DataFrame) -> pd.DataFrame:
        local, distribution = self.settings.method == "local", self.snapshot.distribution
        forecasts = np.full((len(frame), len(distribution.classes) or 1), np.nan)
        if len(frame) and (local or self._aim[0] is None):
            forecasts = self.get_score()(frame)
        located, (outputs, sign) = self._reasons.locate(frame), self._outputs(forecasts)
        if local:
            names = [variable.name for variable in distribution.inputs]
            bounds = reasons.bounds(frame, names, self._sampled, self.snapshot.importance["reach"].to_numpy())
            if distribution.task != "regression" and metrics.are_probabilities(
                self.snapshot.labelled.training.forecasts
            ):
                # A probability cannot fall below 0, nor rise above 1.
                own = forecasts[np.arange(len(frame)), outputs, None]
                bounds = np.fmin(bounds, own if sign > 0 else 1 - own)
            pushes = self._reasons.local_pushes(self.get_score(), frame, forecasts, outputs, sign, bounds)
        else:
            pushes = self._table_pushes(located, outputs, sign)
        table = self._reasons.table(frame, located, pushes, 1 if self.settings.direction == "up" else -1)
        rows = table["row"].to_numpy()
        table["forecast"] = self.explained(forecasts)[rows]
        if distribution.classes:
            table["class"] = pd.array(distribution.classes, dtype="str").take(outputs[rows])
        return table

    def _nudges(self, frame: pd.DataFrame) -> pd.DataFrame:
        inputs, score = self.snapshot.distribution.inputs, self.get_score()
        forecasts, probes = score(frame), Probes.of(inputs)
        outputs, sign = self._outputs(forecasts)[0], -1 if self._aim[1] else 1
        step = self.snapshot.metadata.sensitivity.step
        nudges = sensitivity.nudges(score, frame, forecasts, inputs, step)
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

    def _table_pushes(self, located: Ints, outputs: Ints, sign: int) -> Floats:
        effects = sign * self._segment_effects
        return np.asarray(effects.take(located * effects.shape[1] + outputs[:, None]))

    def _outputs(self, forecasts: Floats) -> tuple[Ints, int]:
        """The output explained for each record, and the sign that turns its changes into pushes."""
        output, flipped = self._aim
        outputs = forecasts.argmax(1) if output is None else np.full(len(forecasts), output)
        return outputs, -1 if flipped != (self.settings.direction == "down") else 1

    @cached_property
    def _aim(self) -> tuple[int | None, bool]:
        return self.snapshot.metadata.output.aim(self.settings.for_class)

    @cached_property
    def _reasons(self) -> Reasons:
        return Reasons(self.snapshot.distribution.inputs, self.settings)

    @cached_property
    def _segment_effects(self) -> Floats:
        """As (segments, outputs). One that training never had has no effect to look up."""
        known = np.concatenate([variable.shares for variable in self.snapshot.distribution.inputs]) > 0
        effects = np.zeros((len(known), len(self.snapshot.distribution.classes) or 1))
        effects[known] = np.stack(self.snapshot.segments["effects"].tolist())
        return effects

    @cached_property
    def _sampled(self) -> list[Grid]:
        sample = self.snapshot.labelled.training.frame
        probed = sample[: self.snapshot.metadata.sensitivity.probed_rows(len(self.snapshot.metadata.columns))]
        return [Grid.fit(values_of(probed[variable.name])) for variable in self.snapshot.distribution.inputs]

    @cached_property
    def _leading_from(self) -> float:
        return float(
            np.quantile(self.priority(self.snapshot.labelled.validation.forecasts), 1 - LEADING_SHARE)
        )
