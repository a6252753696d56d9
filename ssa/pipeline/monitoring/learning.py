"""Find the outcomes that a batch's estimates may learn from."""

from collections.abc import Callable
from datetime import timedelta

from ssa.config import Config
from ssa.performance.tracking import Past
from ssa.pipeline.evaluating.advising import judged_in
from ssa.policy import POLICY
from ssa.profiling.batches import Batch
from ssa.store import evaluations, ledger
from ssa.store.database import Store


def past_of(store: Store, config: Config, version: int) -> Callable[[Batch], Past]:
    """For any batch, the latest measured ones before it whose horizon had ended when it began."""
    shifts, horizon = evaluations.shifts(store, version), timedelta(config.outcomes.horizon or 0)
    last_days = {judged_in(config, p): p.day for p in ledger.day_partitions(store)[version]}
    times = {name: time for time, name in enumerate(last_days, 1)}
    measured = [name for name in times if name in shifts]

    def past(batch: Batch) -> Past:
        if batch.misdated:
            return Past()
        own = {times[judged_in(config, partition)] for partition in batch.partitions}
        start, latest = min(own), batch.partitions[0].day - horizon
        earlier = [name for name in measured if times[name] < start and last_days[name] <= latest]
        return Past({times[n]: shifts[n] for n in earlier[-POLICY.tracked_batches :]}, start, len(own))

    return past
