"""The fine grid, whose counts serve every statistic.

With k sorted knots there are 2k + 2 cells. Cell 2i holds the values just below knot i, cell 2i + 1 those
at it, cell 2k those above the last knot, and the last cell the blanks. Labels are laid out like numbers,
in the order of their text, so an even cell holds labels that training never saw. The user's own bin edges
are knots too, even where training has no such value, so that those bins are exact.
"""

from bisect import bisect
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ssa.arrays import Array, Floats, Ints, Values, compact
from ssa.profiling.disclosure import MIN_GROUP, MIN_TAIL, Extent
from ssa.profiling.rows import trimmed

MAX_KNOTS = 4096
NOVEL_KEPT = 50


@dataclass(frozen=True, eq=False)
class Histogram:
    """One column's counts on a grid, without the empty cells. Histograms add."""

    cells: Array
    counts: Ints
    novel: Mapping[Any, int]
    """The first and last few values beyond training, counted exactly however the rows were split."""

    @classmethod
    def of(cls, dense: Array, novel: Mapping[Any, int]) -> "Histogram":
        """From a count for every cell."""
        cells = (dense > 0).nonzero()[0]
        kept = {value: novel[value] for value in _ends(sorted(novel))}
        return cls(cells.astype(np.int32), dense.take(cells).astype(np.int64, copy=False), kept)

    @classmethod
    def total(cls, parts: Sequence["Histogram"]) -> "Histogram":
        """The sum of several histograms on one grid."""
        novel: Counter[Any] = Counter()
        for part in parts:
            novel.update(part.novel)
        cells = np.concatenate([part.cells for part in parts])
        return cls.of(np.bincount(cells, np.concatenate([part.counts for part in parts])), novel)

    def dense(self, size: int) -> Ints:
        """A count for each of a grid's `size` cells."""
        counts = np.zeros(size, np.int64)
        counts[self.cells.astype(np.intp)] = self.counts
        return counts


