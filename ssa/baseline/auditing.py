"""Run the audit over what a baseline is fitted from."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, fields, replace

import numpy as np
import pandas as pd

from ssa.arrays import Array, Floats, Ints, Score, Values
from ssa.audit import leakage
from ssa.audit.leakage import AuditFinding
from ssa.baseline.known import LabelledTable
from ssa.config.recipe import Recipe
from ssa.profiling.distribution import Distribution
from ssa.profiling.labelled import LabelledRows
from ssa.sources import files, times


def findings(
    distribution: Distribution,
    labelled: LabelledRows,
    score: Score,
    recipe: Recipe,
    table: pd.DataFrame,
    sampled: tuple[Ints, Floats | None],
    known: tuple[LabelledTable, LabelledTable | None],
) -> pd.DataFrame:
    """`sampled` gives the training sample's places in the table, and its outcomes. Leaks come first."""
    picked, outcomes = sampled
    known_rows = np.arange(0) if outcomes is None else np.flatnonzero(~np.isnan(outcomes[:, 0]))
    training = replace(labelled.training, outcomes=outcomes).take(known_rows)
    found = [
        *leakage.of_columns(distribution, training, dict(_keys(table.take(picked[known_rows]), recipe))),
        *leakage.of_model(distribution, labelled, training, score),
        *_of_holdout([variable.name for variable in distribution.inputs], recipe, *known),
    ]
    rows = pd.DataFrame(
        map(asdict, found), columns=[field.name for field in fields(AuditFinding)], dtype="str"
    )
    rows = rows.sort_values("grade", kind="stable")
    # An input that predicts the outcome alone is of course missed when it is gone.
    repeated = rows["kind"].isin(["alone", "collapse"]) & rows.duplicated("variable")
    return rows[~repeated].reset_index(drop=True)


def _keys(table: pd.DataFrame, recipe: Recipe) -> Iterator[tuple[str, tuple[str, Values]]]:
    if recipe.id and recipe.id in table:
        ids = table[recipe.id]
        ranks = (ids if pd.api.types.is_numeric_dtype(ids) else ids.astype("str")).rank()
        yield f"The order of {recipe.id}", (recipe.id, np.asarray(ranks, float))
    if recipe.time and recipe.time in table:
        stamps = times.local_times(
            files.to_arrow(table[recipe.time]), recipe.timezone, recipe.reading.time_format
        )
        yield (
            f"The date in {recipe.time}",
            (recipe.time, np.asarray(stamps.normalize().to_series().rank(), float)),
        )
        yield f"The time of day in {recipe.time}", (recipe.time, stamps.hour.to_numpy(float))


def _of_holdout(
    inputs: Sequence[str], recipe: Recipe, training: LabelledTable, holdout: LabelledTable | None
) -> Iterator[AuditFinding]:
    if holdout is None:
        return

    def hashes(known: LabelledTable) -> Array:
        return pd.util.hash_pandas_object(known.frame[list(inputs)], index=False).to_numpy()

    yield from leakage.of_overlap("rows", None, hashes(training), hashes(holdout))
    if training.ids is not None and holdout.ids is not None:
        yield from leakage.of_overlap("ids", recipe.id, training.ids, holdout.ids)
    if recipe.time and training.days is not None and holdout.days is not None:
        yield from leakage.of_order(recipe.time, training.days, holdout.days)
