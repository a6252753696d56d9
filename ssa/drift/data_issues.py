"""What is odd about a column's data, and whether it looks like a fault in the feed."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ssa.arrays import Floats, Values
from ssa.config.thresholds import Limits
from ssa.drift.univariate import Drift
from ssa.formatting import counted, listing, moved, number, percent

VANISHED = "vanished_blanks"
CONTINUOUS_FROM = 50  # distinct values
SPIKE = 0.25  # the share of rows that one value must gain
RESCALED, BLATANTLY_RESCALED = 3, 10  # times
STUCK = 0.95  # of the values present


@dataclass(frozen=True)
class Finding:
    kind: str
    variable: str | None
    rows: int
    share: float
    message: str
    feed_fault: bool = False


@dataclass(frozen=True)
class Blatant(Finding):
    """A fault that no change of population would give, whatever the other inputs did."""


def inspect(drift: Drift, sample: Values, limits: Limits, alpha: float) -> Iterator[Finding]:
    """One variable's findings, the gravest first."""
    yield from _blanks(drift, limits, alpha)
    if drift.variable.grid.numeric:
        spikes = list(_spike(drift, _between_knots(drift, sample), alpha))
        yield from spikes
        if not any(isinstance(spike, Blatant) for spike in spikes):  # one value has no range or unit
            yield from _range(drift, sample, limits, alpha)
    else:
        yield from _new_levels(drift, limits, alpha)
    yield from _constant(drift, sample, alpha)


def vanished_blanks(suspects: Sequence[Drift], drifts: Sequence[Drift], alpha: float) -> list[Drift]:
    """The suspects that had blanks in training and have none now, if that is beyond chance for any."""
    gone = [drift for drift in suspects if drift.blanks.baseline_count and not drift.blanks.count]
    sure = [drift for drift in gone if drift.blanks.fell(0.01, alpha)]
    everywhere = not any(drift.blanks.count for drift in drifts)
    return sorted(gone if sure and everywhere else sure, key=lambda drift: -drift.blanks.before)


def describe_vanished(drifts: Sequence[Drift]) -> Finding:
    shares = listing([f"{drift.name} had {percent(drift.blanks.before)}" for drift in drifts], most=3)
    message = (
        f"Blanks have vanished from {counted(len(drifts), 'input')} ({shares}): "
        "incomplete rows are probably dropped or filled before they arrive"
    )
    return Finding(VANISHED, drifts[0].name if len(drifts) == 1 else None, 0, 0.0, message, feed_fault=True)


def _blanks(drift: Drift, limits: Limits, alpha: float) -> Iterator[Finding]:
    blanks = drift.blanks
    rose = blanks.rose(limits.blanks if blanks.baseline_count else limits.outside, alpha)
    if blanks.after == 1 and blanks.rose(0, alpha):
        yield Blatant("empty", drift.name, blanks.count, 1.0, f"{drift.name}: every row is blank", True)
    elif rose or (blanks.count and not blanks.baseline_count):
        # A few more blanks beside values that have moved as well are part of a changed population.
        fault = rose and (blanks.rose(SPIKE, alpha) or not drift.ks >= limits.ks_warning)
        message = f"{drift.name}: Missing {moved(blanks.before, blanks.after)}"
        yield Finding("blanks", drift.name, blanks.count, blanks.after, message, fault)


def _constant(drift: Drift, sample: Values, alpha: float) -> Iterator[Finding]:
    grid, cell = drift.variable.grid, int(drift.cell_counts.argmax())
    others = drift.rate(drift.variable.rows - grid.counts[cell], drift.rows - drift.cell_counts[cell])
    if cell < grid.size - 1 and not others.count and len(pd.unique(sample)) == 1 and others.fell(0.05, alpha):
        yield Finding("constant", drift.name, drift.rows, 1.0, f"{drift.name}: every row has the same value")


def _between_knots(drift: Drift, sample: Values) -> dict[float, int]:
    """The grid cannot tell apart values between two knots, so the sample names one that crowds a cell."""
    if drift.cell_counts[:-1:2].max() < SPIKE * drift.rows:
        return {}
    values, counts = np.unique(np.asarray(sample)[~pd.isna(sample)], return_counts=True)
    return (
        {float(values[counts.argmax()]): round(counts.max() / len(sample) * drift.rows)}
        if len(values)
        else {}
    )


