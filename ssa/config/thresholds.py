"""How sure and how large a change must be to raise an alert."""

from typing import Annotated

from pydantic import Field

from ssa.config.validation import Settings, Share, Size
from ssa.errors import ConfigError, suggestion


class Limits(Settings):
    """The thresholds of one variable."""

    alpha: Share = 0.01
    """The family-wise error rate: the chance that one kind of test fires anywhere in a healthy batch."""
    psi_warning: Size = 0.10
    psi_critical: Size = 0.25
    ks_warning: Share = 0.15
    ks_critical: Share = 0.30
    harm_auc: Size = 0.01
    harm_loss: Size = 0.05
    outside: Share = 0.05
    blanks: Share = 0.10


class Thresholds(Limits):
    """The thresholds of a monitor."""

    min_rows: Annotated[int, Field(ge=2)] | None = None
    within_segment: Share = 0.2
    variables: dict[str, Limits] = Field(default_factory=dict)

    def of(self, variable: str) -> Limits:
        """The overall limits, but for those that were set for this variable."""
        if variable not in self.variables:
            return self
        return self.model_copy(update=self.variables[variable].model_dump(exclude_unset=True))

    def flat(self) -> dict[str, float | None]:
        """Every threshold in force, under a dotted name."""
        overrides = {
            f"variables.{variable}.{key}": value
            for variable, limits in self.variables.items()
            for key, value in limits.model_dump(exclude_unset=True).items()
        }
        return self.model_dump(exclude={"variables"}) | overrides

    def check_names(self, known: list[str]) -> None:
        """Refuse an override for a variable that the baseline does not have."""
        for name in self.variables:
            if name not in known:
                raise ConfigError(f"alerts.variables: there is no input {name!r}.{suggestion(name, known)}")
