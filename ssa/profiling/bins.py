"""Segments and forecast bins: groups of the fine grid's cells."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import pairwise

import numpy as np
import pandas as pd

from ssa.arrays import Array, Floats, Ints, Values
from ssa.formatting import number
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
    """A numeric bin holds the values over `lower`, up to and including `upper`. None is an open end."""

    name: str
    typical: float | str | None = None
    span: str = ""
    lower: float | None = None
    upper: float | None = None
    interval: str = ""
    """Its whole extent in words. `span` is narrower where training had just one value, or whole numbers."""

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
    def fit(cls, name: str, values: Values, *, bins: int = SEGMENTS) -> "Variable":
        """Equal-frequency binning of numbers. Labels get a bin each, and rare ones are pooled."""
        return _cut(name, Grid.fit(values), bins)

    @classmethod
    def at_edges(cls, name: str, values: Floats, edges: Sequence[float]) -> "Variable":
        """Numbers in the user's own bins. A value at an edge is in the lower bin, as in `pandas.cut`."""
        grid = Grid.fit(values, edges)
        names = _NAMES.get(len(edges) + 1) or _numbered(len(edges) + 1)
        return _variable(name, grid, *_between(grid, np.array(edges, float), names), custom=True)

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
    def _uppers(self) -> Floats:
        return np.array([bin.upper for bin in self.bins if bin.upper is not None], float)

    def locate(self, values: Values) -> Ints:
        """The bin of each value."""
        if isinstance(values, pd.Categorical):
            return self.bin_of_cell.take(self.grid.locate(values))
        passed = (values > self._uppers[:, None]).view(np.uint8)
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
        if isinstance(bin.typical, str) and bin.name != _level_name(bin.typical):  # a pool of rare levels
            pool = self.grid.knots[self.bin_of_cell[1:-1:2] == index]
            plain = "a rare value" if bin.name == RARE else f"a rare value ({pool[0]} to {pool[-1]})"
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


def _cut(name: str, grid: Grid, parts: int) -> Variable:
    return _variable(name, grid, *(_cut_numbers(grid, parts) if grid.numeric else _group_labels(grid)))


def _variable(name: str, grid: Grid, bins: list[Bin], bin_of_cell: Ints, custom: bool = False) -> Variable:
    return Variable(name, grid, (*bins, Bin(MISSING)), np.append(bin_of_cell, len(bins)), custom)


def _cut_numbers(grid: Grid, parts: int) -> tuple[list[Bin], Ints]:
    if not len(grid.knots):
        return [Bin(UNSEEN)], np.zeros(1, np.int64)
    sizes = equal_parts(np.diff(grid.counts.cumsum()[2 * grid.observed + 1], prepend=0), parts)
    names = _NAMES[len(sizes)] if parts == SEGMENTS else _numbered(len(sizes))
    return _between(grid, grid.values[np.cumsum(sizes)[:-1] - 1], names, narrow=True)


def _between(grid: Grid, edges: Floats, names: Sequence[str], narrow: bool = False) -> tuple[list[Bin], Ints]:
    """The bins between some of the knots. With `narrow`, a bin of one value has just that as its span."""
    knots, weights = grid.knots, grid.counts[0:-2:2] + grid.counts[1:-1:2]
    stops = np.searchsorted(knots, edges, "right")
    whole = bool((knots == np.floor(knots)).all())
    ends = {*edges.tolist(), float(knots[-1])}
    digits = next(d for d in range(4, 18) if len({number(end, d) for end in ends}) == len(ends) or d == 17)
    bins, limits = [], pairwise([None, *edges.tolist(), None])
    for name, (start, stop), (lower, upper) in zip(names, pairwise([0, *stops, None]), limits, strict=True):
        running, median = weights[start:stop].cumsum(), None
        span = _span(lower, upper, whole, digits)
        if narrow or running.any():
            median = float(knots[start + np.searchsorted(running, running[-1] / 2)])
            span = number(median, digits) if narrow and len(running) == 1 else span
        bins.append(Bin(name, median, span, lower, upper, _span(lower, upper, False, digits)))
    return bins, np.searchsorted(2 * stops, np.arange(grid.size - 1), "right")


def _numbered(count: int) -> list[str]:
    return [f"Bin {i + 1}" for i in range(count)]


def _span(lower: float | None, upper: float | None, whole: bool, digits: int) -> str:
    if lower is None:
        return "" if upper is None else f"{number(upper, digits)} or less"
    start = number(lower + whole, digits)
    if upper is None:
        return f"{start} or more" if whole else f"over {start}"
    return start if whole and lower + 1 == upper else f"{start} to {number(upper, digits)}"


def _level_name(level: str) -> str:
    return repr(level) if level.strip() in {MISSING, UNSEEN, RARE, ""} else level


def _group_labels(grid: Grid) -> tuple[list[Bin], Ints]:
    levels, counts = grid.knots, grid.counts[1:-1:2]
    rows = grid.counts.sum()
    # Among many levels, some look common by sampling alone, and would then seem to shrink in every batch.
    common = counts >= max(COMMON_SHARE * rows, 20 if len(levels) > FEW_LEVELS else 0)
    if np.count_nonzero(~common) == 1:
        common[:] = True
    bin_of_cell = np.zeros(grid.size - 1, np.int64)
    bin_of_cell[1::2][common] = np.arange(common.sum())
    bins = [Bin(_level_name(level), level) for level in levels[common]]

    # A large pool is cut in the order of its labels, so that a move from one rare level to another shows.
    rare = np.flatnonzero(~common)
    sizes = equal_parts(counts[rare], max(1, math.ceil(SEGMENTS * counts[rare].sum() / rows)))
    pools = [rare[start:stop] for start, stop in pairwise(np.cumsum([0, *sizes]))]
    for pool in pools:
        bin_of_cell[1::2][pool] = len(bins)
        name = RARE if len(pools) == 1 else f"{RARE} ({levels[pool[0]]} to {levels[pool[-1]]})"
        bins.append(Bin(name, levels[pool[counts[pool].argmax()]]))

    if pools and grid.singletons:
        # Training plainly did not see every level, so a new one is just another rare one.
        after = np.searchsorted([pool[-1] for pool in pools[:-1]], np.arange(len(levels) + 1))
        bin_of_cell[::2] = common.sum() + after
    else:
        bin_of_cell[::2] = len(bins)
        bins.append(Bin(UNSEEN))
    return bins, bin_of_cell
