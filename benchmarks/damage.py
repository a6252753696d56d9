"""Ways to break one column of a table. Each returns the new column, or None where it does not apply."""

import numpy as np
import pandas as pd


def is_label(column):
    return isinstance(column.dtype, pd.CategoricalDtype)


def _some(column, rng, share):
    return rng.random(len(column)) < share


def blanks(column, rng):
    return column.mask(_some(column, rng, 0.4))


def default(column, rng):
    return column.mask(_some(column, rng, 0.4), column.cat.categories[0] if is_label(column) else 0)


def shuffle(column, rng):
    return pd.Series(column.array[rng.permutation(len(column))])


def times_ten(column, rng):
    return None if is_label(column) else column * 10


def offset(column, rng):
    return None if is_label(column) else column + column.std()


def recode(column, rng):
    return column.cat.rename_categories(lambda level: f"{level}_v2") if is_label(column) else None


def half_shuffle(column, rng):
    return column.mask(_some(column, rng, 0.5), shuffle(column, rng))


def noise(column, rng):
    return None if is_label(column) else column + rng.normal(0, column.std(), len(column))


def capped(column, rng):
    return None if is_label(column) else column.clip(upper=column.median())


def mixed_units(column, rng):
    return None if is_label(column) else column.astype(float).mask(_some(column, rng, 0.25), column / 100)


def negated(column, rng):
    return None if is_label(column) else -column


def stuck(column, rng):
    return pd.Series(column.dropna().array[[rng.integers(column.count())] * len(column)])


def swapped_levels(column, rng):
    if not is_label(column):
        return None
    first, second = column.value_counts().index[:2]
    return column.mask(column == first, second).mask(column == second, first)


def filled_blanks(column, rng):
    if not column.hasnans:
        return None
    return column.fillna(column.mode()[0] if is_label(column) else column.median())


YARDSTICK = [blanks, default, shuffle, times_ten, offset, recode]
OTHERS = [half_shuffle, noise, capped, mixed_units, negated, stuck, swapped_levels, filled_blanks]


def population_weights(column, rng):
    """Favours some rows by one column's value, which leaves every row whole."""
    if is_label(column):
        return np.append(np.exp(rng.normal(0, 1.2, len(column.cat.categories))), 1)[column.cat.codes]
    return np.exp(rng.choice([-3, 3]) * column.rank(pct=True).fillna(0.5).to_numpy())
