"""The settings of sensitivity, reasons and costs. They stand apart so that a config loads without pandas."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Annotated, Any, Literal

from pydantic import Field

from ssa.core.thresholds import Settings

if TYPE_CHECKING:
    from ssa.core.arrays import Floats

PROBED_CELLS = 100_000_000  # bounds the work on wide tables, which grows with the square of the width
Amount = Annotated[float, Field(ge=0, allow_inf_nan=False)]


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


class Costs(Settings):
    """Each is a number, or the name of a column."""

    event: Amount | str
    action: Amount | str
    prevention: Annotated[float, Field(ge=0, le=1)] | str = 1

    model_config = Settings.model_config | {"coerce_numbers_to_str": False}

    @property
    def columns(self) -> list[str]:
        return [value for value in dict.fromkeys(dict(self).values()) if isinstance(value, str)]

    def of(self, rows: int, columns: Mapping[str, Any]) -> "tuple[Floats, Floats]":
        """What acting on each record prevents if it is an event, and what it costs."""
        import numpy as np

        event, action, prevention = (
            np.asarray(columns[value], float) if isinstance(value, str) else np.full(rows, float(value))
            for value in (self.event, self.action, self.prevention)
        )
        return event * prevention, action
