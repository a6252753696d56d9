"""Too good to be true: signs that a model's validation means nothing."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from ssa.arrays import Array, Floats, Ints, Score, Values
from ssa.drift.univariate import Rate
from ssa.formatting import number, percent
from ssa.performance import metrics
from ssa.profiling.bins import Variable
from ssa.profiling.distribution import Distribution, Task
from ssa.profiling.labelled import LabelledRows
from ssa.profiling.rows import Rows

# Skill runs from 0, for the trivial model, to 1: it is 2 AUC - 1, or the share of the error removed.
ALONE = {"leak": 0.9, "review": 0.7}
KEYED = {"leak": 0.8, "review": 0.5}
COLLAPSE, NEAR_PERFECT, WIDE_GAP = 0.3, 0.97, 0.25
PURE, PURE_EVENTS = 0.99, {"leak": 0.6, "review": 0.25}
SHUFFLED = 5  # inputs
LEAST_ROWS = 100
Grade = Literal["leak", "review"]


@dataclass(frozen=True)
class AuditFinding:
    variable: str | None
    grade: Grade
    kind: str
    message: str


def of_columns(
    distribution: Distribution, training: Rows, keys: Mapping[str, tuple[str, Values]]
) -> Iterator[AuditFinding]:
    """`training` has outcomes. `keys` holds what identifies or dates each row, under its description."""
    if training.outcomes is None or len(training) < LEAST_ROWS:
        return
    task, outcomes = distribution.task, training.outcomes
    for variable in distribution.inputs:
        values = training.columns[variable.name]
        fine = variable.recut(20).locate(values) if variable.grid.numeric else variable.grid.locate(values)
        alone, blank = _skill_of_groups(task, fine, outcomes), pd.isna(values).astype(np.int64)
        if grade := _grade(alone, ALONE):
            how = "Whether it is blank" if _skill_of_groups(task, blank, outcomes) > alone - 0.02 else "It"
            said = f"{how} predicts the outcome almost alone ({_shown(task, alone)})"
            yield AuditFinding(
                variable.name, grade, "alone", f"{variable.name}: {said}. Is it known only afterwards?"
            )
        elif task == "binary":
            yield from _pure_segment(variable, variable.locate(values), outcomes[:, 0])
    for said, (name, values) in keys.items():
        skill = _skill_of_groups(task, Variable.fit(name, values, bins=20).locate(values), outcomes)
        if task != "regression" and (grade := _grade(skill, KEYED)):
            message = (
                f"{said} separates the classes ({_shown(task, skill)}), so they were collected differently."
            )
            yield AuditFinding(name, grade, "key", message)


def of_model(
    distribution: Distribution, labelled: LabelledRows, training: Rows, score: Score
) -> Iterator[AuditFinding]:
    validation, task = labelled.validation, distribution.task
    if validation.outcomes is None or len(validation) < LEAST_ROWS:
        return
    skill = _skill(task, validation.forecasts, validation.outcomes)
    if labelled.measured and skill < 2 / np.sqrt(len(validation)):
        message = f"The model is no better than the trivial one on the hold-out ({_shown(task, skill)})."
        yield AuditFinding(None, "review", "trivial", message)
        return
    if labelled.measured and training.outcomes is not None:
        fitted = _skill(task, training.forecasts, training.outcomes)
        if fitted - skill >= WIDE_GAP:
            both = f"{_shown(task, fitted)} there, {_shown(task, skill)} on the hold-out"
            message = f"The model has memorised training: {both}."
            yield AuditFinding(None, "review", "gap", message)
    rows = validation.take(np.arange(min(len(validation), 5000)))
    assert rows.outcomes is not None
    whole = _skill(task, score(rows.frame), rows.outcomes)
    order = np.random.default_rng(0).permutation(len(rows))
    for name in (variable.name for variable in distribution.inputs[:SHUFFLED]):
        without = _skill(task, score(rows.frame.assign(**{name: rows.columns[name][order]})), rows.outcomes)
        if len(distribution.inputs) > 1 and whole > 0.2 and without <= (1 - COLLAPSE) * whole:
            grade: Grade = "leak" if whole >= NEAR_PERFECT and without < whole / 2 else "review"
            fall = f"from {_shown(task, whole)} to {_shown(task, without)}"
            message = f"{name}: without it the model falls {fall}. Is it known at scoring time?"
            yield AuditFinding(name, grade, "collapse", message)


def of_overlap(what: str, variable: str | None, training: Array, holdout: Array) -> Iterator[AuditFinding]:
    """Chance is how often training's own rows have a twin. The arguments are hashes."""
    twins = int(pd.Series(training).duplicated(keep=False).sum())
    rate = Rate(twins, len(training), int(pd.Series(holdout).isin(training).sum()), len(holdout))
    if rate.rose(0.01, 0.001) or (rate.after > 0.999 and rate.before < 0.9):
        message = (
            f"{percent(rate.after)} of the hold-out's {what} are in training too, where chance gives "
            f"{percent(rate.before)}. Its figures are too good."
        )
        yield AuditFinding(
            variable, "leak" if rate.after - rate.before >= 0.1 else "review", "overlap", message
        )


def of_order(name: str, training: Array, holdout: Array) -> Iterator[AuditFinding]:
    training, holdout = training[~np.isnat(training)], holdout[~np.isnat(holdout)]
    if len(training) and len(holdout) and (early := (holdout < training.max()).mean()) > 0.1:
        message = (
            f"The hold-out is not later than training: {percent(early)} of it is from before "
            f"{training.max()}. It cannot show how the model ages."
        )
        yield AuditFinding(name, "review", "order", message)


def _pure_segment(variable: Variable, located: Ints, events: Floats) -> Iterator[AuditFinding]:
    rows, hits = np.bincount(located), np.bincount(located, events)
    for i in np.flatnonzero((hits >= PURE * rows) & (hits >= 30) & (events.mean() < 0.8)):
        if grade := _grade(hits[i] / events.sum(), PURE_EVENTS):
            message = (
                f"Where {variable.statement(int(i))}, {percent(hits[i] / rows[i])} of rows are events, "
                f"and these are {percent(hits[i] / events.sum())} of all events. Is it known only afterwards?"
            )
            yield AuditFinding(variable.name, grade, "alone", message)


def _skill_of_groups(task: Task, groups: Ints, outcomes: Floats) -> float:
    """Each half of the rows is predicted by the other half's mean in its group."""
    guesses, halves = np.empty_like(outcomes), np.arange(len(groups)) % 2
    for half in 0, 1:
        own, other = halves == half, halves != half
        rows = np.bincount(groups[other], minlength=groups.max() + 1)
        for k, column in enumerate(outcomes[other].T):
            sums = np.bincount(groups[other], column, len(rows))
            guesses[own, k] = ((sums + 0.01 * outcomes[:, k].mean()) / (rows + 0.01))[groups[own]]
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


def _shown(task: Task, skill: float) -> str:
    if task == "binary":
        return f"AUC {number((1 + skill) / 2, 3)}"
    return f"{percent(abs(skill))} {'less' if skill >= 0 else 'more'} error than the trivial model"