@dataclass(frozen=True, eq=False)
class Grid:
    """A quantile sketch with fixed knots. It is exact for up to `MAX_KNOTS` distinct numbers."""

    knots: Array
    counts: Ints
    """The baseline's rows in each cell."""
    whole: "Grid | None" = None
    """The baseline's own grid, if this one counts just some of its rows."""

    @classmethod
    def fit(cls, values: Values, edges: Sequence[float] = ()) -> "Grid":
        """Put a knot at each edge, and at every distinct value or, with too many, at even quantiles."""
        if isinstance(values, pd.Categorical):
            knots = compact(values).categories.sort_values().to_numpy(object)
        else:
            present = np.sort(values)[: np.count_nonzero(~np.isnan(values))]
            knots = _distinct(present)
            if len(knots) > MAX_KNOTS:
                knots = _distinct(present[np.linspace(0, len(present) - 1, MAX_KNOTS).astype(int)])
            knots = _distinct(np.sort(np.append(knots, edges)))
        empty = cls(knots, np.zeros(2 * len(knots) + 2, np.int64))
        return cls(knots, empty.count(values).dense(empty.size))

    @property
    def size(self) -> int:
        """The number of cells."""
        return len(self.counts)

    @property
    def numeric(self) -> bool:
        """Whether the knots are numbers, and not labels."""
        return self.knots.dtype != object

    @cached_property
    def observed(self) -> Ints:
        """The positions of the knots that are training's values, and not mere edges."""
        return self.whole.observed if self.whole else np.flatnonzero(self.counts[1:-1:2])

    @cached_property
    def values(self) -> Array:
        """Those knots. The first and the last are training's range."""
        return self.knots[self.observed]

    @property
    def extent(self) -> Extent:
        """Training's range, as it may be shown."""
        low, high = self.values[[0, -1]].tolist()
        return Extent.of(low, high, *(self.whole or self).counts[2 * self.observed[[0, -1]] + 1])

    @cached_property
    def quotable(self) -> Array:
        """Which knots may be shown: those that many rows hold, and numbers that are far from both ends."""
        if self.whole:
            return self.whole.quotable
        at, up_to = self.counts[1:-1:2], self.counts.cumsum()[1:-1:2]
        tail = np.minimum(up_to, self.counts[:-1].sum() - up_to)
        return np.asarray((at >= MIN_GROUP) | (self.numeric & (tail >= MIN_TAIL)))

    @cached_property
    def cumulative(self) -> Floats:
        """The share of the values present that lie in each cell or below it."""
        running = self.counts[:-1].cumsum()
        return np.asarray(running / max(running[-1], 1))

    @property
    def median(self) -> float:
        """The baseline's median, to the nearest knot."""
        return float(self.knots[np.searchsorted(self.cumulative, 0.5) // 2])

    @cached_property
    def beyond(self) -> Ints:
        """The cells of values outside training's range, or of labels that it never saw."""
        cells = np.arange(self.size - 1)
        if self.numeric and len(self.observed):
            return np.delete(cells, slice(2 * self.observed[0] + 1, 2 * self.observed[-1] + 2))
        return cells[::2]

    @cached_property
    def middles(self) -> Array:
        """A number to stand for each cell but the last."""
        return np.interp(np.arange(self.size - 1), 2 * self.observed + 1, self.values)

    @cached_property
    def singletons(self) -> int:
        """Training rows that would be novel had they been left out, as in the Good-Turing estimate."""
        once = self.counts[2 * self.observed + 1] == 1
        return int(once[:1].sum() + once[-1:].sum() if self.numeric else once.sum())

    def locate(self, values: Values) -> Ints:
        """The cell of each value."""
        if isinstance(values, pd.Categorical):
            labels: pd.Categorical[str] = trimmed(values)
            return self._locate_labels(labels.categories.tolist()).take(labels.codes)
        cells = np.searchsorted(self.knots, values, "left") + np.searchsorted(self.knots, values, "right")
        return np.where(np.isnan(values), self.size - 1, cells)

    def unlike(self, values: Values) -> Array:
        """Which values are beyond the grid's own, or blank where it has no blanks."""
        if isinstance(values, pd.Categorical):
            return np.asarray(self.counts[self.locate(values)] == 0)
        low, high = (self.values[0], self.values[-1]) if len(self.values) else (np.inf, -np.inf)
        return np.where(np.isnan(values), not self.counts[-1], (values < low) | (values > high))

    def count(self, values: Values) -> Histogram:
        """The histogram of some values. Numbers are sorted once, which is quicker than locating each."""
        if isinstance(values, pd.Categorical):
            return self._count_labels(trimmed(values))
        ordered = np.sort(values)
        ordered = ordered[: ordered.searchsorted(np.inf, "right")]
        below = ordered.searchsorted(self.knots)
        edges = np.empty(self.size + 1, np.int64)
        edges[0], edges[-2], edges[-1] = 0, len(ordered), len(values)
        edges[1:-2:2] = edges[2:-2:2] = below
        if len(ordered):  # a second search is needed only for the knots that are among the values
            met = (ordered.take(below, mode="clip") == self.knots).nonzero()[0]
            edges[2 * met + 2] = ordered.searchsorted(self.knots[met], "right")
        beyond = np.concatenate([ordered[edges[cell] : edges[cell + 1]] for cell in self.beyond.tolist()])
        kept = np.array(_ends(_distinct(beyond)))
        times = beyond.searchsorted(kept, "right") - beyond.searchsorted(kept)
        return Histogram.of(edges[1:] - edges[:-1], dict(zip(kept.tolist(), times.tolist(), strict=True)))

    def _count_labels(self, values: "pd.Categorical[str]") -> Histogram:
        labels = values.categories.tolist()
        cells = self._locate_labels(labels)
        times = np.bincount(np.arange(len(cells)).take(values.codes), minlength=len(cells))
        unseen = {labels[i]: int(times[i]) for i in ((cells % 2 == 0) & (times > 0)).nonzero()[0]}
        return Histogram.of(np.bincount(cells, times, self.size), unseen)

    def _locate_labels(self, labels: Sequence[str]) -> Ints:
        """The cell of each, and then that of the blanks, whose code is -1."""
        cells = [self._cell_of.get(label) or 2 * bisect(self.knots, label) for label in labels]
        return np.array([*cells, self.size - 1])

    @cached_property
    def _cell_of(self) -> dict[str, int]:
        return dict(zip(self.knots.tolist(), range(1, self.size - 1, 2), strict=True))


def _distinct(ordered: Array) -> Array:
    first = np.ones(len(ordered), bool)
    first[1:] = ordered[1:] != ordered[:-1]
    return ordered[first] + 0  # adding zero turns -0.0 into 0.0


def _ends(ordered: Sequence[Any] | Array) -> list[Any]:
    return [*ordered[:NOVEL_KEPT], *ordered[NOVEL_KEPT:][-NOVEL_KEPT:]]
