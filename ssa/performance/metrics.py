"""Weighted performance of forecasts. An outcome may be a probability, where the true one is not known."""

import numpy as np

from ssa.arrays import Array, Floats
from ssa.profiling.distribution import Task
from ssa.profiling.rows import Rows


def auc_of_groups(events: Array, others: Array) -> Floats:
    """ROC AUC from the events and non-events at each rising score, over the last axis."""
    with np.errstate(invalid="ignore", divide="ignore"):
        beaten = others.cumsum(-1) - others / 2
        return np.asarray((events * beaten).sum(-1) / (events.sum(-1) * others.sum(-1)))


def auc(scores: Floats, outcomes: Floats, weights: Floats) -> Floats:
    """For each row of weights."""
    return auc_of_groups(*by_score(scores, outcomes, weights))


def by_score(scores: Floats, outcomes: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """The weight of events and of non-events at each distinct score, rising, for each row of weights."""
    order = np.argsort(scores)
    ordered, weights = scores[order], np.atleast_2d(weights)[:, order]
    starts = np.flatnonzero(np.append(True, ordered[1:] != ordered[:-1]))
    events, others = (
        np.add.reduceat(weights * own[order], starts, axis=1) for own in (outcomes, 1 - outcomes)
    )
    return events, others


def losses(task: Task, forecasts: Floats, outcomes: Floats, sure: float = 1e-4) -> Floats:
    """Each row's absolute error or log loss. No probability counts as nearer than `sure` to 0 or 1."""
    if task == "regression":
        return np.abs(forecasts - outcomes)[:, 0]
    if task == "binary":
        forecasts, outcomes = np.hstack([forecasts, 1 - forecasts]), np.hstack([outcomes, 1 - outcomes])
    return np.asarray(-(outcomes * np.log(forecasts.clip(sure, 1 - sure))).sum(1))


def are_probabilities(forecasts: Floats) -> bool:
    return bool(np.nanmin(forecasts) >= 0 and np.nanmax(forecasts) <= 1)


def decision_threshold(given: float | None, task: Task, validation: Rows) -> float:
    """The user's, or else 0.5. For a score in points, the one that flags as many rows as there are events."""
    scores, outcomes = validation.forecasts, validation.outcomes
    if given is not None or task != "binary" or are_probabilities(scores):
        return 0.5 if given is None else given
    return float(np.quantile(scores, 0.5 if outcomes is None else 1 - outcomes.mean()))
