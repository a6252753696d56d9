"""A batch, reduced to what is needed to judge it."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from datetime import date

import pandas as pd

from ssa.arrays import Floats, Ints, columns_of
from ssa.profiling import sampling
from ssa.profiling.distribution import Distribution, Slice, members
from ssa.profiling.grid import Grid, Histogram
from ssa.profiling.rows import Rows

THREADED_FROM = 30_000  # rows; below this, starting threads costs more than it saves


@dataclass(frozen=True, eq=False)
class Profile:
    """Profiles add, so chunks, days and months agree."""

    rows: int
    histograms: tuple[Histogram, ...]
    """One for each of `Distribution.variables`."""
    sample: Rows
    """Whole rows, for what the counts of single variables cannot show."""
    days: frozenset[date] = frozenset()
    failed: Mapping[tuple[str, str], int] = field(default_factory=dict)
    """Rows that failed each data check, by column and check."""
    reasons: Mapping[tuple[str, str], int] = field(default_factory=dict)
    """Rows with a high forecast, by the variable and segment of their first reason."""
    slices: Mapping[Slice, "Profile"] = field(default_factory=dict)

    @classmethod
    def of(
        cls,
        distribution: Distribution,
        frame: pd.DataFrame,
        forecasts: Floats,
        positions: Ints,
        days: frozenset[date],
    ) -> "Profile":
        """`positions` are the rows' places in their file."""
        columns = columns_of(frame)
        inputs = {variable.name: columns[variable.name] for variable in distribution.inputs}
        rows = Rows(inputs, forecasts, keys=sampling.random_keys(positions, forecasts))

        def profile(part: Rows) -> Profile:
            return cls(len(part), _histograms(distribution, part), sampling.sample(part), days)

        parts = {key: members(columns, key) for key in distribution.slices}
        slices = {key: profile(rows.take(own)) for key, own in parts.items() if len(own)}
        return replace(profile(rows), slices=slices)

    @property
    def digest(self) -> str:
        arrays = (
            array.tobytes() for histogram in self.histograms for array in (histogram.cells, histogram.counts)
        )
        return hashlib.sha256(b"".join(arrays)).hexdigest()[:16]

    @classmethod
    def total(cls, parts: Sequence["Profile"]) -> "Profile":
        if len(parts) == 1:
            return parts[0]
        failed: Counter[tuple[str, str]] = Counter()
        reasons: Counter[tuple[str, str]] = Counter()
        slices = defaultdict(list)
        for part in parts:
            failed.update(part.failed)
            reasons.update(part.reasons)
            for key, own in part.slices.items():
                slices[key].append(own)
        return cls(
            sum(part.rows for part in parts),
            tuple(map(Histogram.total, zip(*(part.histograms for part in parts), strict=True))),
            sampling.sample(Rows.joined([part.sample for part in parts])),
            frozenset().union(*(part.days for part in parts)),
            failed,
            reasons,
            {key: cls.total(own) for key, own in slices.items()},
        )


def _histograms(distribution: Distribution, rows: Rows) -> tuple[Histogram, ...]:
    grids = [variable.grid for variable in distribution.variables]
    with ThreadPoolExecutor() as threads:
        each = threads.map if len(rows) >= THREADED_FROM else map
        return tuple(each(Grid.count, grids, distribution.columns(rows).values()))
