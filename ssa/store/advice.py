"""The `refresh_advice` table, and the weak segments that go with each of its rows."""

from collections.abc import Collection, Sequence
from dataclasses import KW_ONLY, dataclass
from datetime import date

from ssa.decision.advice import BROKEN_FEED, Action
from ssa.store import results
from ssa.store.database import Row, Store
from ssa.store.results import Key


@dataclass(frozen=True)
class StoredAdvice:
    """A row of `refresh_advice`."""

    day: date
    action: Action
    rule: str
    _: KW_ONLY
    summary: str
    evidence: str
    gain: float | None = None
    low: float | None = None
    high: float | None = None
    worth: float | None = None
    mix: float | None = None
    calibration: float | None = None
    relationships: float | None = None
    fit_partitions: int = 0
    records: int = 0
    forward_test: Sequence[float] = ()

    @property
    def ruling(self) -> Action | None:
        """Its action, unless it cannot say whether a fall in performance matters."""
        return None if self.rule in {"too_few_outcomes", "loss_unexplained", BROKEN_FEED} else self.action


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
