"""Step 2 of a verdict: what is odd about each column's data, and does it look like a fault in the feed?"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from ssa.arrays import Floats, Values
from ssa.drift import findings, statistics
from ssa.drift.findings import Finding
from ssa.drift.fitted import Fitted
from ssa.drift.onset import Onset, Symptoms, Trace
from ssa.drift.testing import DriftTest
from ssa.drift.univariate import Drift
from ssa.policy import POLICY
from ssa.profiling.disclosure import quotable
from ssa.profiling.distribution import FORECAST
from ssa.profiling.profile import Profile
from ssa.profiling.rows import trimmed


@dataclass(frozen=True)
class DataIssues:
    """One variable's findings, the gravest first."""

    findings: tuple[Finding, ...] = ()
    fault: Finding | None = None
    """The finding that points to a broken feed, if one does."""
    blatant: bool = False
    """That fault is beyond doubt."""
    symptoms: Symptoms | None = None
    onsets: tuple[Onset, ...] = ()
    """Each comparison with the recent batches that had a say."""

    @property
    def wild(self) -> bool:
        """Whether some values are further out than any trend or tail would take them."""
        return any(isinstance(finding, findings.OutOfRange) and finding.wild for finding in self.findings)

    @property
    def gradual(self) -> bool:
        """Whether the recent batches already showed most of its change."""
        return (
            bool(self.onsets)
            and not self.blatant
            and not self.wild
            and not any(o.abrupt for o in self.onsets)
        )


def inspect(
    fitted: Fitted,
    profile: Profile,
    tests: Sequence[DriftTest],
    recent: Mapping[str, Sequence[Trace]] | None = None,
) -> dict[str, DataIssues]:
    """Each variable's data issues, by its name. Nothing that crept in over `recent` batches is a fault."""
    sample, earlier = fitted.distribution.columns(profile.sample), recent or {}
    symptoms = {test.name: Symptoms.of(test, sample[test.name]) for test in tests}

    def onset(name: str, symptom: str) -> Onset:
        return Onset.of(symptom, getattr(symptoms[name], symptom), earlier.get(name, ()))

    vanished, issues = _vanished_blanks(tests, lambda name: onset(name, "vanished_blanks").abrupt), {}
    for test in tests:
        seen, blatant = _unusual_findings(fitted, test, sample[test.name])
        doubtful = [] if blatant or DataIssues(tuple(seen)).wild else [f for f in seen if f.feed_fault]
        onsets = {f.kind: onset(test.name, f.kind) for f in doubtful if f.kind in Symptoms._fields}
        crept = {kind for kind, each in onsets.items() if not each.abrupt}
        seen = [replace(f, feed_fault=False) if f.kind in crept else f for f in seen]
        fault = blatant or next((finding for finding in seen if finding.feed_fault), None)
        if shared := vanished.get(test.name):
            seen.append(shared)
            onsets[shared.kind] = onset(test.name, shared.kind)
            # Vanished blanks explain a change only if the values themselves have stayed put.
            explains = shared.feed_fault and not test.adjusted.ks >= test.limits.ks_warning
            fault = fault or (shared if explains else None)
        if test.significant or test.outside:
            onsets["shift"] = onset(test.name, "shift")
        history = symptoms[test.name], tuple(onsets.values())
        issues[test.name] = DataIssues(tuple(seen), fault, blatant is not None, *history)
    return issues


def _unusual_findings(
    fitted: Fitted, test: DriftTest, sample: Values
) -> tuple[list[Finding], Finding | None]:
    """What is left after allowing for training's own days, and the blatant fault if there is one."""
    seen = list(_findings(test, sample))
    blatant = next((f for f in seen if f.blatant and _comes_from_feed(fitted, test, f)), None)
    if test.within_season and not test.outside and not blatant and not DataIssues(tuple(seen)).wild:
        seen = [f for f in seen if not f.feed_fault and not isinstance(f, findings.Constant)]
    if not test.is_forecast and any(_is_daily_value(fitted, test, f) for f in seen):
        seen = [f for f in seen if not isinstance(f, findings.Spike | findings.Constant)]
    return [replace(f, feed_fault=False) if _is_usual(test, f) else f for f in seen], blatant


def of_batch(profile: Profile, forecast: Drift, rules: Mapping[tuple[str, str], float]) -> Iterator[Finding]:
    """Rows with no forecast, and the user's own rules that fail on more than the share that they allow."""
    if forecast.blanks.count:
        yield findings.Unscored(FORECAST, forecast.blanks.count, forecast.blanks.after)
    for (column, check), allowed in rules.items():
        failed = profile.failed.get((column, check), 0)
        if failed / profile.rows > allowed:
            yield findings.FailedRule(column, failed, failed / profile.rows, check)


