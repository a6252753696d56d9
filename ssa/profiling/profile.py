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
    """A mergeable summary of some rows: a day's profile is the sum of its chunks', and so on up."""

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
        """Profile some scored rows, and each slice of them. `positions` are their places in their file."""
        columns = columns_of(frame)
        inputs = {variable.name: columns[variable.name] for variable in distribution.inputs}
        rows = Rows(inputs, forecasts, keys=sampling.random_keys(positions, forecasts))

        def profile(part: Rows) -> Profile:
            return cls(len(part), _histograms(distribution, part), sampling.sample(part), days)

        parts = {key: members(columns, key) for key in distribution.slices}
        slices = {key: profile(rows.take(at)) for key, at in parts.items() if len(at)}
        return replace(profile(rows), slices=slices)

    @property
    def digest(self) -> str:
        """A hash of the counts, which does not depend on the order of the rows."""
        counts = b"".join(h.cells.tobytes() + h.counts.tobytes() for h in self.histograms)
        return hashlib.sha256(counts).hexdigest()[:16]

    @classmethod
    def total(cls, parts: Sequence["Profile"]) -> "Profile":
        """The profile of all the parts' rows together."""
        if len(parts) == 1:
            return parts[0]
        failed: Counter[tuple[str, str]] = Counter()
        reasons: Counter[tuple[str, str]] = Counter()
        slices = defaultdict(list)
        for part in parts:
            failed.update(part.failed)
            reasons.update(part.reasons)
            for key, profile in part.slices.items():
                slices[key].append(profile)
        histograms = tuple(map(Histogram.total, zip(*(part.histograms for part in parts), strict=True)))
        sample = sampling.sample(Rows.joined([part.sample for part in parts]))
        days = frozenset[date]().union(*(part.days for part in parts))
        by_slice = {key: cls.total(profiles) for key, profiles in slices.items()}
        return cls(sum(part.rows for part in parts), histograms, sample, days, failed, reasons, by_slice)


def _histograms(distribution: Distribution, rows: Rows) -> tuple[Histogram, ...]:
    grids = [variable.grid for variable in distribution.variables]
    with ThreadPoolExecutor() as threads:
        each = threads.map if len(rows) >= THREADED_FROM else map
        return tuple(each(Grid.count, grids, distribution.columns(rows).values()))
