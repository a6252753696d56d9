"""An alert as it is reported. This module imports nothing heavy, so that the commands start quickly."""

from dataclasses import KW_ONLY, dataclass, field
from datetime import datetime
from typing import Literal

from ssa.decision.status import Status

Kind = Literal["drift", "feed", "pattern", "rule", "detector", "schema", "missing", "failure", "refresh"]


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
