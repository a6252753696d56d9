"""Reason codes: the segments that apply to a record and push its forecast most."""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from itertools import chain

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
from ssa.profiling.bins import RARE, Variable

FIRST_ROUND, FIRST_SHARE = 6, 0.75  # inputs for each reason asked for, and the share of each


class Reasons:
    """Picks and words reasons. `pushes` are effects in the asked direction, as (records, inputs)."""

    def __init__(self, inputs: Sequence[Variable], settings: ReasonSettings) -> None:
        self.inputs, self.settings, self._binning = inputs, settings, Binning(inputs)
        places = {variable.name: j for j, variable in enumerate(inputs)}
        grouped = [name for group in settings.groups.values() for name in group.inputs]
        for name in [*settings.wording, *grouped]:
            if name not in places:
                raise ConfigError(f"reasons: there is no input {name!r}.{suggestion(name, places)}")
            if grouped.count(name) > 1:
                raise ConfigError(f"reasons: {name!r} is in more than one group.")
        for name, wording in settings.wording.items():
            keys = _keys(inputs[places[name]])
            for segment in wording.segments.keys() - chain(*keys):
                names = ", ".join(first for first, *_ in keys)
                raise ConfigError(f"reasons: {name} has no segment {segment!r}. It has {names}.")
        self._groups = [np.array([places[name] for name in g.inputs]) for g in settings.groups.values()]

    def locate(self, frame: pd.DataFrame) -> Ints:
        """Each record's segment of each input, numbered across all the inputs."""
        return self._binning.codes(columns_of(frame)).T

    def local_pushes(
        self, score: Score, frame: pd.DataFrame, forecasts: Floats, outputs: Ints, sign: int, bounds: Floats
    ) -> Floats:
        """Each push that can be among the reasons, exactly; 0 for the rest.

        This is branch and bound, in three rounds of model calls. The leading inputs' large segments give a
        first guess. The best guesses are completed, and then only those inputs that would beat the last
        reason if all their other segments pushed as far as `bounds`.
        """
        probes, top = self._probes, min(self.settings.top, len(self.inputs))
        waiting = probes.needed(frame) & ~np.isnan(forecasts[:, :1])
        departures = np.zeros((*waiting.shape, 1))

        def probe(wanted: Array) -> tuple[Floats, Floats]:
            """The pushes so far, and the share of each input that is still to probe."""
            wanted = wanted & waiting
            changes = sensitivity.of_output(probes.departures(score, frame, forecasts, wanted), outputs)
            departures[:, :, 0] += sign * np.nan_to_num(changes)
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

    def _pick(self, pushes: Floats, top: int) -> tuple[Ints, Ints, Ints, Floats]:
        """The record, rank, input and push of each reason. A group is shown by its strongest input."""
        merged, strongest = self._merged(pushes)
        # A few passes for the largest are far quicker than sorting every record's pushes.
        left, records = np.array(merged, order="C"), np.arange(len(merged))
        order = np.empty((len(merged), min(top, merged.shape[1])), np.int64)
        for place in order.T:
            place[:] = left.argmax(1)
            left[records, place] = -np.inf
        rows, ranks = np.nonzero(np.take_along_axis(merged, order, 1) > 0)
        places = order[rows, ranks]
        return rows, ranks + 1, strongest[rows, places], merged[rows, places]

    def table(self, frame: pd.DataFrame, located: Ints, pushes: Floats) -> pd.DataFrame:
        """A row for each reason of each record, with its value, segment, effect and wording."""
        rows, ranks, inputs, sizes = self._pick(pushes, self.settings.top)
        segments = located[rows, inputs]
        values, inexact = np.empty(len(rows), object), np.zeros(len(rows), bool)
        for j, variable in enumerate(self.inputs):
            at = np.flatnonzero(inputs == j)
            column = values_of(frame[variable.name])[rows[at]]
            values[at] = np.asarray(column, object)
            inexact[at] = variable.off_span(column, segments[at] - self._binning.offsets[j])
        table: pd.DataFrame = self._words.take(2 * segments + inexact).to_pandas()
        effects = self.settings.sign * sizes
        table = table.assign(row=rows, rank=ranks, value=pd.Series(values, dtype=object), effect=effects)
        return table[["row", "rank", "variable", "value", "segment", "effect", "reason", "code"]]

    def leading(self, located: Ints, pushes: Floats) -> Counter[tuple[str, str]]:
        """How many records have each input and segment as their first reason."""
        rows, _, inputs, _ = self._pick(pushes, 1)
        segments, counts = np.unique(located[rows, inputs], return_counts=True)
        firsts: Counter[tuple[str, str]] = Counter()
        for words, count in zip(self._words.take(2 * segments).to_pylist(), counts.tolist(), strict=True):
            firsts[words["variable"], words["segment"]] += count
        return firsts

    def _merged(self, pushes: Floats) -> tuple[Floats, Ints]:
        """A group's pushes are summed in its first input's place."""
        strongest = np.broadcast_to(np.arange(pushes.shape[1]), pushes.shape)
        if self._groups:
            pushes, strongest = pushes.copy(), strongest.copy()
        for members in self._groups:
            parts = pushes[:, members]
            pushes[:, members] = 0
            pushes[:, members[0]], strongest[:, members[0]] = parts.sum(1), members[parts.argmax(1)]
        return pushes, strongest

    @cached_property
    def _probes(self) -> Probes:
        return Probes.of(self.inputs)

    @cached_property
    def _words(self) -> pa.Table:
        """Two rows for each segment: for a value within its usual span, and for one that is not."""
        group_of = {name: item for item in self.settings.groups.items() for name in item[1].inputs}
        rows = []
        for variable in self.inputs:
            wording = self.settings.wording.get(variable.name, VariableWording())
            title, group = group_of.get(variable.name, (variable.name, Wording()))
            for i, (bin, keys) in enumerate(zip(variable.bins, _keys(variable), strict=True)):
                choices = [group, *filter(None, map(wording.segments.get, keys)), wording]
                code = next((choice.code for choice in choices if choice.code), None)
                text = next((choice.text for choice in choices if choice.text), None)
                for span in bin.span, bin.interval:
                    filled = text and text.replace("{segment}", bin.name).replace("{range}", span)
                    reason = filled if text else variable.statement(i, span)
                    rows.append({"variable": title, "segment": bin.name, "reason": reason, "code": code})
        return pa.Table.from_pylist(rows, pa.schema(dict.fromkeys(rows[0], pa.large_string())))


def _keys(variable: Variable) -> list[list[str]]:
    """What a config may call each segment: its name, or the rare levels that this name does not give."""
    keys = [[bin.name] for bin in variable.bins]
    for i in (i for i, bin in enumerate(variable.bins) if bin.rare):
        first, *rest = variable.grid.knots[variable.bin_of_cell[1:-1:2] == i]
        keys[i] += [f"{RARE} ({first} to {rest[-1]})", RARE] if rest else [first]
    return keys
