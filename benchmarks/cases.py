"""The incident benchmark's batches, each with the harm that its true outcomes show."""

import zlib
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd
from sklearn import metrics
from sklearn.base import clone

from benchmarks import damage
from benchmarks.datasets import TARGET, forecast

SIZES = [300, 1_000, 3_000, 10_000]
LEADING, OTHERS, UNDAMAGED = 5, 3, 12


@dataclass(frozen=True)
class Case:
    name: str
    family: str
    """yardstick, other, undamaged or population."""
    column: str | None
    batch: pd.DataFrame
    harmful: bool | None
    """None between the two limits. A population is harmful if a refresh would pay."""
    harder: bool = False
    """The model's metrics are materially worse on this population, whether or not it is wrong."""


def performance(data, model, rows, weights=None):
    """AUC (0 for regression) and loss."""
    forecasts, outcomes = forecast(model, rows[data.inputs]), rows[TARGET]
    if not data.binary:
        return 0, metrics.mean_absolute_error(outcomes, forecasts, sample_weight=weights)
    scores = metrics.roc_auc_score, metrics.log_loss
    return tuple(score(outcomes, forecasts, sample_weight=weights) for score in scores)


def is_harmful(before, after):
    fall, rise = before[0] - after[0], after[1] / before[1] - 1
    return True if fall >= 0.02 or rise >= 0.10 else False if fall < 0.005 and rise < 0.02 else None


def refresh_pays(data, model, column, name):
    """Fit the same learner again on training rows of a population, and compare the two on its unseen rows."""
    known, unseen = (population(data, rows[column], name) for rows in (data.training, data.unseen))
    inputs, outcomes = data.training[data.inputs], data.training[TARGET]
    refreshed = clone(model).fit(inputs, outcomes, sample_weight=known / known.mean())
    old, new = (performance(data, each, data.unseen, unseen) for each in (model, refreshed))
    rise, fall = new[0] - old[0], 1 - new[1] / old[1]
    return True if fall >= 0.05 else False if fall < 0.02 and rise < 0.01 else None


def population(data, column, name):
    return damage.population_weights(column, generator(data, name))


def generator(data, name):
    return np.random.default_rng(zlib.crc32(f"{data.name} {name}".encode()))


def cases(data, model):
    unseen, before = data.unseen, performance(data, model, data.unseen)
    random = partial(generator, data)

    def batch(rows, rng, weights=None):
        size = min(rng.choice(SIZES), len(rows) if weights is None else len(rows) // 2)
        return rows.sample(size, replace=weights is not None, weights=weights, random_state=rng)

    by_gain = np.array(data.inputs)[np.argsort(-model.booster_.feature_importance("gain"))].tolist()
    columns = by_gain[:LEADING] + random("columns").permutation(by_gain[LEADING:])[:OTHERS].tolist()
    for number in range(UNDAMAGED):
        yield Case(f"undamaged {number}", "undamaged", None, batch(unseen, random(number)), False)
    for column in columns:
        for kind in damage.YARDSTICK + damage.OTHERS:
            name = f"{kind.__name__} {column}"
            rng = random(name)
            if (broken := kind(unseen[column], rng)) is not None:
                rows = unseen.assign(**{column: broken})
                harmful = is_harmful(before, performance(data, model, rows))
                if harmful is not None:
                    family = "yardstick" if kind in damage.YARDSTICK else "other"
                    yield Case(name, family, column, batch(rows, rng), harmful)
        for number in range(2):
            name = f"population {column} {number}"
            rng = random(name)
            weights = damage.population_weights(unseen[column], rng)
            harder = bool(is_harmful(before, performance(data, model, unseen, weights)))
            pays = refresh_pays(data, model, column, name)
            yield Case(name, "population", column, batch(unseen, rng, weights), pays, harder)
