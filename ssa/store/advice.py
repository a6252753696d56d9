"""The `refresh_advice` table, and the weak segments that go with each of its rows."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import date

from ssa.decision.advice import Action
from ssa.store import results
from ssa.store.database import Row, Store
from ssa.store.results import Key


@dataclass(frozen=True)
class StoredAdvice:
    """A row of `refresh_advice`."""

    day: date
    action: Action
    rule: str
    gain: float | None
    low: float | None
    high: float | None
    worth: float | None
    mix: float | None
    calibration: float | None
    relationships: float | None
    fit_partitions: int
    records: int
    summary: str
    evidence: str
    forward_test: list[float]

    @property
    def ruling(self) -> Action | None:
        """Its action, unless it cannot say whether a fall in performance matters."""
        return None if self.rule in {"too_few_outcomes", "loss_unexplained"} else self.action


def load(store: Store, version: int) -> dict[str, StoredAdvice]:
    """A baseline's advice by batch, in order of time."""
    sql = """SELECT a.* EXCLUDE (monitor, baseline) FROM refresh_advice a
        LEFT JOIN (SELECT monitor, file AS batch, arrival FROM files) USING (monitor, batch)
        WHERE monitor = $monitor AND baseline = $version ORDER BY day, arrival NULLS FIRST, batch"""
    return {row.pop("batch"): StoredAdvice(**row) for row in store.select(sql, version=version)}


def add(store: Store, key: Key, advice: StoredAdvice, segments: Collection[Row] = ()) -> None:
    """In place of any that the batch had."""
    remove(store, [key])
    store.insert("refresh_advice", [vars(advice)], **key._asdict())
    store.insert("weak_segments", list(segments), **key._asdict())


def remove(store: Store, keys: Collection[Key]) -> None:
    """Withdraw some batches' advice."""
    results.remove(store, keys, ["refresh_advice", "weak_segments"])
