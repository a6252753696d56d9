"""Weighted performance of forecasts. An outcome may be a probability, where the true one is not known."""

from typing import Literal, TypeAlias

import numpy as np

from ssa.core.arrays import Array, Floats

Task: TypeAlias = Literal["binary", "multiclass", "regression"]
SURE = 1e-4  # no probability counts as nearer to 0 or 1


def auc_of_groups(events: Array, others: Array) -> Floats:
    """ROC AUC from the events and non-events at each rising score, over the last axis."""
    with np.errstate(invalid="ignore", divide="ignore"):
        beaten = others.cumsum(-1) - others / 2
        return np.asarray((events * beaten).sum(-1) / (events.sum(-1) * others.sum(-1)))


def auc(scores: Floats, outcomes: Floats, weights: Floats) -> Floats:
    """For each row of weights."""
    order = np.argsort(scores)
    ordered, weights = scores[order], np.atleast_2d(weights)[:, order]
    starts = np.flatnonzero(np.append(True, ordered[1:] != ordered[:-1]))
    events = np.add.reduceat(weights * outcomes[order], starts, axis=1)
    return auc_of_groups(events, np.add.reduceat(weights, starts, axis=1) - events)


def losses(task: Task, forecasts: Floats, outcomes: Floats) -> Floats:
    """Each row's log loss, or absolute error."""
    if task == "regression":
        return np.abs(forecasts - outcomes)[:, 0]
    if task == "binary":
        forecasts, outcomes = np.hstack([forecasts, 1 - forecasts]), np.hstack([outcomes, 1 - outcomes])
    return np.asarray(-(outcomes * np.log(forecasts.clip(SURE, 1 - SURE))).sum(1))


def are_probabilities(forecasts: Floats) -> bool:
    return bool(np.nanmin(forecasts) >= 0 and np.nanmax(forecasts) <= 1)
