"""Which tuning numbers matter: python -m benchmarks.ablation [FIELD...]

Each number of the policy is halved and doubled in turn, and the cases of the incident benchmark's tuning sets
and the bike days are judged again. The numbers for outcomes and alerts act later, and change nothing here.
"""

import sys
from dataclasses import fields

import pandas as pd

import ssa
from benchmarks import cases, datasets, incidents, timelines
from benchmarks.datasets import TARGET
from benchmarks.measuring import print_table
from ssa.config.thresholds import Thresholds
from ssa.policy import POLICY


def labelled_batches():
    """Each with its baseline, and whether it is harmful."""
    for name in incidents.TUNED_ON:
        data = datasets.split(name)
        model = datasets.boosted(data)
        baseline = ssa.Baseline.fit(data.training, model=model, target=TARGET, holdout=data.holdout)
        for case in cases.cases(data, model):
            if case.harmful is not None:
                yield baseline, case.batch, case.harmful
    for baseline, day, rows in timelines.bike_folds():
        yield baseline, rows, False
        if day.startswith("2011-07"):
            yield baseline, timelines.colder(rows), True


def profile(baseline, rows):
    metadata = baseline.snapshot.metadata
    [scored] = baseline.read(rows, metadata.batch_columns, metadata.reading, time=metadata.time)
    return baseline.profile(scored, scored.chunk.dates)


def statuses(profiles):
    """From new judges, since each keeps what it has fitted."""
    judges = {baseline: ssa.Baseline(baseline.snapshot, baseline.model).judge for baseline, _ in profiles}
    return pd.Series([judges[baseline].judge(counts, Thresholds()).status for baseline, counts in profiles])


def main(names):
    batches = list(labelled_batches())
    profiles = [(baseline, profile(baseline, rows)) for baseline, rows, _ in batches]
    harmful, usual = pd.Series([truth for *_, truth in batches]), statuses(profiles)
    print(f"{len(batches)} batches, {((usual == 'critical') != harmful).sum()} wrong calls.\n")
    table = {}
    for field in (field for field in fields(POLICY) if field.name in names or not names):
        for label, factor in ("halved", 0.5), ("doubled", 2):
            object.__setattr__(POLICY, field.name, field.type(field.default * factor))
            changed = statuses(profiles)
            table.setdefault(field.name, {}).update(
                {
                    f"Statuses changed, {label}": (changed != usual).sum(),
                    f"Wrong calls, {label}": ((changed == "critical") != harmful).sum(),
                }
            )
        object.__setattr__(POLICY, field.name, field.default)
    print_table(pd.DataFrame(table).T)


if __name__ == "__main__":
    main(sys.argv[1:])
