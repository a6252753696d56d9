"""Tell from counts alone whether a delivery restates a day whose records are not kept with their inputs.

Those have expired, or were read by version 0.1.0.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from datetime import date

import numpy as np
import pandas as pd
import pyarrow as pa
from scipy.special import gammainc

from ssa.arrays import values_of
from ssa.baseline import folder
from ssa.config import Config
from ssa.pipeline import records
from ssa.pipeline.steps import baseline_path, open_store
from ssa.profiling.grid import Grid, Histogram
from ssa.store import ledger
from ssa.store.ledger import Holding
from ssa.store.pairing import INPUT

CHANCE = 1e-6
Counts = Mapping[str, Histogram]


def restated(config: Config, new: records.Stored, held: Sequence[Holding]) -> dict[Holding, bool]:
    """The day partitions whose rows are among the new ones, and whether they are so unchanged."""
    found = {}
    for version in {holding.baseline for holding in held}:
        inputs = folder.load(baseline_path(config, version)).distribution.inputs
        counts = _count(new, {v.name: v.grid for v in inputs if v.name not in config.detectors})
        own = {holding.partition: holding for holding in held if holding.baseline == version}
        with open_store(config, publish=False) as store:
            profiles = ledger.profiles(store, own)
        for partition, profile in profiles.items():
            old = dict(zip((variable.name for variable in inputs), profile.histograms, strict=False))
            sent = counts[own[partition].day]
            unchanged = _compare(old, sent)
            if unchanged is None and partition.expired and _compare(sent, {name: old[name] for name in sent}):
                unchanged = True  # a part of the day, sent again
            if unchanged is not None:
                found[own[partition]] = unchanged
        # Nothing is left to compare with, so a delivery as large as the lost one stands for it.
        for partition in own.keys() - profiles.keys():
            sent = counts[own[partition].day]
            if any(histogram.counts.sum() >= partition.rows for histogram in sent.values()):
                found[own[partition]] = False
    return found


def _count(new: records.Stored, grids: Mapping[str, Grid]) -> dict[date | None, dict[str, Histogram]]:
    counts: dict[date | None, dict[str, Histogram]] = defaultdict(dict)
    for table in new.tables():
        types = dict(zip(table.column_names, table.schema.types, strict=True))
        shared = [
            n
            for n in grids
            if INPUT + n in types and grids[n].numeric == pa.types.is_floating(types[INPUT + n])
        ]
        frame = table.select([INPUT + name for name in shared]).to_pandas()
        codes, days = pd.factorize(table["day"].to_numpy(), use_na_sentinel=False)
        for code, day in enumerate(days.tolist()):
            rows = frame[codes == code]
            for name in shared:
                parts = [grids[name].count(values_of(rows[INPUT + name])), counts[day].get(name)]
                counts[day][name] = Histogram.total([part for part in parts if part])
    return counts


def _compare(old: Counts, new: Counts) -> bool | None:
    """True if all the old counts are among the new, False if only most inputs' are, and else None.

    More rows cover fewer by chance, so unless the counts are equal, that must be improbable (Poisson).
    """
    covered, equal, log_chance = 0, 0, 0.0
    for name, histogram in new.items():
        cells, counts = old[name].cells, old[name].counts
        if (histogram.dense(max(cells[-1], histogram.cells[-1]) + 1)[cells] >= counts).all():
            ratio = histogram.counts.sum() / counts.sum()
            covered, equal = covered + 1, equal + (ratio == 1)
            log_chance += np.log(gammainc(counts, counts * ratio)).sum()
    if new and (equal == len(new) or (2 * covered >= len(new) and log_chance < np.log(CHANCE))):
        return covered == len(new)
    return None
