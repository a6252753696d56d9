"""The rules that give a batch's outcomes their status. The deciding one is stored in `evaluations.rule`."""

from dataclasses import dataclass, field
from datetime import date
from typing import Literal

from ssa.decision.advice import REFRESHING, Action
from ssa.decision.rules import Rule
from ssa.decision.status import Status
from ssa.performance.degradation import Evaluation
from ssa.profiling.distribution import Slice


@dataclass(frozen=True)
class Coverage:
    """How many of a batch's outcomes are in."""

    labelled: int
    acted: int
    share: float
    needed_share: float
    matures: date | None
    """The day on which its horizon ends, if that is still to come."""
    missing_column: str | None
    """The column that says who was acted on, if no file has it."""
    unknown_until: date | None = None
    """The day on which its horizon ends, if the outcomes are not known that far."""


@dataclass(frozen=True)
class Measurement:
    """A batch's performance, and that of its slices with enough rows."""

    whole: Evaluation
    enough_rows: bool
    slices: dict[Slice, Evaluation] = field(default_factory=dict)
    advice: Action | None = None
    """What the refresh advice that covers the batch says, if there is any."""
    mostly_broken: bool = False
    """Most of its rows were left out for feed faults."""
    one_class: bool = False
    """Its outcomes never vary, though they should."""
    partly_lost: bool = False
    """The store has lost some of its records or outcomes."""

    @property
    def fallen_slices(self) -> dict[Slice, Evaluation]:
        return {key: part for key, part in self.slices.items() if part.falls}


WAITING_RULES: tuple[Rule[Coverage, Literal["pending", "partial"]], ...] = (
    Rule("within_horizon", "pending", lambda c: c.matures),
    Rule("actions_unknown", "pending", lambda c: c.missing_column),
    Rule("no_outcomes", "pending", lambda c: not c.labelled),
    Rule("outcomes_end_early", "pending", lambda c: c.unknown_until),
    Rule("low_coverage", "partial", lambda c: c.share < c.needed_share),
)
"""A batch that meets none of these is measured."""

OUTCOME_RULES: tuple[Rule[Measurement, Status], ...] = (
    Rule("refresh_pays", "critical", lambda m: m.advice in REFRESHING),
    Rule("slice_fell", "warning", lambda m: m.fallen_slices and not m.whole.falls),
    Rule("too_few_outcomes", "insufficient", lambda m: not m.enough_rows),
    Rule("no_baseline_outcomes", "insufficient", lambda m: not m.whole.usual),
    Rule("harder_mix", "warning", lambda m: m.whole.falls and m.advice == "keep"),
    Rule("fell_gain_uncertain", "warning", lambda m: m.whole.falls and m.advice == "wait"),
    Rule("performance_fell", "critical", lambda m: m.whole.falls),
    Rule("worse_not_sure", "insufficient", lambda m: m.whole.looks_worse),
    Rule("one_class", "warning", lambda m: m.one_class),
    Rule("mostly_broken", "insufficient", lambda m: m.mostly_broken),
    Rule("partly_lost", "insufficient", lambda m: m.partly_lost),
    Rule("no_material_fall", "ok", lambda _: True),
)
