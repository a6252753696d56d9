"""An alert as it is reported. This module imports nothing heavy, so that the commands start quickly."""

from collections.abc import Iterable
from dataclasses import KW_ONLY, dataclass, field, replace
from datetime import date, datetime
from typing import Literal, NamedTuple, Self, TypeVar

from ssa.decision.status import Status

Kind = Literal["drift", "feed", "pattern", "rule", "detector", "schema", "missing", "failure", "refresh"]


class Cause(NamedTuple):
    """What makes two signals the same incident."""

    kind: Kind
    variable: str | None = None
    slice: str | None = None


@dataclass(frozen=True)
class Alert:
    """The public columns of a row of the `alerts` table."""

    monitor: str = field(default="", kw_only=True)
    """The store fills it in."""
    id: int
    cause_id: int
    kind: Kind
    variable: str | None
    slice: str | None
    _: KW_ONLY
    severity: Status = "warning"
    """That of its whole cause, as of now."""
    state: Literal["open", "acknowledged", "resolved"] = "open"
    message: str = ""
    baseline: int = 0
    first_batch: str = ""
    last_batch: str = ""
    opened_at: datetime
    notified: Status | None = None
    announced_at: datetime | None = None
    resolved_at: datetime | None = None
    resolved_by: str | None = None
    resolution: str | None = None
    next_step: str = ""
    """The end of `message`. The unresolved alerts of a cause have the same."""
    own_severity: Status = "warning"
    worst_severity: Status = "warning"
    muted: bool = False
    muted_until: date | None = None

    @property
    def unresolved(self) -> bool:
        return self.state != "resolved"

    @property
    def statement(self) -> str:
        """The message without its next step."""
        return self.message.removesuffix(self.next_step).rstrip()


@dataclass(frozen=True, kw_only=True)
class StoredAlert(Alert):
    """A whole row of the `alerts` table."""

    points: list[str] = field(default_factory=list)
    batches: list[str] = field(default_factory=list)
    evidence: list[str] = field(default_factory=list)
    fingerprint: str | None = None
    accepted_severity: Status | None = None
    settling: bool = False

    @property
    def cause(self) -> Cause:
        return Cause(self.kind, self.variable, self.slice)

    def advising(self, step: str) -> Self:
        """A copy with another next step."""
        return replace(self, message=f"{self.statement} {step}".rstrip(), next_step=step)

    def accepted(self, severity: Status | None, muted: bool = False, until: date | None = None) -> Self:
        """A copy that is acknowledged or muted at a severity, or with None, is neither."""
        alert = replace(self, accepted_severity=severity, muted=muted, muted_until=until)
        return replace(alert, state="acknowledged" if severity else "open") if self.unresolved else alert

    def resolved(self, at: datetime, why: str, by: str | None = None) -> Self:
        """A resolved copy. One that was resolved before keeps its time."""
        at = self.resolved_at or at
        return replace(self, state="resolved", resolved_at=at, resolution=why, resolved_by=by)


AnyAlert = TypeVar("AnyAlert", bound=Alert)


def by_cause(alerts: Iterable[AnyAlert]) -> list[list[AnyAlert]]:
    """The alerts of each cause, in their order."""
    causes: dict[int, list[AnyAlert]] = {}
    for alert in alerts:
        causes.setdefault(alert.cause_id, []).append(alert)
    return list(causes.values())


def leading(alerts: Iterable[AnyAlert]) -> AnyAlert:
    """The alert that speaks for a cause: the gravest now, and of those a refresh, or else the first."""
    return min(alerts, key=lambda alert: (alert.own_severity != "critical", alert.kind != "refresh"))
