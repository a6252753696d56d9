"""The rules that turn forward tests into refresh advice. The deciding one is in `refresh_advice.rule`."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np

from ssa.arrays import Floats
from ssa.decision.rules import Rule
from ssa.performance.refresh import Forward, Gain
from ssa.policy import POLICY

Action: TypeAlias = Literal["keep", "recalibrate", "retrain", "wait"]
REFRESHING: set[Action | None] = {"recalibrate", "retrain"}
BROKEN_FEED = "broken_feed"
"""The rule for a period that has no forward test, since its feed was at fault throughout."""


def _pays(gain: Gain, tests: Forward) -> bool:
    """A missed refresh costs as much as a needless one, so with much evidence a likely gain will do."""
    many = tests.records >= POLICY.blocks * POLICY.min_rows and len(tests.blocks) > POLICY.min_comparable_days
    return gain.value >= tests.least_gain and (gain.value >= gain.error if many else gain.low > 0)


def _unexplained(tests: Forward) -> bool:
    """The model does far worse than its forecasts imply, though no shadow has yet learnt why."""
    excess = tests.unexplained
    return excess.value >= max(tests.margin * POLICY.material_share, POLICY.noise_multiple * excess.error)


def _uncertain(tests: Forward) -> bool:
    gain = tests.best
    return (
        gain.value + gain.error >= 2 * tests.least_gain or gain.high >= tests.margin * POLICY.material_share
    )


def _recalibration_suffices(tests: Forward) -> bool:
    """Retraining costs far more, so it must add twice the least gain."""
    enough = tests.beyond_recalibration < 2 * tests.least_gain
    return _pays(tests.recalibration, tests) and tests.ranks and enough


ADVICE_RULES: tuple[Rule[Forward, Action], ...] = (
    Rule("too_few_outcomes", "wait", lambda tests: 2 * tests.records < POLICY.min_rows),
    Rule("recalibration_pays", "recalibrate", _recalibration_suffices),
    Rule("retraining_pays", "retrain", lambda tests: _pays(tests.best, tests)),
    Rule("loss_unexplained", "wait", _unexplained),
    Rule("gain_uncertain", "wait", _uncertain),
    Rule("nothing_to_gain", "keep", lambda _: True),
)


@dataclass(frozen=True, eq=False)
class Advice:
    """What to do with the model, and the forward tests that say so."""

    rule: Rule[Forward, Action]
    tests: Forward
    periods: int
    """How many of the latest periods were pooled."""

    @property
    def action(self) -> Action:
        return self.rule.status

    @property
    def gain(self) -> Gain | None:
        """That of the advised refresh, or else of the best one. None with too few outcomes."""
        if self.rule is ADVICE_RULES[0]:
            return None
        return self.tests.recalibration if self.action == "recalibrate" else self.tests.best


def advise(blocks: Sequence[Floats], *, measured: bool = True, least: int = 1) -> Advice:
    """From the recent periods' forward tests, the latest last.

    Periods are pooled, back from the latest, until a refresh surely pays, or until at `least` so many show
    that it surely does not. The limit is wider unless the baseline was `measured` on a hold-out.
    """
    for periods in range(1, len(blocks) + 1):
        tests = Forward(np.vstack(blocks[-periods:]), 1 if measured else POLICY.unmeasured_margin)
        if ADVICE_RULES[0].applies(tests):
            continue
        if tests.surely_pays or (periods >= least and tests.best.high < tests.least_gain):
            break
    return Advice(next(rule for rule in ADVICE_RULES if rule.applies(tests)), tests, periods)
