"""Weighted metrics, vectorised so that all the replicates of a bootstrap take one pass.

They agree with scikit-learn's. An outcome may be a probability, where the true one is not known.
"""

import numpy as np

from ssa.arrays import Array, Floats
from ssa.policy import POLICY
from ssa.profiling.distribution import Task
from ssa.profiling.rows import Rows

TAILS = [0.025, 0.975]
COUNTS = ["true_positives", "false_positives", "false_negatives", "true_negatives"]


def by_score(scores: Floats, outcomes: Floats, weights: Floats) -> tuple[Floats, Floats, Floats]:
    """The distinct scores, rising, and the weight of events and of others at each, over the last axis."""
    order = np.argsort(scores)
    scores, outcomes, weights = scores[order], outcomes[order], weights[..., order]
    starts = np.flatnonzero(np.append(True, scores[1:] != scores[:-1]))
    events, others = (np.add.reduceat(weights * side, starts, axis=-1) for side in (outcomes, 1 - outcomes))
    return scores[starts], events, others


def auc(scores: Floats, outcomes: Floats, weights: Floats) -> Floats:
    """ROC AUC for each row of weights."""
    return _mann_whitney(*by_score(scores, outcomes, np.atleast_2d(weights))[1:])


@np.errstate(invalid="ignore", divide="ignore")
def _mann_whitney(events: Array, others: Array) -> Floats:
    """The chance that an event outscores another row, with ties as a half, from the weights of `by_score`."""
    return np.asarray((events * (others.cumsum(-1) - others / 2)).sum(-1) / (events.sum(-1) * others.sum(-1)))


@np.errstate(invalid="ignore", divide="ignore")
def confusion(tp: Floats, fp: Floats, fn: Floats, tn: Floats) -> dict[str, Floats]:
    """A confusion matrix by name, with its precision, recall and F1."""
    ratios = {"precision": tp / (tp + fp), "recall": tp / (tp + fn), "f1": 2 * tp / (2 * tp + fp + fn)}
    return dict(zip(COUNTS, [tp, fp, fn, tn], strict=True)) | ratios


@np.errstate(invalid="ignore", divide="ignore")
def binary(events: Array, others: Array, flagged: Array) -> dict[str, Floats]:
    """`confusion`, accuracy, the event rate and ROC AUC, from the weights of `by_score`."""
    tp, fp, fn, tn = events @ flagged, others @ flagged, events @ ~flagged, others @ ~flagged
    values, total = confusion(tp, fp, fn, tn), tp + fp + fn + tn
    accuracy, rate = (tp + tn) / total, (tp + fn) / total
    values |= {"accuracy": accuracy, "trivial_accuracy": np.maximum(rate, 1 - rate), "event_rate": rate}
    return values | {"roc_auc": _mann_whitney(events, others)}


def tails(replicates: Floats) -> Floats:
    """The ends of the 95% percentile interval of the finite replicates, or NaNs if there are none.

    Weibull's positions leave 2.5% of new draws in each tail. NumPy's default leaves 3% with 200 replicates.
    """
    finite = replicates[np.isfinite(replicates)]
    return np.quantile(finite, TAILS, method="weibull") if len(finite) else np.full(2, np.nan)


def losses(task: Task, forecasts: Floats, outcomes: Floats, clip: float = 1e-4) -> Floats:
    """Each row's absolute error or log loss. No probability counts as nearer than `clip` to 0 or 1."""
    if task == "regression":
        return np.abs(forecasts - outcomes)[:, 0]
    if task == "binary":
        forecasts, outcomes = np.hstack([forecasts, 1 - forecasts]), np.hstack([outcomes, 1 - outcomes])
    return np.asarray(-(outcomes * np.log(forecasts.clip(clip, 1 - clip))).sum(1))


def never_vary(expected: Floats, outcomes: Floats) -> bool:
    """Whether all outcomes are of one class, though plenty of others were expected."""
    one_class = len(outcomes) and not np.ptp(outcomes, axis=0).any()
    return bool(one_class and np.abs(expected - outcomes).max(1).sum() > 2 * POLICY.min_cell_rows)


def are_probabilities(forecasts: Floats) -> bool:
    """Whether every forecast lies between 0 and 1, unlike a score in points."""
    return bool(np.nanmin(forecasts) >= 0 and np.nanmax(forecasts) <= 1)


def decision_threshold(given: float | None, task: Task, validation: Rows) -> float:
    """The user's, or else 0.5. For a score in points, the one that flags as many rows as there are events."""
    scores, outcomes = validation.forecasts, validation.outcomes
    if given is not None or task != "binary" or are_probabilities(scores):
        return 0.5 if given is None else given
    return float(np.quantile(scores, 0.5 if outcomes is None else 1 - outcomes.mean()))
