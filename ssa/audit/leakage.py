"""Checks for target leakage, train-test contamination and overfit.

They measure *skill*, which runs from 0 for the trivial model to 1 for a perfect one. It is the Gini
coefficient (2 AUC - 1) for a binary task, and otherwise the share of the trivial model's error removed.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from ssa.arrays import Array, Floats, Ints, Score
from ssa.drift.univariate import Rate
from ssa.performance import metrics
from ssa.profiling.binning import Segment
from ssa.profiling.bins import Variable
from ssa.profiling.distribution import Distribution, Task
from ssa.profiling.labelled import LabelledRows
from ssa.profiling.rows import Rows

SINGLE_INPUT_SKILL = {"leak": 0.9, "review": 0.7}
KEY_SKILL = {"leak": 0.8, "review": 0.5}
COLLAPSE, NEAR_PERFECT, WIDE_GAP = 0.3, 0.97, 0.25
PURE_PRECISION, PURE_RECALL = 0.99, {"leak": 0.6, "review": 0.25}
SHUFFLED_INPUTS, SHUFFLED_ROWS, MIN_ROWS = 5, 5000, 100
Grade = Literal["leak", "review"]
Key = Literal["order", "date", "hour"]
"""What is read off a column that identifies or dates the rows."""


@dataclass(frozen=True)
class AuditFinding:
    """A sign that a model is too good to be true. `ssa.wording.audit` puts it in words.

    | kind | value | reference | subject |
    |---|---|---|---|
    | alone | the input's skill | | "blanks", if they hold that skill |
    | alone | a segment's precision | its recall | the segment |
    | key | the key's skill | | the key |
    | trivial | skill on the hold-out | | |
    | gap | skill on the hold-out | skill on training | |
    | collapse | skill with the input shuffled | skill with it | |
    | overlap | the share of the hold-out in training | the share by chance | |
    | order | the share of the hold-out that is early | | training's last day |
    """

    variable: str | None
    grade: Grade
    kind: Literal["alone", "key", "trivial", "gap", "collapse", "overlap", "order"]
    value: float
    reference: float = np.nan
    subject: Literal["blanks"] | Segment | Key | np.datetime64 | None = None


def of_columns(
    distribution: Distribution, training: Rows, keys: Sequence[tuple[str, Key, Floats]]
) -> Iterator[AuditFinding]:
    """Single-feature leakage: an input, a segment or a key that predicts the outcome with no model.

    `keys` holds each key's column, kind and values.
    """
    if training.outcomes is None or len(training) < MIN_ROWS:
        return
    task, outcomes = distribution.task, training.outcomes
    for variable in distribution.inputs:
        values = training.columns[variable.name]
        groups = (variable.recut(20) if variable.grid.numeric else variable.grid).locate(values)
        skill = _skill_of_groups(task, groups, outcomes)
        if grade := _grade(skill, SINGLE_INPUT_SKILL):
            blanks = _skill_of_groups(task, pd.isna(values).astype(np.int64), outcomes) > skill - 0.02
            yield AuditFinding(variable.name, grade, "alone", skill, subject="blanks" if blanks else None)
        elif task == "binary":
            yield from _pure_segments(variable, variable.locate(values), outcomes[:, 0])
    for name, key, values in keys:
        skill = _skill_of_groups(task, Variable.fit(name, values, bins=20).locate(values), outcomes)
        if task != "regression" and (grade := _grade(skill, KEY_SKILL)):
            yield AuditFinding(name, grade, "key", skill, subject=key)


def of_model(
    distribution: Distribution, labelled: LabelledRows, training: Rows, score: Score
) -> Iterator[AuditFinding]:
    """No skill, a wide generalisation gap, or one input with too large a permutation importance."""
    validation, task = labelled.validation, distribution.task
    if validation.outcomes is None or len(validation) < MIN_ROWS:
        return
    skill = _skill(task, validation.forecasts, validation.outcomes)
    if labelled.measured and skill < 2 / np.sqrt(len(validation)):
        yield AuditFinding(None, "review", "trivial", skill)
        return
    if labelled.measured and training.outcomes is not None:
        fitted = _skill(task, training.forecasts, training.outcomes)
        if fitted - skill >= WIDE_GAP:
            yield AuditFinding(None, "review", "gap", skill, fitted)
    frame, outcomes = validation.frame[:SHUFFLED_ROWS], validation.outcomes[:SHUFFLED_ROWS]
    whole, order = _skill(task, score(frame), outcomes), np.random.default_rng(0).permutation(len(frame))
    for name in (variable.name for variable in distribution.inputs[:SHUFFLED_INPUTS]):
        without = _skill(task, score(frame.assign(**{name: validation.columns[name][order]})), outcomes)
        if len(distribution.inputs) > 1 and whole > 0.2 and without <= (1 - COLLAPSE) * whole:
            grade: Grade = "leak" if whole >= NEAR_PERFECT and without < whole / 2 else "review"
            yield AuditFinding(name, grade, "collapse", without, whole)


def of_overlap(id_column: str | None, training: Array, holdout: Array) -> Iterator[AuditFinding]:
    """Contamination: hold-out rows are in training more often than training's rows repeat each other.

    The arrays are hashes of the ids or, with no `id_column`, of whole rows.
    """
    twins = int(pd.Series(training).duplicated(keep=False).sum())
    rate = Rate(twins, len(training), int(pd.Series(holdout).isin(training).sum()), len(holdout))
    if rate.rose(0.01, 0.001) or (rate.after > 0.999 and rate.before < 0.9):
        grade: Grade = "leak" if rate.after - rate.before >= 0.1 else "review"
        yield AuditFinding(id_column, grade, "overlap", rate.after, rate.before)


def of_order(name: str, training: Array, holdout: Array) -> Iterator[AuditFinding]:
    """The hold-out is not out of time: over a tenth of its days are before training's last."""
    training, holdout = training[~np.isnat(training)], holdout[~np.isnat(holdout)]
    if len(training) and len(holdout) and (early := (holdout < training.max()).mean()) > 0.1:
        yield AuditFinding(name, "review", "order", early, subject=training.max())


