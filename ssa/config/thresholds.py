"""How sure and how large a change must be to raise an alert."""

from typing import Annotated, Any, Literal

from pydantic import Field, model_validator

from ssa.config.validation import Settings, Share, Size
from ssa.errors import ConfigError, suggestion
from ssa.policy import POLICY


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

    policy: Literal["harm", "fixed"] = "harm"
    """What decides a status: the harm to the model, or the PSI and KS limits alone."""
    min_rows: Annotated[int, Field(ge=2)] | None = None
    within_segment: Share = 0.2
    variables: dict[str, Limits] = Field(default_factory=dict)

    @model_validator(mode="before")
    @classmethod
    def _fixed_needs_rows(cls, given: Any) -> Any:
        """Small days can be judged only against training's own, which the fixed policy does not use."""
        if isinstance(given, dict) and given.get("policy") == "fixed" and given.get("min_rows") is None:
            return given | {"min_rows": POLICY.min_rows}
        return given

    def of(self, variable: str) -> Limits:
        """The overall limits, but for those that were set for this variable."""
        if variable not in self.variables:
            return self
        return self.model_copy(update=self.variables[variable].model_dump(exclude_unset=True))

    def flat(self) -> dict[str, float | str | None]:
        """Every threshold in force, under a dotted name. The default policy has none, as in older stores."""
        overrides = {
            f"variables.{variable}.{key}": value
            for variable, limits in self.variables.items()
            for key, value in limits.model_dump(exclude_unset=True).items()
        }
        unlisted = {"variables", "policy"} if self.policy == "harm" else {"variables"}
        return self.model_dump(exclude=unlisted) | overrides

    def check_names(self, known: list[str]) -> None:
        """Refuse an override for a variable that the baseline does not have."""
        for name in self.variables:
            if name not in known:
                raise ConfigError(f"alerts.variables: there is no input {name!r}.{suggestion(name, known)}")
