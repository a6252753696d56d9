"""What an alert is about, as values. `ssa.wording.alerts` turns each into a `Message`."""

from collections.abc import Sequence
from datetime import datetime
from typing import Literal, NamedTuple, TypeAlias

from ssa.decision.rules import Decision
from ssa.drift.findings import Finding
from ssa.profiling.distribution import Slice


class Message(NamedTuple):
    """Words that are ready to show. No logic looks inside them."""

    points: Sequence[str]
    """What happened."""
    next_step: str = ""

    @property
    def statement(self) -> str:
        return " ".join(self.points)

    @property
    def text(self) -> str:
        return " ".join(filter(None, [self.statement, self.next_step]))


class VariableAlert(NamedTuple):
    """A variable whose decision alerts."""

    decision: Decision
    slice: Slice | None = None
    """The slice that it was decided in, if not the whole batch."""
    confined_to: Sequence[Slice] = ()


class RefreshTrigger(NamedTuple):
    """What made a batch ask for the model to be refreshed."""

    reason: Literal["advice", "fall", "critical_month", "critical_streak"]
    batch: str
    because: "Detail"


class Cleared(NamedTuple):
    """Drift under which outcomes have shown the model to be still right."""

    drift: "Detail"


class Eased(NamedTuple):
    """What was critical in `batch` goes on, below the alert level."""

    batch: str
    was: "Detail"


class DetectorHits(NamedTuple):
    """One batch's alerting hits, and the highest of them."""

    detector: str
    batch: str
    hits: int
    score: float
    rule: str


class Rejection(NamedTuple):
    """The latest of the `waiting` files that were rejected for one column."""

    file: str
    error: str
    waiting: int = 1


class Silence(NamedTuple):
    """No data has arrived when it was due."""

    since: datetime
    sources: Sequence[str]


class Failure(NamedTuple):
    """A run failed."""

    error: str


class Ending(NamedTuple):
    """Why an alert was resolved without a person's word."""

    reason: Literal["gone", "withdrawn", "file_mended", "data_arrived", "run_succeeded", "other_failure"]
    batch: str | None = None


Detail: TypeAlias = (
    Message
    | VariableAlert
    | Finding
    | RefreshTrigger
    | Cleared
    | Eased
    | DetectorHits
    | Rejection
    | Silence
    | Failure
    | Ending
)
