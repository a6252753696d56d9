"""Reason codes: the segments that apply to a record and push its forecast most."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from ssa.arrays import Array, Floats, Ints, Score, columns_of, values_of
from ssa.config.explain import ReasonSettings, VariableWording, Wording
from ssa.errors import ConfigError, suggestion
from ssa.explain import sensitivity
from ssa.explain.interactions import NOISE
from ssa.explain.sensitivity import Probes
from ssa.profiling.binning import Binning
from ssa.profiling.bins import Variable
from ssa.profiling.grid import Grid

MARGIN = 2  # times the most that an input moved any sampled forecast
FIRST_ROUND, FIRST_SHARE = 6, 0.75  # inputs for each reason asked for, and the share of each


@dataclass(frozen=True, eq=False)
class Reasons:
    """Picks and words reasons. `pushes` are effects in the asked direction, as (records, inputs)."""

    inputs: Sequence[Variable]
    settings: ReasonSettings

    def __post_init__(self) -> None:
        by_name = {variable.name: variable for variable in self.inputs}
        grouped = [name for group in self.settings.groups.values() for name in group.inputs]
        for name in [*self.settings.wording, *grouped]:
            if name not in by_name:
                raise ConfigError(f"reasons: there is no input {name!r}.{suggestion(name, by_name)}")
            if grouped.count(name) > 1:
                raise ConfigError(f"reasons: {name!r} is in more than one group.")
        for name, wording in self.settings.wording.items():
            known = [bin.name for bin in by_name[name].bins]
            for segment in wording.segments.keys() - known:
                raise ConfigError(f"reasons: {name} has no segment {segment!r}. It has {', '.join(known)}.")

    def locate(self, frame: pd.DataFrame) -> Ints:
        """Each record's segment of each input, numbered across all the inputs."""
        return self._binning.codes(columns_of(frame)).T

    @cached_property
    def _binning(self) -> Binning:
        return Binning(self.inputs)

    def local_pushes(
        self, score: Score, frame: pd.DataFrame, forecasts: Floats, outputs: Ints, sign: int, bounds: Floats
    ) -> Floats:
        """Each push that can be among the reasons, exactly; 0 for the rest.

        The leading inputs' large segments give a first guess. The best guesses are completed, and then only
        those inputs that would beat the last reason if all their other segments pushed as far as `bounds`.
        """
        probes, top = self._probes, min(self.settings.top, len(self.inputs))
        waiting = probes.needed(frame) & ~np.isnan(forecasts[:, :1])
        departures = np.zeros((*waiting.shape, 1))

        def probe(wanted: Array) -> tuple[Floats, Floats]:
            """The pushes so far, and the share of each input that is still to probe."""
            wanted = wanted & waiting
            found = sensitivity.of_output(probes.departures(score, frame, forecasts, wanted), outputs)
            departures[:, :, 0] += sign * np.nan_to_num(found)
            waiting[wanted] = False
            unprobed = probes.effects(waiting[:, :, None].astype(float))
            return probes.effects(departures)[:, :, 0], unprobed[:, :, 0]

        grouped = np.isin(probes.owners, [j for members in self._groups for j in members])
        pushes, left = probe(grouped | (probes.largest(FIRST_SHARE) & (probes.owners < FIRST_ROUND * top)))
        guesses = pushes / np.maximum(1 - left, 1e-9)
        best = (guesses >= np.sort(guesses, axis=1)[:, -top, None]) & (guesses > 0)
        pushes, left = probe(best[:, probes.owners])
        last = np.sort(self._merged(pushes * (left == 0))[0], axis=1)[:, -top, None].clip(min=0)
        pushes, left = probe((pushes + left * bounds.clip(max=1e300) > last)[:, probes.owners])
        real = np.abs(pushes) > NOISE * np.abs(forecasts).max(1, keepdims=True)
        return np.where(real & (left == 0), pushes, 0)

    def pick(self, pushes: Floats, top: int) -> tuple[Ints, Ints, Ints, Floats]:
        """The record, rank, input and push of each reason. A group speaks through its strongest input."""
        merged, speakers = self._merged(pushes)
        # A few passes for the largest are far quicker than sorting every record's pushes.
        left, records = np.array(merged, order="C"), np.arange(len(merged))
        order = np.empty((len(merged), min(top, merged.shape[1])), np.int64)
        for place in order.T:
            place[:] = left.argmax(1)
            left[records, place] = -np.inf
        rows, ranks = np.nonzero(np.take_along_axis(merged, order, 1) > 0)
        places = order[rows, ranks]
        return rows, ranks + 1, speakers[rows, places], merged[rows, places]

    def table(self, frame: pd.DataFrame, located: Ints, pushes: Floats, sign: int) -> pd.DataFrame:
        rows, ranks, inputs, sizes = self.pick(pushes, self.settings.top)
        segments = located[rows, inputs]
        values, inexact = np.empty(len(rows), object), np.zeros(len(rows), bool)
        for j, variable in enumerate(self.inputs):
            at = np.flatnonzero(inputs == j)
            own = values_of(frame[variable.name])[rows[at]]
            values[at] = np.asarray(own, object)
            inexact[at] = variable.off_span(own, segments[at] - self._binning.offsets[j])
        words = self._words.take(2 * segments + inexact).to_pandas()
        columns = {
            "row": rows,
            "rank": ranks,
            "variable": words["variable"],
            "value": pd.Series(values, dtype=object),
            "segment": words["segment"],
            "effect": sign * sizes,
            "reason": words["reason"],
            "code": words["code"],
        }
        return pd.DataFrame(columns, copy=False)

    def leading(self, located: Ints, pushes: Floats) -> Counter[tuple[str, str]]:
        """How many records have each input and segment as their first reason."""
        rows, _, inputs, _ = self.pick(pushes, 1)
        segments, counts = np.unique(located[rows, inputs], return_counts=True)
        found: Counter[tuple[str, str]] = Counter()
        for words, count in zip(self._words.take(2 * segments).to_pylist(), counts.tolist(), strict=True):
            found[words["variable"], words["segment"]] += count
        return found

    def _merged(self, pushes: Floats) -> tuple[Floats, Ints]:
        """A group's pushes are summed in its first input's place."""
        speakers = np.broadcast_to(np.arange(pushes.shape[1]), pushes.shape)
        if self._groups:
            pushes, speakers = pushes.copy(), speakers.copy()
        for members in self._groups:
            own = pushes[:, members]
            pushes[:, members] = 0
            pushes[:, members[0]], speakers[:, members[0]] = own.sum(1), members[own.argmax(1)]
        return pushes, speakers

    @cached_property
    def _groups(self) -> list[Ints]:
        names = [variable.name for variable in self.inputs]
        return [
            np.array([names.index(name) for name in group.inputs]) for group in self.settings.groups.values()
        ]

    @cached_property
    def _probes(self) -> Probes:
        return Probes.of(self.inputs)

    @cached_property
    def _words(self) -> pa.Table:
        """Two rows for each segment: for a value within its usual span, and for one that is not."""
        group_of = {name: item for item in self.settings.groups.items() for name in item[1].inputs}
        rows: list[dict[str, Any]] = []
        for variable in self.inputs:
            own = self.settings.wording.get(variable.name, VariableWording())
            title, group = group_of.get(variable.name, (variable.name, Wording()))
            for i, bin in enumerate(variable.bins):
                choices = [group, own.segments.get(bin.name, Wording()), own]
                code = next((choice.code for choice in choices if choice.code), None)
                text = next((choice.text for choice in choices if choice.text), None)
                for span in bin.span, bin.interval:
                    reason = text or variable.statement(i, span)
                    if text:
                        reason = text.replace("{segment}", bin.name).replace("{range}", span)
                    rows.append({"variable": title, "segment": bin.name, "reason": reason, "code": code})
        return pa.Table.from_pylist(rows, pa.schema(dict.fromkeys(rows[0], pa.large_string())))


def bounds(frame: pd.DataFrame, names: Sequence[str], sampled: Sequence[Grid], reach: Array) -> Floats:
    """The most that each input could push each record. Nothing bounds a value unlike the sampled ones."""
    unlike = [grid.unlike(values_of(frame[name])) for name, grid in zip(names, sampled, strict=True)]
    return np.where(np.column_stack(unlike), np.inf, MARGIN * reach)
