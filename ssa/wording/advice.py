"""Refresh advice in words."""

import math
from collections.abc import Sequence

from ssa.decision.advice import Action, Advice
from ssa.formatting import listing, number, percent
from ssa.performance.refresh import Decomposition
from ssa.performance.segments import WeakSegment

STEPS: dict[Action | None, str] = {
    "recalibrate": "Run `ssa recalibrate`, and promote the result; the model needs no retraining.",
    "retrain": "Retrain the model on recent data, then take a new baseline.",
}
BROKEN_FEED = "The feed was at fault, so these outcomes cannot tell whether a refresh would pay."
_OPENINGS = {
    "keep": "Keep the model: a refresh",
    "wait": "It is too early to tell: a refresh",
    "recalibrate": "Recalibrating",
    "retrain": "Retraining",
}
_PARTS = ["a different mix of records", "calibration", "changed relationships"]


def summary(
    advice: Advice, parts: Decomposition, worth: float, weak: Sequence[WeakSegment], events: bool
) -> str:
    """The gain, its worth in money, why the loss moved, and where the model is wrong."""
    if not (gain := advice.gain):
        return (
            "There are too few outcomes, days or records of each class to tell whether a refresh would pay."
        )
    removed = f"about {percent(gain.value)}" if gain.value >= 0.001 else "none"
    interval = f"95% interval: {_signed(gain.low)} to {_signed(gain.high)}"
    sentences = [f"{_OPENINGS[advice.action]} would remove {removed} of the loss ({interval})"]
    if advice.action in STEPS and worth > 0:
        sentences.append(f"That is worth about {number(float(f'{worth:.2g}'))} on this period's records")
    if advice.rule.name == "loss_unexplained":
        sentences.append(
            f"Yet {percent(advice.tests.unexplained.value)} of the loss is more than the forecasts imply"
        )
    elif math.isfinite(change := sum(parts)) and abs(change) >= 0.01:
        named = [
            f"{_signed(part)} from {name}"
            for part, name in zip(parts, _PARTS, strict=True)
            if abs(part) >= 0.005
        ]
        direction = "above" if change > 0 else "below"
        sentences.append(f"The loss is {percent(abs(change))} {direction} the hold-out's: {listing(named)}")
    shown = percent if events else number
    for variable, position, test in weak:
        figures = f"{shown(test.observed)} observed, {shown(test.expected)} forecast"
        sentences.append(f"The model is wrong where {variable.statement(position)}: {figures}")
    return " ".join(f"{sentence}." for sentence in sentences)


def _signed(share: float) -> str:
    return f"{share:+.0%}" if abs(share) >= 0.0095 else f"{share:+.1%}"
