"""Follow the calibration curve through the outcomes of earlier batches, and forecast it for a later one.

This is a dynamic logistic regression, whose state is a shift in the intercept and the slope of the hold-out's
curve. Each follows a local level model: a random walk, plus noise that lasts for one batch. The walk may
begin with a step, as where the hold-out flatters the model. A Kalman filter runs for every choice of the
variances, and the filters are averaged by their posterior probability. So the forecast stays near the
hold-out while outcomes agree with it, follows a lasting drift, and is less sure if batches vary.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import product
from typing import NamedTuple

import numpy as np
from scipy import special

from ssa.arrays import Floats

SCALES = np.array([0, 0.1, 0.3, 1, 3])
"""Standard deviations in log odds, from none to a total change. Each is half as likely as the one before."""
WALKS, NOISES, STEPS = range(5), range(4), (0, 3)
"""The scales that each part may have. A total change is never mere noise."""


class Shift(NamedTuple):
    """What a batch's outcomes say of the intercept and the slope: a normal likelihood in information form."""

    precision: Floats
    information: Floats
    """The precision times the mean."""


@dataclass(frozen=True)
class Past:
    """What is known before a batch. Time is counted in batches since the baseline, from 1."""

    shifts: Mapping[int, Shift] = field(default_factory=dict)
    """By time, rising."""
    start: int = 1
    length: int = 1
    """More than 1 for a month that is made of days or files."""


def forecast(past: Past, variance: float, draws: int) -> Floats:
    """The next shift's posterior mean and then draws, as (draws, 2). `variance` is the hold-out's own."""
    rungs = np.array(list(product(WALKS, WALKS, NOISES, NOISES, STEPS)))
    variances = SCALES[rungs, None] ** 2
    walk, noise, step = (part * np.eye(2) for part in np.split(variances, [2, 4], axis=1))
    log_weights = -np.log(2) * rungs.sum(1)
    log_weights[0] = special.logsumexp(log_weights[1:])  # even odds that nothing changes at all
    means, covariances = np.zeros((len(rungs), 2, 1)), variance * np.eye(2) + step
    # A walk's scale is that of its whole way so far, so that it means the same for days as for months.
    now, last = past.start + (past.length - 1) / 2, 0
    for time, shift in past.shifts.items():
        covariances, last = covariances + walk * (time - last) / now, time
        error = np.linalg.inv(shift.precision + 1e-6 * np.eye(2))
        surprise, spread = (error @ shift.information)[:, None] - means, covariances + noise + error
        inverse = np.linalg.inv(spread)
        log_weights -= ((surprise * (inverse @ surprise)).sum((1, 2)) + np.linalg.slogdet(spread)[1]) / 2
        gain = covariances @ inverse
        means, covariances = means + gain @ surprise, covariances - gain @ covariances
    covariances = covariances + walk * (now - last) / now + noise / past.length
    rng, weights = np.random.default_rng(0), special.softmax(log_weights)
    drawn = rng.choice(len(rungs), draws - 1, p=weights)
    offsets = np.linalg.cholesky(covariances[drawn]) @ rng.standard_normal((draws - 1, 2, 1))
    return np.vstack([weights @ means[..., 0], (means[drawn] + offsets)[..., 0]])
