"""The settings that shape a baseline."""

from typing import Annotated, Any, Literal
from zoneinfo import ZoneInfo

from pydantic import AfterValidator, BeforeValidator, Field

from ssa.config.detectors import Detector, Name
from ssa.config.explain import Sensitivity
from ssa.config.validation import Names, Settings, as_list, as_table

TypeName = Literal["number", "category", "text"]
Label = bool | int | float | str


def _known_zone(name: str) -> str:
    try:
        ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        raise ValueError(f"{name!r} is not a time zone. Use a name such as Europe/Paris.") from None
    return name


Zone = Annotated[str, AfterValidator(_known_zone)]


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
    reading: Reading = Field(default_factory=Reading)
    sensitivity: Sensitivity = Field(default_factory=Sensitivity)
    detectors: dict[Name, Detector] = Field(default_factory=dict)
    side_tables: dict[Name, Annotated[Any, AfterValidator(as_table)]] = Field(default_factory=dict)

    @property
    def named(self) -> list[str | None]:
        """The columns that it gives a role."""
        single = [self.target, self.forecast, self.id, self.time]
        return [*single, *self.slices, *self.ignore, *(self.inputs or ())]