def _findings(test: DriftTest, sample: Values) -> Iterator[Finding]:
    drift, beyond = test.drift, test.drift.beyond
    yield from _blanks(test)
    if drift.variable.grid.numeric:
        spikes = list(_spikes(test, np.asarray(sample)))
        yield from spikes
        if beyond.count and not any(spike.blatant for spike in spikes):  # one value has no range or unit
            yield from _out_of_range(test, np.asarray(sample))
    elif beyond.count:
        unseen = trimmed(sample)[drift.variable.grid.locate(sample) % 2 == 0]
        levels = tuple(_common(unseen, drift.novel)), len(drift.novel)
        fault = beyond.rose(test.limits.outside, test.level)
        known = {level.casefold() for level in drift.variable.grid.knots}
        recased = sum(level.casefold() in known for level in drift.novel)
        yield findings.NewLevels(drift.name, beyond.count, beyond.after, *levels, recased, feed_fault=fault)
    fullest = drift.in_cell(int(drift.cell_counts[:-1].argmax()))
    one_value = fullest.after == 1 and len(pd.unique(sample)) == 1
    if one_value and fullest.complement.fell(0, test.level):
        yield findings.Constant(drift.name, drift.rows, 1.0)


def _common(sample: Values, counted: Mapping[Any, int]) -> list[Any]:
    """The values that may be quoted. The sample finds those that the profile has not `counted` exactly."""
    return quotable({**pd.Series(sample).value_counts().sort_index().to_dict(), **counted})


def _comes_from_feed(fitted: Fitted, test: DriftTest, finding: Finding) -> bool:
    """A model's own forecasts only follow its inputs, and a daily rate is rightly the same all day."""
    if test.is_forecast:
        return fitted.distribution.logged
    return isinstance(finding, findings.OutOfRange) or not fitted.is_daily(test.name)


def _is_usual(test: DriftTest, finding: Finding) -> bool:
    """Where days differ, one may well have more blanks or an hour of new weather. Recoding hits most rows."""
    minor = isinstance(finding, findings.NewLevels) and finding.share < 0.5
    return test.natural and (minor or isinstance(finding, findings.Blanks))


def _is_daily_value(fitted: Fitted, test: DriftTest, finding: Finding) -> bool:
    """A day of a daily rate is one value, however many rows repeat it."""
    return isinstance(finding, findings.Spike) and not test.outside and fitted.is_daily(test.name)


def _vanished_blanks(tests: Sequence[DriftTest], abrupt: Callable[[str], bool]) -> dict[str, Finding]:
    """One finding, shared by the inputs that had blanks and have none, if that is beyond chance for any."""
    inputs = [test for test in tests if not test.is_forecast]
    unseasonal = [test for test in inputs if not test.within_season]
    gone = [test for test in unseasonal if test.adjusted.blanks.before > 0 == test.adjusted.blanks.count]
    sure = [test for test in gone if test.adjusted.blanks.fell(0, test.level)]
    if not sure:
        return {}
    named = sure if any(test.drift.blanks.count for test in inputs) else gone
    shares = sorted(((test.name, test.adjusted.blanks.before) for test in named), key=lambda pair: -pair[1])
    only = named[0].name if len(named) == 1 else None
    fault = sum(share for name, share in shares if abrupt(name)) >= POLICY.small_share
    return dict.fromkeys(dict(shares), findings.VanishedBlanks(only, 0, 0.0, tuple(shares), feed_fault=fault))


def emptiness(test: DriftTest) -> Finding | None:
    """That every row is blank, if they are and chance would not do it."""
    if (blanks := test.drift.blanks).after == 1 and blanks.rose(0, test.level):
        return findings.Empty(test.name, blanks.count, 1.0, feed_fault=True, blatant=True)
    return None


def _blanks(test: DriftTest) -> Iterator[Finding]:
    blanks, limits = test.drift.blanks, test.limits
    rose = blanks.rose(limits.blanks if blanks.baseline_count else limits.outside, test.level)
    if empty := emptiness(test):
        yield empty
    elif rose or (blanks.count and not blanks.baseline_count):
        # A few more blanks beside values that have moved as well are part of a changed population.
        values_moved = test.drift.ks >= limits.ks_warning
        fault = rose and (blanks.rose(POLICY.large_share, test.level) or not values_moved)
        yield findings.Blanks(test.name, blanks.count, blanks.after, blanks.before, feed_fault=fault)


