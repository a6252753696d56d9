"""What the workflows return. The fields are also the keys of the commands' JSON."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, fields
from typing import TYPE_CHECKING, Any, ClassVar, TypeVar

from ssa.alerting.alert import Alert
from ssa.errors import SsaError

if TYPE_CHECKING:
    import pandas as pd

    from ssa.store.ledger import Entry
    from ssa.store.receipts import Receipt

T = TypeVar("T")


def typed(kind: type[T], rows: Iterable[Mapping[str, Any]]) -> tuple[T, ...]:
    """Rows as instances of a dataclass. Columns that it has no field for are left out."""
    names = [member.name for member in fields(kind)]  # type: ignore[arg-type]
    return tuple(kind(**{name: row[name] for name in names if name in row}) for row in rows)


@dataclass(frozen=True)
class FileResult:
    """A file or table that was read."""

    file: str
    state: str
    """processed, duplicate or rejected."""
    rows: int | None
    message: str | None
    """Why it was rejected, or what it repeats, replaces or leaves in doubt. It may quote a cell."""
    new: int = 0
    repeated: int = 0
    corrected: int = 0
    """These three add up to its rows."""
    ambiguous: int = 0
    """The rows, its own or earlier ones, that `message` says are in doubt."""

    @classmethod
    def of(cls, entry: "Entry", read: object, receipt: "Receipt | None") -> "FileResult":
        """From its row in the ledger, and its counts or else the error that reading it gave."""
        error = {"message": str(read).rstrip(".")} if isinstance(read, SsaError) else {}
        return typed(cls, [vars(entry) | (vars(receipt) if receipt else error)])[0]


@dataclass(frozen=True)
class BatchResult:
    """A day, month or file that was tested for drift, or rejected."""

    batch: str
    baseline: int
    cadence: str
    rows: int | None
    status: str
    summary: str
    changed: tuple[str, ...] = field(default=(), repr=False)
    """The variables that alert, or with none, those that drifted harmlessly. Not in the JSON."""

    @property
    def pooled(self) -> bool:
        """Whether it is a small day, whose rows wait to be judged with the following days."""
        return self.cadence == "daily" and self.status == "insufficient"


@dataclass(frozen=True)
class BatchEvaluation:
    """A day, month or file, as its outcomes show it."""

    batch: str
    baseline: int
    cadence: str
    labelled: int
    coverage: float
    status: str
    summary: str
    # As in a `BatchResult`. Outcomes single out no variable, and are not pooled.
    changed: ClassVar[tuple[str, ...]] = ()
    pooled: ClassVar[bool] = False


@dataclass(frozen=True)
class RunReport:
    """What `Monitor.run` did."""

    monitor: str
    files: tuple[FileResult, ...]
    batches: tuple[BatchResult, ...]
    """Those that this run judged or rejected."""
    alerts: tuple[Alert, ...]
    """Those that are open, and those that this run resolved."""


@dataclass(frozen=True)
class Matching:
    """What became of the outcomes that are new, or whose ids have new records."""

    outcomes: int
    matched: int
    unmatched: int
    ambiguous: int
    repeated: int
    unmatched_examples: list[str]


@dataclass(frozen=True)
class RefreshAdvice:
    """Whether a refresh would pay, as of a batch."""

    batch: str
    action: str
    """keep, recalibrate, retrain or wait."""
    gain: float | None
    """The share of the loss that it would remove, between `low` and `high`."""
    low: float | None
    high: float | None
    summary: str


@dataclass(frozen=True)
class EvaluationReport:
    """What `Monitor.evaluate` did."""

    monitor: str
    files: tuple[FileResult, ...]
    matching: Matching | None
    """None if no scored records are kept."""
    batches: tuple[BatchEvaluation, ...]
    """Those whose outcomes changed."""
    alerts: tuple[Alert, ...]
    advice: RefreshAdvice | None
    """The latest for the current baseline."""


@dataclass(frozen=True, eq=False)
class BaselineReport:
    """The baseline that `Monitor.baseline` took."""

    monitor: str
    baseline: int
    """Its version."""
    facts: Mapping[str, Any]
    """Its row in the `baselines` table."""
    importance: "pd.DataFrame"
    interaction: Mapping[Any, Any] | None
    """The strongest row of the `interactions` table, if any pair interacts."""
    clusters: "pd.DataFrame"
    findings: "pd.DataFrame"
    notes: list[str] = field(repr=False)
    """What is suspect about this baseline, and what limits it. Not in the JSON."""


@dataclass(frozen=True, eq=False)
class ChallengeReport:
    """How a challenger compares with the champion."""

    monitor: str
    challenger: str
    records: int
    winner: str | None
    """champion, challenger, or None if the records cannot tell."""
    summary: str
    metrics: "pd.DataFrame"
    """For each `metric`: `champion`, `challenger`, their `difference`, and its `low` and `high` bounds."""


@dataclass(frozen=True)
class Damage:
    """A part of the store that is missing, or cannot be read."""

    path: str
    """From the store's folder."""
    state: str
    """damaged, or after a repair, rebuilt or lost."""
    message: str
    """What it held."""


@dataclass(frozen=True)
class CheckReport:
    """What `Monitor.check` found."""

    monitor: str
    damage: tuple[Damage, ...]

    @property
    def sound(self) -> bool:
        """Whether no damage remains."""
        return all(each.state == "rebuilt" for each in self.damage)


@dataclass(frozen=True)
class ExportReport:
    """What `Monitor.export` wrote."""

    output: str
    records: int
    rows: int
    without_reasons: int
    """Records that nothing pushes in the asked direction, or that the model could not score."""


@dataclass(frozen=True, eq=False)
class RankingReport:
    """What moved between two baseline versions' rankings."""

    before: int
    after: int
    ranking: "pd.DataFrame"
    """Both baselines' rank and importance for each input, and the places that it `moved` up."""
