"""Segments and forecast bins: groups of the fine grid's cells.

A bin's name, span and limits are shown on pages, so they quote no value that few rows hold.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import count, pairwise

import numpy as np
import pandas as pd

from ssa.arrays import Array, Floats, Ints, Values
from ssa.formatting import number
from ssa.profiling.disclosure import rounded
from ssa.profiling.grid import Grid, Histogram

SEGMENTS = 5
FORECAST_BINS = 20
MISSING, UNSEEN, RARE = "Missing", "Unseen", "Rare values"
COMMON_SHARE = 0.01
FEW_LEVELS = 20
_NAMES = {
    1: ["Present"],
    2: ["Low", "High"],
    3: ["Low", "Medium", "High"],
    4: ["Very Low", "Low", "High", "Very High"],
    5: ["Very Low", "Low", "Medium", "High", "Very High"],
}


@dataclass(frozen=True)
class Bin:
    """A numeric bin holds the values over `lower`, up to and including `upper`. None is an open end.

    A limit that may not be quoted is rounded here, and exact in `Variable.edges`.
    """

    name: str
    typical: float | str | None = None
    """A value of training's, to probe the model with. It is never shown."""
    span: str = ""
    lower: float | None = None
    upper: float | None = None
    interval: str = ""
    """Its whole extent in words. `span` is narrower where training had just one value, or whole numbers."""

    @property
    def rare(self) -> bool:
        """Whether it holds levels that it does not name."""
        return isinstance(self.typical, str) and self.name != _level_name(self.typical)

    @property
    def label(self) -> str:
        """The name with its span, such as 'High (3 to 5)'."""
        return f"{self.name} ({self.span})" if self.span else self.name


