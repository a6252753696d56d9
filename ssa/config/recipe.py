"""The settings that shape a baseline."""

import math
from itertools import pairwise
from numbers import Real
from typing import Annotated, Any, Literal
from zoneinfo import ZoneInfo

from pydantic import AfterValidator, BeforeValidator, Field

from ssa.config.detectors import Detector, Name
from ssa.config.explain import Sensitivity
from ssa.config.validation import Names, Settings, as_list, as_table

TypeName = Literal["number", "category", "text"]
Label = bool | int | float | str
MOST_BINS = 100


def _known_zone(name: str) -> str:
    try:
        ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        raise ValueError(f"{name!r} is not a time zone. Use a name such as Europe/Paris.") from None
    return name


Zone = Annotated[str, AfterValidator(_known_zone)]


def _bins(given: Any) -> int | tuple[float, ...]:
    given = given.tolist() if hasattr(given, "tolist") else given
    if type(given) is int:
        if not 2 <= given <= MOST_BINS:
            raise ValueError(f"give 2 to {MOST_BINS} bins, or a list of edges such as [{given}]")
        return given
    if not isinstance(given, list | tuple | range):
        raise ValueError("give a whole number of bins, or a list of edges such as [20, 30, 40]")
    for edge in given:
        if isinstance(edge, bool) or not isinstance(edge, Real) or math.isnan(edge):
            raise ValueError(f"the edge {edge!r} is not a number")
    for before, after in pairwise(given):
        if after <= before:
            raise ValueError(f"the edges must rise, and {after} comes after {before}")
    edges = tuple(float(edge) for edge in given if math.isfinite(edge))  # the ends are open anyway
    if not 0 < len(edges) < MOST_BINS:
        raise ValueError(f"give 1 to {MOST_BINS - 1} finite edges")
    return edges


Bins = Annotated[int | tuple[float, ...], BeforeValidator(_bins)]
"""A number of equal-frequency bins, or the rising edges between bins."""


class Reading(Settings):
    """How files spell their values, where that cannot be seen from the file."""

    blanks: Annotated[
        tuple[str, ...],
        # YAML reads a bare NULL as nothing, and that spelling is a blank already.
        BeforeValidator(lambda given: [word for word in as_list(given) if word is not None]),
    ] = ()
    decimal: Literal[".", ","] | None = None
    time_format: str | None = None


class Recipe(Settings):
    """What shapes a baseline: the keyword arguments of `Baseline.fit`."""

    forecast: str | None = None
    target: str | None = None
    positive: Label | None = None
    id: str | None = None
    time: str | None = None
    timezone: Zone = "UTC"
    threshold: float | None = None
    slices: Names = ()
    inputs: Names | None = None
    ignore: Names = ()
    types: dict[str, TypeName] = Field(default_factory=dict)
    bins: dict[str, Bins] = Field(default_factory=dict)
    reading: Reading = Field(default_factory=Reading)
    sensitivity: Sensitivity = Field(default_factory=Sensitivity)
    detectors: dict[Name, Detector] = Field(default_factory=dict)
    side_tables: dict[Name, Annotated[Any, AfterValidator(as_table)]] = Field(default_factory=dict)

    @property
    def named(self) -> list[str | None]:
        """The columns that it gives a role."""
        single = [self.target, self.forecast, self.id, self.time]
        return [*single, *self.slices, *self.ignore, *(self.inputs or ())]
