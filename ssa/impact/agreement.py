"""Do logged forecasts still follow their rows' inputs? If they are inverted or shuffled, they do not."""

import math

import numpy as np

from ssa.arrays import Floats
from ssa.drift.findings import Mismatch
from ssa.drift.statistics import ranks
from ssa.impact.replay import ReplaySet
from ssa.impact.reweighting import rake
from ssa.policy import POLICY
from ssa.profiling.distribution import FORECAST
from ssa.profiling.profile import Profile

MOST_ROWS = 1_000  # they give a correlation to about 0.03


def mismatch(replay: ReplaySet, profile: Profile, weights: Floats) -> Mismatch | None:
    """Correlate the forecasts' ranks with those that the inputs predict, in the batch and in the known rows.

    Narrower rows correlate less, so the known ones take the population's `weights` and the batch's forecasts.
    """
    fitted, step = replay.fitted, len(profile.sample) // MOST_ROWS + 1
    columns = {v.name: profile.sample.columns[v.name][::step] for v in fitted.leading.variables}
    forecasts = profile.sample.forecasts[::step, 0]
    scored, known = ~np.isnan(forecasts), replay.rows.forecasts[:, 0]
    if scored.sum() < POLICY.min_daily_rows:
        return None
    predicted = fitted.predicted_ranks(fitted.leading.codes(columns))
    seen = _correlation(predicted[scored], ranks(forecasts[scored]))
    if seen >= POLICY.agreement:
        return None
    bins = fitted.distribution.forecasts[0].locate
    if seen > -POLICY.agreement:  # no choice of rows turns the order round
        weights = rake(weights, bins(known), bins(forecasts[scored]))
    usual = _correlation(fitted.predicted_ranks(fitted.replay_segments), ranks(known), weights)
    error = math.sqrt(1 / scored.sum() + 1 / replay.effective_size(weights))
    if not usual - seen > max(POLICY.join_sure * error, (1 - POLICY.agreement) * usual) or usual <= 0:
        return None
    inverted = bool(seen < -POLICY.sure * error)
    share = round(min(abs(seen) / usual, 1) if inverted else min(1 - seen / usual, 1), 4)
    return Mismatch(FORECAST, round(share * profile.rows), share, inverted, feed_fault=True, blatant=True)


def mismatched(known: Floats, batch: Floats, fault: Mismatch) -> Floats:
    """The batch's forecasts, dealt to the known rows in the order that the fault gives."""
    rng, order = np.random.default_rng(0), ranks(-known if fault.inverted else known)
    shuffled = rng.random(len(known)) < (1 - fault.share if fault.inverted else fault.share)
    return np.asarray(np.nanquantile(batch, np.where(shuffled, rng.random(len(known)), order)))


@np.errstate(invalid="ignore", divide="ignore")
def _correlation(one: Floats, other: Floats, weights: Floats | None = None) -> float:
    covariance = np.cov(one, other, aweights=weights)
    return float(covariance[0, 1] / np.sqrt(covariance[0, 0] * covariance[1, 1]))
