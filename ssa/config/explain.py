"""The settings of sensitivity analysis and reason codes."""

from typing import Literal

from pydantic import Field

from ssa.config.validation import Settings

PROBED_CELLS = 100_000_000  # bounds the work on wide tables, which grows with the square of the width


class Sensitivity(Settings):
    """How inputs are ranked. The published recipe is `ranking: nudge` with `forecast_bins: training`."""

    ranking: Literal["effect", "nudge"] = "effect"
    forecast_bins: Literal["holdout", "training"] = "holdout"
    step: float = Field(default=0.05, gt=-1, allow_inf_nan=False)
    rows: int | None = Field(default=None, ge=10)

    def probed_rows(self, width: int) -> int:
        """How many training rows to measure effects on, for a table with `width` columns."""
        return self.rows or min(max(PROBED_CELLS // (6 * width**2), 200), 2000)


class Wording(Settings):
    """A reason's code and text. The text may hold `{segment}` and `{range}`."""

    code: str | None = None
    text: str | None = None


class VariableWording(Wording):
    """An input's wording, which its `segments` may override."""

    segments: dict[str, Wording] = Field(default_factory=dict)


class Group(Wording):
    """Inputs whose effects are added up into one reason."""

    inputs: tuple[str, ...] = Field(min_length=1)


class ReasonSettings(Settings):
    """Which reasons a record gets, and how they are worded."""

    top: int = Field(default=4, ge=1)
    method: Literal["local", "table"] = "local"
    direction: Literal["up", "down"] = "up"
    for_class: bool | int | float | str | None = None
    wording: dict[str, VariableWording] = Field(default_factory=dict)
    groups: dict[str, Group] = Field(default_factory=dict)

    @property
    def sign(self) -> int:
        """1 if reasons push the forecast up, and -1 if they push it down."""
        return 1 if self.direction == "up" else -1