def _pure_segments(variable: Variable, located: Ints, events: Floats) -> Iterator[AuditFinding]:
    rows, hits = np.bincount(located), np.bincount(located, events)
    for i in np.flatnonzero((hits >= PURE_PRECISION * rows) & (hits >= 30) & (events.mean() < 0.8)).tolist():
        if grade := _grade(recall := hits[i] / events.sum(), PURE_RECALL):
            yield AuditFinding(variable.name, grade, "alone", hits[i] / rows[i], recall, (variable, i))


def _skill_of_groups(task: Task, groups: Ints, outcomes: Floats) -> float:
    """Two-fold target encoding: each half of the rows is predicted by the other half's mean in its group."""
    guesses, halves = np.empty_like(outcomes), np.arange(len(groups)) % 2
    for half in 0, 1:
        fold, other = halves == half, halves != half
        rows = np.bincount(groups[other], minlength=groups.max() + 1)
        for k, column in enumerate(outcomes[other].T):
            sums = np.bincount(groups[other], column, len(rows))
            guesses[fold, k] = ((sums + 0.01 * outcomes[:, k].mean()) / (rows + 0.01))[groups[fold]]
    return _skill(task, guesses, outcomes)


def _skill(task: Task, forecasts: Floats, outcomes: Floats) -> float:
    forecasts = np.where(np.isnan(forecasts), outcomes.mean(0), forecasts)
    if task == "binary":
        return float(2 * metrics.auc(forecasts[:, 0], outcomes[:, 0], np.ones(len(outcomes)))[0] - 1)
    if task == "regression":
        error, trivial = np.abs(forecasts - outcomes).mean(), np.abs(outcomes - np.median(outcomes)).mean()
    else:
        error = 1 - outcomes[np.arange(len(outcomes)), forecasts.argmax(1)].mean()
        trivial = 1 - outcomes.mean(0).max()
    return float(1 - error / trivial) if trivial else 0.0


def _grade(value: float, limits: Mapping[str, float]) -> Grade | None:
    return "leak" if value >= limits["leak"] else "review" if value >= limits["review"] else None
