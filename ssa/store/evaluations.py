"""What is stored about each batch's outcomes."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from typing import Literal, NamedTuple

import numpy as np

from ssa.decision.advice import Action
from ssa.decision.status import Status
from ssa.performance.tracking import Shift
from ssa.profiling.batches import Cadence
from ssa.store import results
from ssa.store.database import Row, Store
from ssa.store.results import Key

_DETAILS = ["performance", "slice_performance", "calibration", "calibration_tests", "private.shifts"]


@dataclass(frozen=True)
class EvaluatedBatch:
    """A row of the `evaluations` table."""

    baseline: int
    batch: str
    cadence: Cadence
    day: date
    labelled: int
    acted: int
    coverage: float
    status: Status | Literal["pending", "partial"]
    rule: str | None
    summary: str
    evidence: str
    advice: Action | Literal["none"] | None = None

    @property
    def waiting(self) -> bool:
        """Whether it still lacks outcomes."""
        return self.status in {"pending", "partial"}


class Result(NamedTuple):
    """All that is stored of one batch's outcomes."""

    batch: EvaluatedBatch
    details: Mapping[str, list[Row]]
    """The batch's rows in the other tables."""


def load(store: Store) -> dict[Key, EvaluatedBatch]:
    """All of the monitor's evaluations."""
    rows = store.select("SELECT * EXCLUDE (monitor, evaluated_at) FROM evaluations WHERE monitor = $monitor")
    return {Key(row["baseline"], row["batch"]): EvaluatedBatch(**row) for row in rows}


def replace(store: Store, stale: Collection[Key], new: Sequence[Result] = ()) -> None:
    """Remove the `stale` evaluations, and add the `new`."""
    results.remove(store, stale, ["evaluations", *_DETAILS])
    store.insert("evaluations", [vars(result.batch) for result in new], evaluated_at=store.now)
    for table in _DETAILS:
        rows = ((batch, row) for batch, details in new for row in details.get(table, []))
        store.insert(table, [row | {"baseline": batch.baseline, "batch": batch.batch} for batch, row in rows])


def shifts(store: Store, version: int) -> dict[str, Shift]:
    """What estimates can learn from each of a baseline's measured batches."""
    sql = "FROM private.shifts WHERE monitor = $monitor AND baseline = $version"
    rows = store.select(sql, version=version)
    return {row["batch"]: Shift(*(np.array(row[name]) for name in Shift._fields)) for row in rows}


def reviewed(store: Store) -> set[str]:
    """The marks of what the last evaluation joined."""
    return set(store.table("SELECT mark FROM private.reviewed WHERE monitor = $monitor")[0].to_pylist())


def note_reviewed(store: Store, marks: set[str]) -> None:
    """Keep the marks of what has now been joined."""
    if marks != reviewed(store):
        store.change("DELETE FROM private.reviewed WHERE monitor = $monitor")
        store.insert("private.reviewed", [{"mark": mark} for mark in marks])
