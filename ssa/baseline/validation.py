"""The validation rows, on which harm is replayed and performance is estimated."""

from dataclasses import replace

import numpy as np

from ssa.arrays import Ints, columns_of
from ssa.baseline.forecasting import Forecaster
from ssa.explain.surrogate import Surrogate
from ssa.policy import POLICY
from ssa.profiling.labelled import LabelledRows
from ssa.profiling.rows import Rows

MIN_LABELLED_ROWS = 50


def split(forecaster: Forecaster, scored: Rows, *, is_holdout: bool) -> LabelledRows:
    """The training sample and the validation rows. `scored` is the whole hold-out, or else all training.

    With no hold-out, the second half of the sample is set aside. Logged forecasts are used as they are, but
    a model may have memorised these rows, so they are perturbed and pseudo-labelled.
    """
    training, sample = forecaster.training, forecaster.sample
    fitting_rows = len(sample) if is_holdout else len(sample) // 2
    if is_holdout:
        validation = _usable(scored, np.random.default_rng(0).permutation(len(scored)), training.sample_size)
    elif training.logged:
        validation = _usable(scored, training.sampled[fitting_rows:], training.sample_size)
    else:
        set_aside = sample.take(np.arange(fitting_rows, len(sample)))
        validation = _pseudo_labelled(_perturbed(set_aside, forecaster), forecaster)
    return LabelledRows.of(sample, fitting_rows, validation)


def _usable(rows: Rows, order: Ints, most: int) -> Rows:
    """The first rows in `order` that have a forecast, and an outcome too if enough have and they vary."""
    order = order[~np.isnan(rows.forecasts[order, 0])]
    if rows.outcomes is not None:
        labelled = order[~np.isnan(rows.outcomes[order, 0])]
        if len(labelled) >= MIN_LABELLED_ROWS and np.ptp(rows.outcomes[labelled], axis=0).any():
            return rows.take(labelled[:most])
    return replace(rows.take(order[:most]), outcomes=None)


def _perturbed(rows: Rows, forecaster: Forecaster) -> Rows:
    """Shuffle each number within its decile, and score again: the model has not seen the rows that result."""
    rng, shuffled = np.random.default_rng(0), {}
    for variable in forecaster.training.inputs:
        if isinstance(values := rows.columns[variable.name], np.ndarray):
            bins = variable.recut(POLICY.coarse_bins).locate(values)
            shuffled[variable.name] = column = np.empty(len(values))
            column[np.argsort(bins, kind="stable")] = values[np.lexsort([rng.random(len(values)), bins])]
    frame = rows.frame.assign(**shuffled)
    return Rows(columns_of(frame), forecaster.score(frame), days=rows.days)


def _pseudo_labelled(rows: Rows, forecaster: Forecaster) -> Rows:
    """Give rows the outcomes that a second model expects, which has none of the first one's overfit.

    A quantity also gets a residual, drawn from the rows that the second model was not fitted on.
    """
    sample = forecaster.sample
    if (
        sample.outcomes is None
        or (labelled := ~np.isnan(sample.outcomes[:, 0])).sum() < 4 * MIN_LABELLED_ROWS
    ):
        return rows
    frame, outcomes = sample.frame.loc[labelled, forecaster.training.monitored], sample.outcomes[labelled]
    teacher = Surrogate.fit(frame, outcomes, noisy=True)
    expected, unseen = teacher(rows.frame), len(frame) // 5
    if forecaster.output.task == "regression":
        expected += np.random.default_rng(0).choice(outcomes[-unseen:] - teacher(frame[-unseen:]), len(rows))
    elif expected.shape[1] > 1:
        expected /= expected.sum(1, keepdims=True)
    return replace(rows, outcomes=expected)