@dataclass(frozen=True, eq=False)
class Variable:
    """An input or a forecast as the baseline saw it. The last bin is always Missing."""

    name: str
    grid: Grid
    bins: tuple[Bin, ...]
    bin_of_cell: Ints
    custom: bool = False
    """Whether the user chose the bins."""
    _recuts: dict[int, "Variable"] = field(default_factory=dict, init=False, repr=False)

    @classmethod
    def fit(cls, name: str, values: Values, *, bins: int = SEGMENTS, classes: bool = False) -> "Variable":
        """Equal-frequency binning of numbers. Labels get a bin each, and rare ones are pooled.

        A model's `classes` are no record's values, so they are named however few rows have them.
        """
        return _cut(name, Grid.fit(values), bins, classes)

    @classmethod
    def at_edges(cls, name: str, values: Floats, edges: Sequence[float], *, given: bool = True) -> "Variable":
        """Numbers in the user's own bins. A value at an edge is in the lower bin, as in `pandas.cut`.

        Edges that were not `given` by the user come from the values.
        """
        grid = Grid.fit(values, edges)
        names = _NAMES.get(len(edges) + 1) or _numbered(len(edges) + 1)
        return _variable(name, grid, *_between(grid, np.array(edges, float), names, given=given), custom=True)

    def relabelled(self, *, classes: bool = False) -> "Variable":
        """The same default bins, under the names, spans and limits that they would be given now."""
        if not self.grid.numeric:
            bins = _of_labels(self.grid, self.bin_of_cell[:-1], classes)
        elif len(self.grid.knots):
            bins, _ = _between(self.grid, self.edges, [bin.name for bin in self.bins[:-1]], narrow=True)
        else:
            return self
        return replace(self, bins=(*bins, Bin(MISSING)))

    def recut(self, bins: int) -> "Variable":
        """The same numbers in another count of bins."""
        if bins not in self._recuts:
            self._recuts[bins] = _cut(self.name, self.grid, bins) if self.grid.numeric else self
        return self._recuts[bins]

    def recounted(self, histogram: Histogram) -> "Variable":
        """The same bins, with the counts of just some of the baseline's rows."""
        return replace(self, grid=Grid(self.grid.knots, histogram.dense(self.grid.size), self.grid))

    @cached_property
    def counts(self) -> Ints:
        """The baseline's rows in each bin."""
        return self.bin_counts(self.grid.counts)

    @cached_property
    def rows(self) -> int:
        """The baseline's rows, blanks included."""
        return int(self.counts.sum())

    @cached_property
    def shares(self) -> Floats:
        """The baseline's share of rows in each bin."""
        return np.asarray(self.counts / self.rows)

    def bin_counts(self, cell_counts: Ints) -> Ints:
        """Add up counts on the fine grid by bin."""
        runs = np.add.reduceat(cell_counts, self._run_starts)
        return np.bincount(self.bin_of_cell[self._run_starts], runs, len(self.bins)).astype(np.int64)

    @cached_property
    def _run_starts(self) -> Ints:
        return np.flatnonzero(np.diff(self.bin_of_cell, prepend=-1))

    @cached_property
    def edges(self) -> Floats:
        """The exact upper limit of each numeric bin but the last."""
        return np.asarray(self.grid.knots[self._run_starts[1:-1] // 2 - 1])

    def locate(self, values: Values) -> Ints:
        """The bin of each value."""
        if isinstance(values, pd.Categorical):
            return self.bin_of_cell.take(self.grid.locate(values))
        passed = (values > self.edges[:, None]).view(np.uint8)
        located: Ints = passed.sum(0, np.uint8).astype(np.int64)
        located[np.isnan(values)] = len(self.bins) - 1
        return located

    def off_span(self, values: Values, located: Ints) -> Array:
        """Which values their bin's `span` would misstate."""
        if isinstance(values, pd.Categorical):
            return np.zeros(len(values), bool)
        knots = np.bincount(self.bin_of_cell[1:-1:2], minlength=len(self.bins))
        typical = np.array([bin.typical for bin in self.bins], float)
        expected = np.where(knots[located] == 1, typical[located], np.floor(values))
        return np.asarray(values != expected)

    def statement(self, index: int, span: str | None = None) -> str:
        """Such as 'DELINQ is Very High (3 or more)'."""
        bin = self.bins[index]
        plain = {MISSING: "missing", UNSEEN: "a value that training never saw"}.get(bin.name, bin.name)
        plain = bin.name.replace(RARE, "a rare value") if bin.rare else plain
        span = bin.span if span is None else span
        return f"{self.name} is {plain}" + (f" ({span})" if span else "")


def equal_parts(weights: Array, parts: int) -> list[int]:
    """Sizes of up to `parts` consecutive runs of about equal weight. A heavy item gets a run of its own."""
    size = len(weights)
    if size <= parts:
        return [1] * size
    if parts == 1:
        return [size]
    total, peak = weights.sum(), int(weights.argmax())
    left, right = weights[:peak], weights[peak + 1 :]
    if total > weights[peak] >= total / parts and parts > bool(len(left)) + bool(len(right)):
        spare = parts - 1
        fair = round(spare * left.sum() / (total - weights[peak]))
        fewest, most = max(bool(len(left)), spare - len(right)), min(len(left), spare - bool(len(right)))
        on_left = min(max(fair, fewest), most)
        return [*equal_parts(left, on_left), 1, *equal_parts(right, spare - on_left)]
    on_left = parts // 2
    nearest = int(np.abs(weights.cumsum() - total * on_left / parts).argmin()) + 1
    cut = min(max(nearest, on_left), size - (parts - on_left))
    return equal_parts(weights[:cut], on_left) + equal_parts(weights[cut:], parts - on_left)


def quantile_edges(values: Floats, bins: int) -> list[float]:
    """The edges of equal-frequency bins, as `numpy.quantile` gives them. Tied edges count once."""
    if not len(finite := values[np.isfinite(values)]):
        return []
    edges, top = np.unique(np.quantile(finite, np.linspace(0, 1, bins + 1)[1:-1])), finite.max()
    # If the highest value fills every bin, it is set apart from the rest.
    return list(edges[edges < top].tolist() or np.unique(finite)[-2:-1].tolist())


def _cut(name: str, grid: Grid, parts: int, classes: bool = False) -> Variable:
    if grid.numeric:
        return _variable(name, grid, *_cut_numbers(grid, parts))
    bin_of_cell = _group_labels(grid)
    return _variable(name, grid, _of_labels(grid, bin_of_cell, classes), bin_of_cell)


def _variable(name: str, grid: Grid, bins: list[Bin], bin_of_cell: Ints, custom: bool = False) -> Variable:
    return Variable(name, grid, (*bins, Bin(MISSING)), np.append(bin_of_cell, len(bins)), custom)


def _cut_numbers(grid: Grid, parts: int) -> tuple[list[Bin], Ints]:
    if not len(grid.knots):
        return [Bin(UNSEEN)], np.zeros(1, np.int64)
    sizes = equal_parts(np.diff(grid.counts.cumsum()[2 * grid.observed + 1], prepend=0), parts)
    names = _NAMES[len(sizes)] if parts == SEGMENTS else _numbered(len(sizes))
    return _between(grid, grid.values[np.cumsum(sizes)[:-1] - 1], names, narrow=True)


def _between(
    grid: Grid, edges: Floats, names: Sequence[str], *, narrow: bool = False, given: bool = False
) -> tuple[list[Bin], Ints]:
    """The bins between some of the knots. With `narrow`, a bin of one value has just that as its span."""
    knots, weights = grid.knots, grid.counts[0:-2:2] + grid.counts[1:-1:2]
    stops = np.searchsorted(knots, edges, "right")
    whole = bool((knots == np.floor(knots)).all())
    ends = {*edges.tolist(), float(knots[-1])}
    digits = next(d for d in range(4, 18) if len({number(end, d) for end in ends}) == len(ends) or d == 17)
    exact = [True, *(grid.quotable[stops - 1] | given).tolist(), True]
    limits = [None, *np.where(exact[1:-1], edges, list(map(rounded, edges))).tolist(), None]
    bins = []
    for i, (start, stop) in enumerate(pairwise([0, *stops, None])):
        running, median, (lower, upper) = weights[start:stop].cumsum(), None, limits[i : i + 2]
        if exact[i] and exact[i + 1]:
            span, interval = _span(lower, upper, whole, digits), _span(lower, upper, False, digits)
        else:
            span = interval = _rough_span(lower, upper)
        if narrow or running.any():
            median = float(knots[start + np.searchsorted(running, running[-1] / 2)])
            span = number(median, digits) if narrow and len(running) == 1 and grid.quotable[start] else span
        bins.append(Bin(names[i], median, span, lower, upper, interval))
    return bins, np.searchsorted(2 * stops, np.arange(grid.size - 1), "right")


def _numbered(bins: int) -> list[str]:
    return [f"Bin {i + 1}" for i in range(bins)]


def _span(lower: float | None, upper: float | None, whole: bool, digits: int) -> str:
    if lower is None:
        return "" if upper is None else f"{number(upper, digits)} or less"
    start = number(lower + whole, digits)
    if upper is None:
        return f"{start} or more" if whole else f"over {start}"
    return start if whole and lower + 1 == upper else f"{start} to {number(upper, digits)}"


def _rough_span(lower: float | None, upper: float | None) -> str:
    low, high = (None if limit is None else number(rounded(limit)) for limit in (lower, upper))
    if low is None or high is None:
        return f"over about {low}" if low else f"about {high} or less"
    return f"about {low}" if low == high else f"about {low} to {high}"


def _level_name(level: str) -> str:
    return repr(level) if level.strip() in {MISSING, UNSEEN, RARE, ""} else level


def _group_labels(grid: Grid) -> Ints:
    """The bin of each cell: the common levels, then pools of the rest, and then any for unseen ones."""
    levels, counts = grid.knots, grid.counts[1:-1:2]
    rows = grid.counts.sum()
    # Among many levels, some look common by sampling alone, and would then seem to shrink in every batch.
    common = counts >= max(COMMON_SHARE * rows, 20 if len(levels) > FEW_LEVELS else 0)
    if np.count_nonzero(~common) == 1:
        common[:] = True
    bin_of_cell = np.zeros(grid.size - 1, np.int64)
    bin_of_cell[1::2][common] = np.arange(common.sum())

    # A large pool is cut in the order of its labels, so that a move from one rare level to another shows.
    rare = np.flatnonzero(~common)
    sizes = equal_parts(counts[rare], max(1, math.ceil(SEGMENTS * counts[rare].sum() / rows)))
    pools = [rare[start:stop] for start, stop in pairwise(np.cumsum([0, *sizes]))]
    bin_of_cell[1::2][rare] = common.sum() + np.repeat(np.arange(len(sizes)), sizes)

    if pools and grid.singletons:
        # Training plainly did not see every level, so a new one is just another rare one.
        after = np.searchsorted([pool[-1] for pool in pools[:-1]], np.arange(len(levels) + 1))
        bin_of_cell[::2] = common.sum() + after
    else:
        bin_of_cell[::2] = common.sum() + len(pools)
    return bin_of_cell


def _of_labels(grid: Grid, bin_of_cell: Ints, classes: bool) -> list[Bin]:
    """A bin is named after its level, if it has just one and that may be quoted. The others are numbered."""
    members = [np.flatnonzero(bin_of_cell[1::2] == i) for i in range(bin_of_cell.max() + 1)]
    rare = [len(at) > 1 or not (classes or grid.quotable[at].all()) for at in members]
    rare_names = (f"{RARE} (group {n})" if sum(rare) > 1 else RARE for n in count(1))
    typical = [grid.knots[at[grid.counts[2 * at + 1].argmax()]] for at in members if len(at)]
    bins = [
        Bin(next(rare_names) if rare[i] else _level_name(level), level) for i, level in enumerate(typical)
    ]
    return bins + [Bin(UNSEEN)] * (len(members) - len(bins))
