"""The settings of sensitivity analysis and reason codes."""

from typing import Literal

from pydantic import Field

from ssa.config.validation import Settings

PROBED_CELLS = 100_000_000  # bounds the work on wide tables, which grows with the square of the width


class Sensitivity(Settings):
    """The published recipe is `ranking: nudge` with `forecast_bins: training`."""

    ranking: Literal["effect", "nudge"] = "effect"
    forecast_bins: Literal["holdout", "training"] = "holdout"
    step: float = Field(default=0.05, gt=-1, allow_inf_nan=False)
    rows: int | None = Field(default=None, ge=10)

    def probed_rows(self, width: int) -> int:
        return self.rows or min(max(PROBED_CELLS // (6 * width**2), 200), 2000)


class Wording(Settings):
    code: str | None = None
    text: str | None = None


class VariableWording(Wording):
    segments: dict[str, Wording] = Field(default_factory=dict)


class Group(Wording):
    inputs: tuple[str, ...] = Field(min_length=1)


class ReasonSettings(Settings):
    top: int = Field(default=4, ge=1)
    method: Literal["local", "table"] = "local"
    direction: Literal["up", "down"] = "up"
    for_class: bool | int | float | str | None = None
    wording: dict[str, VariableWording] = Field(default_factory=dict)
    groups: dict[str, Group] = Field(default_factory=dict)
