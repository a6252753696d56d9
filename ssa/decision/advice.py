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


TOO_FEW = Rule[Forward, Action]("too_few_outcomes", "wait", lambda tests: 2 * tests.records < POLICY.min_rows)
UNCERTAIN = Rule[Forward, Action]("gain_uncertain", "wait", _uncertain)
ADVICE_RULES: tuple[Rule[Forward, Action], ...] = (
    TOO_FEW,
    Rule("recalibration_pays", "recalibrate", _recalibration_suffices),
    Rule("retraining_pays", "retrain", lambda tests: _pays(tests.best, tests)),
    Rule("loss_unexplained", "wait", _unexplained),
    UNCERTAIN,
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
        if self.rule is TOO_FEW:
            return None
        return self.tests.recalibration if self.action == "recalibrate" else self.tests.best


def advise(blocks: Sequence[Floats], *, measured: bool = True, least: int = 1) -> Advice:
    """From the recent periods' forward tests, the latest last.

    Periods are pooled, back from the latest, until a refresh surely pays or surely does not. A model is kept
    only if none would pay over the last `least` periods either. The limit is wider unless the baseline was
    `measured` on a hold-out.
    """
    margin = 1 if measured else POLICY.unmeasured_margin
    for periods in range(1, len(blocks) + 1):
        tests = Forward(np.vstack(blocks[-periods:]), margin)
        if not TOO_FEW.applies(tests) and (tests.surely_pays or tests.best.high < tests.least_gain):
            break
    rule = next(rule for rule in ADVICE_RULES if rule.applies(tests))
    lately = Forward(np.vstack(blocks[-max(least, periods) :]), margin)
    return Advice(UNCERTAIN if rule.status == "keep" and _pays(lately.best, lately) else rule, tests, periods)
