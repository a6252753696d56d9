"""Score events, one detector after another."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from datetime import timedelta
from functools import cache

import numpy as np
import pandas as pd
import pyarrow as pa

from ssa.arrays import Array, Floats, Ints
from ssa.config.detectors import Compound, Detector, Rule, Windowed
from ssa.detectors.events import INSTANT
from ssa.detectors.plan import Plan
from ssa.detectors.sandbox import Sandbox
from ssa.detectors.windows import Windows
from ssa.sources.files import prefixing

DIGITS = 12  # so that 0.7 lowered by 0.5 meets a threshold of 0.35


@dataclass(frozen=True, eq=False)
class Scores:
    """One detector's score for each event, from 0 to 1."""

    values: Floats
    rules: "pd.Categorical[str]"
    """The rule that gave each score; blank where it is 0."""

    def __getitem__(self, rows: slice) -> "Scores":
        return Scores(self.values[rows], self.rules[rows])


class Scoring:
    """One pass over some events. Detectors share the sorting that they have in common."""

    def __init__(self, plan: Plan, sandbox: Sandbox, events: pa.Table, known: Collection[str]) -> None:
        self._plan, self._sandbox, self._known, self._size = plan, sandbox, known, len(events)
        self._columns = dict(zip(events.column_names, events.columns, strict=True))
        self._windows: dict[tuple[str, ...], Windows] = {}

    def scores(self) -> dict[str, Scores]:
        """Each detector's scores. One is run after those that it reads."""
        scores = {}
        for name, used in self._plan.uses.items():
            with prefixing(f"detector {name}: "):
                scores[name] = self._score(self._plan.detectors[name], used)
            self._columns[name] = pa.array(scores[name].values)
        return {name: scores[name] for name in self._plan.detectors}

    def _score(self, detector: Detector, used: Collection[str]) -> Scores:
        best, fired = np.zeros(self._size), np.full(self._size, -1, np.int16)
        names = list(dict.fromkeys(rule.name for rule in detector.as_rules()))
        for rule, rows, measures in self._candidates(detector, used):
            rows, values = self._evaluate(used, rows, rule.score, [detector.when, rule.condition], measures)
            values = np.minimum(values, 1)
            higher = values > best[rows]  # which a blank, or a score below 0, never is
            best[rows[higher]], fired[rows[higher]] = values[higher], names.index(rule.name)
        hits = np.flatnonzero(best)
        for other in detector.mitigated_by:
            best[hits] *= 1 - self._columns[other].to_numpy()[hits]
        best[hits] = best[hits].round(DIGITS)
        fired[best == 0] = -1
        return Scores(best, pd.Categorical.from_codes(fired, pd.Index(names, dtype="str")))

    def _candidates(
        self, detector: Detector, used: Collection[str]
    ) -> Iterator[tuple[Rule, Ints | None, dict[str, Ints]]]:
        """Each rule, with the rows whose windows meet it (None for all) and what those windows hold."""
        if not isinstance(detector, Windowed):
            yield from ((rule, None, {}) for rule in detector.as_rules())
            return
        windows, every = self._windows_per(detector.per), np.ones(self._size, bool)
        if isinstance(detector, Compound):
            every = self._columns[detector.of].to_numpy() > 0
        counted = self._meeting(used, every, detector.where)
        excusing = self._meeting(used, counted, detector.unless) if detector.unless else None

        @cache
        def measured(within: timedelta) -> dict[str, Ints]:
            span = np.timedelta64(within)
            counts = {"count": windows.count(counted, span)}
            if excusing is not None:
                counts["count"][windows.count(excusing, span) > 0] = 0
            if detector.distinct:
                counts["distinct_count"] = windows.distinct(counted, span, self._codes(detector.distinct))
            return counts

        for rule in detector.as_rules():
            measures = measured(rule.within)
            rows = np.flatnonzero(measures["count"] >= rule.count[0])
            for name, count in measures.items():
                least, beyond = getattr(rule, name)
                rows = rows[(count[rows] >= least) & (count[rows] < beyond)]
            yield rule, rows, measures

    def _meeting(self, used: Collection[str], among: Array, condition: str | None) -> Array:
        if condition is None:
            return among
        rows, _ = self._evaluate(used, None if among.all() else np.flatnonzero(among), "1", [condition], {})
        met = np.zeros(self._size, bool)
        met[rows] = True
        return met

    def _evaluate(
        self,
        used: Collection[str],
        rows: Ints | None,
        score: str,
        conditions: list[str | None],
        measures: dict[str, Ints],
    ) -> tuple[Ints, Floats]:
        columns = {name: self._columns[name] for name in [INSTANT, *used] if name.casefold() not in measures}
        events = pa.table(columns | measures)
        return self._sandbox.evaluate(events, rows, score, list(filter(None, conditions)), self._known)

    def _windows_per(self, per: tuple[str, ...]) -> Windows:
        if per not in self._windows:
            entities = self._codes(per[0])
            for codes in map(self._codes, per[1:]):
                entities = np.where((entities < 0) | (codes < 0), -1, pd.factorize(entities << 32 | codes)[0])
            self._windows[per] = Windows(entities, self._columns[INSTANT].to_numpy())
        return self._windows[per]

    def _codes(self, name: str) -> Ints:
        encoded = self._columns[name].combine_chunks().dictionary_encode()
        codes: Ints = encoded.indices.fill_null(-1).to_numpy().astype(np.int64)
        return codes
