"""Step 3 of a verdict: did the population change, or did a column break?"""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from ssa.arrays import Floats, Values
from ssa.drift.data_issues import DataIssues
from ssa.drift.findings import BadJoin, Finding
from ssa.drift.testing import DriftTest
from ssa.impact import agreement, corruption
from ssa.impact.replay import ReplaySet
from ssa.impact.search import Clues, RootCauseSearch
from ssa.policy import POLICY
from ssa.profiling.distribution import FORECAST
from ssa.profiling.profile import Profile


@dataclass(frozen=True)
class RootCause:
    """Why one variable changed."""

    kind: Literal["population", "values", "feed"] | None = None
    """The other inputs moved in step; it moved alone; it has a feed fault; or none is known."""
    fault: Finding | None = None
    blatant: bool = False
    """The fault is this variable's own, and is beyond doubt."""

    @classmethod
    def apparent(cls, issues: DataIssues) -> "RootCause":
        """What the variable's own data suggest, with no look at the others."""
        return cls("feed" if issues.fault else None, issues.fault, issues.blatant)


@dataclass(frozen=True, eq=False)
class Diagnosis:
    """Each variable's root cause, and the replay rows as those causes leave them."""

    causes: Mapping[str, RootCause]
    weights: Floats
    reweighted: bool
    damage: Mapping[str, Values]
    """The broken columns."""
    damaged_forecasts: Mapping[str, Floats]
    """The forecasts with each broken column alone."""
    misfits: Collection[str]
    """The inputs whose values fit the rest of their rows worse than they did."""


def diagnose(
    replay: ReplaySet,
    profile: Profile,
    tests: Sequence[DriftTest],
    issues: Mapping[str, DataIssues],
    alpha: float,
    moved_in_whole: Collection[str] = (),
) -> Diagnosis:
    """Search for the edits that explain the batch. A fault that they leave open is taken as it looks.

    A slice may be too small to show a move that its whole batch does, and would take it for a bad join.
    """
    fitted, batch = replay.fitted, profile.sample.columns
    inputs = [test for test in tests if not test.is_forecast]
    suspects = [test for test in inputs if test.significant or test.outside or issues[test.name].fault]
    furthest = [test.name for test in sorted(suspects, key=lambda test: -test.adjusted.shift)]
    related = replay.relating([*furthest, *fitted.parted(batch)])
    search = RootCauseSearch(related, batch, len(profile.days) or 1, alpha)
    clues = _clues(inputs, suspects, issues, search, moved_in_whole)
    best = search.run(clues)
    # The search makes few edits. If none was a reweighting, no population accounts for what is left.
    left = clues.faulty | (
        set() if best.reweighted else (clues.shifted & clues.moved) - clues.natural - clues.gradual
    )
    damage = dict(best.rewritten)
    for name in sorted(left - {*damage, *best.reweighted}):
        damage[name] = corrupted(replay, replay.rows.columns[name], batch[name], best.weights)
    forecasts = {name: replay.rescored({name: column}) for name, column in damage.items()}

    def root_cause(test: DriftTest) -> RootCause:
        fault, blatant = issues[test.name].fault, issues[test.name].blatant
        if test.is_forecast:
            # Logged forecasts are broken in themselves only if no broken input accounts for them.
            swaying = (replay.sways(forecasts[name], test.limits) for name in damage if issues[name].blatant)
            alone = blatant and not fitted.distribution.classes and not any(swaying)
            if not alone and fitted.distribution.logged and not fitted.distribution.classes:
                spoiled = any(replay.sways(damaged, test.limits) for damaged in forecasts.values())
                if not spoiled and (mismatch := agreement.mismatch(replay, profile, best.weights)):
                    return RootCause("feed", mismatch, blatant=True)
            return RootCause("feed" if fault else None, fault, alone and test.name == FORECAST)
        if test.name not in damage:
            # If the rest moved with it, what looked like a fault is a change in who is being scored.
            return RootCause("population" if test.name in clues.shifted else None)
        # An inexact rewriting lowers the fit too, and that is no bad join.
        if not fault and not test.drifted and (share := best.misjoined.get(test.name)):
            fault = BadJoin(test.name, round(share * profile.rows), round(share, 4), feed_fault=True)
        return RootCause("feed" if fault else "values", fault, blatant)

    causes = {test.name: root_cause(test) for test in tests}
    return Diagnosis(
        causes, best.weights, bool(best.reweighted), damage, forecasts, search.misfits if damage else ()
    )


def _clues(
    inputs: Sequence[DriftTest],
    suspects: Sequence[DriftTest],
    issues: Mapping[str, DataIssues],
    search: RootCauseSearch,
    moved_elsewhere: Collection[str],
) -> Clues:
    moved = {test.name for test in inputs if test.drifted_before_allowance}
    faulty = {test.name for test in suspects if issues[test.name].fault}
    sound = [test for test in suspects if test.name not in faulty]
    shifts = {test.name: test.adjusted.shift for test in sound if not test.outside}
    second = sorted([0, 0, *shifts.values()])[-2]
    # An odd day moves related inputs together. So the oddest is a suspect if it has parted from the rest.
    oddest = max(inputs, key=lambda test: test.seasonal_ratio or 0)
    on_edge = oddest.season_known and POLICY.edge_of_season <= (oddest.seasonal_ratio or 0) <= 1
    parted = {oddest.name} & moved & search.misfits if on_edge else set()
    if oddest.drift.rows < POLICY.min_rows:  # too few to show that a seasonal input has stayed put
        moved_elsewhere = {
            *moved_elsewhere,
            *(test.name for test in inputs if test.seasonal_ratio is not None),
        }
    gradual = {test.name for test in sound if issues[test.name].gradual}
    varying = [test for test in sound if test.seasonal_ratio is not None]
    natural = {test.name for test in varying if test.natural or test.name in gradual - search.misfits}
    if search.days < POLICY.min_cell_rows:  # a daily value, such as a holiday, is then a handful of draws
        unusual = (test for test in varying if test.name not in natural and not test.outside)
        natural |= {test.name for test in unusual if search.replay.fitted.is_daily(test.name)}
    return Clues(
        shifted={test.name for test in suspects} | parted,
        faulty=faulty,
        broken={test.name for test in inputs if issues[test.name].blatant or issues[test.name].wild},
        moved=moved | set(moved_elsewhere),
        natural=natural - parted,
        gradual=gradual,
        accompanied={name for name, shift in shifts.items() if second >= POLICY.large_share * shift},
        novel={test.name for test in sound if test.outside},
    )


def corrupted(replay: ReplaySet, known: Values, batch: Values, weights: Floats) -> Values:
    """A column of the replay rows, with the damage that the batch's shows."""
    error = math.sqrt(1 / len(batch) + 1 / replay.effective_size(weights))
    return corruption.rewrite(known, weights, batch, np.random.default_rng(0), error)