def _spike(drift: Drift, crowding: dict[float, int], alpha: float) -> Iterator[Finding]:
    """One value that takes over a continuous column is most often a default standing in for real data."""
    grid = drift.variable.grid
    if len(grid.knots) < CONTINUOUS_FROM:
        return
    knot = int(drift.cell_counts[1:-1:2].argmax())
    candidates = {grid.knots[knot]: drift.rate(grid.counts[2 * knot + 1], drift.cell_counts[2 * knot + 1])}
    for value, count in crowding.items():
        candidates.setdefault(value, drift.rate(grid.counts[grid.locate(np.array([value]))[0]], count))
    for value, rate in candidates.items():
        # A value that already filled most rows is just growing more common.
        if rate.before < 0.5 and rate.rose(SPIKE, alpha):
            message = f"{drift.name}: the single value {number(value)} {moved(rate.before, rate.after)}"
            stuck = rate.count >= STUCK * (drift.rows - drift.blanks.count)
            yield (Blatant if stuck else Finding)("spike", drift.name, rate.count, rate.after, message, True)


def _range(drift: Drift, sample: Values, limits: Limits, alpha: float) -> Iterator[Finding]:
    grid, beyond = drift.variable.grid, drift.beyond
    if not beyond.count:
        return
    if not len(grid.knots):
        message = f"{drift.name}: {percent(beyond.after)} of rows have a value, where training had none"
        yield Finding("range", drift.name, beyond.count, beyond.after, message)
        return
    low, high = float(grid.knots[0]), float(grid.knots[-1])
    farthest = max(drift.novel, key=lambda value: max(low - value, value - high))
    far = max(low - farthest, farthest - high) > high - low
    if far or beyond.rose(0, alpha):
        message = (
            f"{drift.name}: {percent(beyond.after)} of rows lie outside training's range of "
            f"{number(low)} to {number(high)}, as far out as {number(farthest)}"
        )
        rescaled = beyond.rose(limits.outside, alpha) and _rescaled(drift)
        hint = ", as if its unit had changed" if rescaled else ""
        kind = Blatant if rescaled and _mostly_rescaled(drift, np.asarray(sample)) else Finding
        yield kind("range", drift.name, beyond.count, beyond.after, message + hint, rescaled)


def _rescaled(drift: Drift) -> bool:
    knots = drift.variable.grid.knots
    if len(knots) < CONTINUOUS_FROM or drift.ks < 0.5:
        return False
    median = _median(drift)
    top_cell = np.flatnonzero(drift.cell_counts[:-1])[-1]
    top = max(drift.novel) if top_cell in drift.variable.grid.beyond else knots[top_cell // 2]
    return bool(median > 0 and top != 0 and not median / RESCALED < top < knots[-1] * RESCALED)


def _mostly_rescaled(drift: Drift, sample: Floats) -> bool:
    """Whether most values are out of range, and by an order of magnitude."""
    present = sample[~np.isnan(sample)]
    times = np.abs(present[drift.variable.grid.unlike(present)]) / _median(drift)
    return bool(np.sum((times >= BLATANTLY_RESCALED) | (times <= 1 / BLATANTLY_RESCALED)) > len(present) / 2)


def _median(drift: Drift) -> float:
    """Training's."""
    grid = drift.variable.grid
    return float(grid.knots[np.searchsorted(grid.cumulative, 0.5) // 2])


def _new_levels(drift: Drift, limits: Limits, alpha: float) -> Iterator[Finding]:
    beyond = drift.beyond
    if beyond.count:
        names = [repr(level) for level in sorted(drift.novel, key=lambda level: -drift.novel[level])]
        named = listing(names) if len(names) <= 5 else f"such as {listing(names[:5])}"
        message = (
            f"{drift.name}: {percent(beyond.after)} of rows have levels that training never saw: {named}"
        )
        fault = beyond.rose(limits.outside, alpha)
        yield Finding("new_levels", drift.name, beyond.count, beyond.after, message, fault)