def _spikes(test: DriftTest, sample: Floats) -> Iterator[Finding]:
    """One value that takes over a continuous column is most often a default standing in for real data."""
    drift, grid = test.drift, test.drift.variable.grid
    if len(grid.values) < POLICY.min_sample:
        return
    knot = int(drift.cell_counts[1:-1:2].argmax())
    candidates = {grid.knots[knot]: drift.in_cell(2 * knot + 1)}
    # The grid cannot tell apart values between two knots, so the sample names the one that crowds a cell.
    if drift.cell_counts[:-1:2].max() >= POLICY.large_share * drift.rows and not np.isnan(sample).all():
        values, counts = np.unique(sample[~np.isnan(sample)], return_counts=True)
        mode, rows = values[[counts.argmax()]], round(counts.max() / len(sample) * drift.rows)
        candidates.setdefault(mode[0], drift.rate(grid.counts[grid.locate(mode)[0]], rows))
    for value, rate in candidates.items():
        # A value that already filled most rows is just growing more common.
        if rate.before < 0.5 and rate.rose(POLICY.large_share, test.level):
            stuck = rate.count >= (1 - POLICY.small_share) * (drift.rows - drift.blanks.count)
            if stuck or _stands_out(sample, test.level):
                extent = rate.count, rate.after, rate.before
                named = value if value in _common(sample, {}) else None
                yield findings.Spike(test.name, *extent, named, feed_fault=True, blatant=stuck)


def _stands_out(sample: Floats, level: float) -> bool:
    """Among a day's few temperatures, or the few rates of a rate card, some value is bound to be common."""
    counts = np.unique(sample[~np.isnan(sample)], return_counts=True)[1]
    return bool(len(counts)) and statistics.dominance_p(counts) < level


def _out_of_range(test: DriftTest, sample: Floats) -> Iterator[Finding]:
    drift, knots, beyond = test.drift, test.drift.variable.grid.values, test.drift.beyond
    if not len(knots):
        yield findings.OutOfRange(test.name, beyond.count, beyond.after, None)
        return
    low, high = float(knots[0]), float(knots[-1])

    def distance(value: float) -> float:
        return max(low - value, value - high)

    if max(map(distance, drift.novel)) > high - low or beyond.rose(0, test.level):
        rescaled = beyond.rose(test.limits.outside, test.level) and _is_rescaled(drift)
        blatant = rescaled and _is_mostly_rescaled(drift, sample)
        common = _common(sample[(sample < low) | (sample > high)], drift.novel)
        extent = (
            beyond.count,
            beyond.after,
            drift.variable.grid.extent,
            max(common, key=distance, default=None),
        )
        wild = not rescaled and _is_wild(test, sample)
        yield findings.OutOfRange(test.name, *extent, wild, feed_fault=rescaled or wild, blatant=blatant)


def _is_wild(test: DriftTest, sample: Floats) -> bool:
    """Whether values lie several times the width of training's range beyond it, with nothing on the way.

    One such value will do in a small batch. A tail that grows fills the gap, and an error code does not.
    """
    knots = test.drift.variable.grid.values
    if len(knots) < POLICY.min_sample:
        return False
    widths = np.maximum(knots[0] - sample, sample - knots[-1]) / (knots[-1] - knots[0])
    far, very_far = (np.mean(widths >= factor) for factor in (POLICY.rescaled, POLICY.blatantly_rescaled))
    apart = np.mean(widths > 1) <= 2 * far
    return bool(apart and (far >= test.limits.outside or very_far >= POLICY.thin_share))


def _is_rescaled(drift: Drift) -> bool:
    """Whether most values moved, and the largest is now far above training's or far below its median."""
    grid = drift.variable.grid
    if len(grid.values) < POLICY.min_sample or drift.ks < 0.5:
        return False
    top_cell = np.flatnonzero(drift.cell_counts[:-1])[-1]
    top = max(drift.novel) if top_cell in grid.beyond else grid.knots[top_cell // 2]
    usual = grid.median / POLICY.rescaled < top < grid.values[-1] * POLICY.rescaled
    return bool(grid.median > 0 and top != 0 and not usual)


def _is_mostly_rescaled(drift: Drift, sample: Floats) -> bool:
    """Whether most values are out of range, and by an order of magnitude."""
    grid, present, factor = drift.variable.grid, sample[~np.isnan(sample)], POLICY.blatantly_rescaled
    ratios = np.abs(present[grid.unlike(present)]) / grid.median
    return bool(np.sum((ratios >= factor) | (ratios <= 1 / factor)) > len(present) / 2)
