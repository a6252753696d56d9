"""Scored records with their outcomes, as the store holds them once they are joined."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pyarrow as pa

from ssa.arrays import Array
from ssa.baseline import Baseline
from ssa.config import Config
from ssa.performance.cohort import Cohort
from ssa.performance.degradation import Evaluator
from ssa.performance.estimation import Estimator
from ssa.performance.metrics import decision_threshold
from ssa.performance.shadow import Labelled
from ssa.pipeline import records
from ssa.policy import POLICY
from ssa.profiling import sampling
from ssa.profiling.batches import DayPartition
from ssa.store import ledger, outcomes
from ssa.store.database import Store


@dataclass(frozen=True, eq=False)
class LabelledPartition:
    """A day partition's records that were not acted on. A very large one is thinned evenly."""

    rows: Labelled
    count: int
    """Before any thinning."""


def evaluator_of(config: Config, baseline: Baseline) -> Evaluator:
    """An evaluator for a baseline, with the config's threshold and costs."""
    distribution, labelled = baseline.snapshot.distribution, baseline.snapshot.labelled
    threshold = decision_threshold(config.threshold, distribution.task, labelled.validation)
    return Evaluator(distribution, labelled, Estimator(distribution, labelled), threshold, config.costs)


def cohort_of(
    config: Config, baseline: Baseline, evaluator: Evaluator, rows: pa.Table
) -> tuple[Cohort, pa.Table]:
    """The records that are settled, or were acted on."""
    numbers, acted = rows["outcome"].to_numpy(), rows["acted"].to_numpy()
    numbers = np.nan_to_num(numbers) if config.outcomes.only_events else numbers
    kept = ~np.isnan(numbers) | acted
    rows = rows.filter(kept)
    width = len(baseline.snapshot.distribution.classes) or 1
    forecasts = rows["forecasts"].combine_chunks().flatten().to_numpy().reshape(len(rows), width)
    costs = {
        name.removeprefix(records.COST): rows[name].to_numpy()
        for name in rows.column_names
        if name.startswith(records.COST) and rows[name].null_count < len(rows)
    }
    known = baseline.snapshot.metadata.output.shaped(numbers[kept])
    return evaluator.cohort(forecasts, known, acted[kept], costs), rows


def with_inputs(
    store: Store, config: Config, baseline: Baseline, partitions: Collection[DayPartition]
) -> Iterator[tuple[DayPartition, LabelledPartition]]:
    """The store keeps inputs only in each profile's sample, whose rows are known by their sampling keys."""
    joined = outcomes.labelled(store, partitions)
    joined = joined.filter(~joined["acted"].to_numpy()).sort_by([("row", "ascending")])
    cohort, joined = cohort_of(config, baseline, evaluator_of(config, baseline), joined)
    keys = sampling.random_keys(joined["row"].to_numpy(), cohort.forecasts)
    net_values = np.full(len(cohort), np.nan)
    if cohort.gains is not None and cohort.prices is not None:
        net_values = cohort.outcomes[:, 0] * cohort.gains - cohort.prices
    ids = joined["id"].to_pandas()
    groups = np.where(ids.isna(), keys, pd.util.hash_pandas_object(ids, index=False, categorize=False))
    members = joined.select(["file", "day"]).to_pandas().groupby(["file", "day"]).indices
    for partition, profile in ledger.profiles(store, partitions).items():
        rows = np.asarray(members.get((partition.file, partition.day), []), int)
        assert profile.sample.keys is not None
        places = pd.Index(keys[rows]).get_indexer(pd.Index(profile.sample.keys))
        order = np.argsort(places)[np.count_nonzero(places < 0) :]
        sampled, inputs, subjects = places[order], profile.sample.frame.take(order), groups[rows]
        if ids.isna().all():  # a subject is then known by its inputs alone
            subjects[sampled] = pd.util.hash_pandas_object(inputs, index=False)
        times = np.full(len(rows), partition.day.toordinal() if partition.dated else 0)
        whole = Labelled(
            cohort.forecasts[rows], cohort.outcomes[rows], sampled, inputs, subjects, net_values[rows], times
        )
        kept = np.arange(len(rows)) % (len(rows) // POLICY.recalibration_rows + 1) == 0
        kept[sampled] = True
        yield partition, LabelledPartition(whole.where(kept), len(rows))


def in_time_order(parts: Sequence[Labelled]) -> Labelled:
    """Join partitions, which are in order. Where records have no time, they are shuffled.

    That is so within a day, and in a file without dates that is sorted by outcome or by forecast.
    In any other file without dates, the order of the rows stands for time.
    """
    if all(part.times.all() for part in parts):
        rows = Labelled.joined(parts)
        return rows.take(np.lexsort([_shuffling_keys(rows), rows.times]))
    ordered = [p.take(np.argsort(_shuffling_keys(p))) if _is_sorted(p) else p for p in parts]
    rows = Labelled.joined(ordered)
    return replace(rows, times=np.zeros_like(rows.times))


def _shuffling_keys(rows: Labelled) -> Array:
    """They do not depend on how the records were laid out in files."""
    repeat = pd.Series(rows.groups).groupby([rows.times, rows.groups]).cumcount()
    return pd.util.hash_array(rows.groups + repeat.to_numpy(np.uint64))


def _is_sorted(rows: Labelled) -> bool:
    steps = np.diff(np.column_stack([rows.outcomes[:, 0], rows.forecasts[:, 0]]), axis=0)
    return bool(((steps >= 0).all(0) | (steps <= 0).all(0)).any())
