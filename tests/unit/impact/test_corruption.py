import numpy as np
import pandas as pd
import pytest
from scipy import stats

from ssa.impact.corruption import is_shift_or_scale, rewrite, weighted_ks

ROWS = 4000
KNOWN, FRESH = np.random.default_rng(0).normal(50, 10, (2, ROWS))
THIRD = np.arange(ROWS) % 3 == 0


def rewritten(known, batch):
    return rewrite(known, np.ones(ROWS), batch, np.random.default_rng(1), np.sqrt(2 / ROWS))


@pytest.mark.parametrize("decimals", [-1, 6])  # with ties, and without
def test_weighted_ks_is_scipys_on_repeated_rows(decimals):
    values, other = KNOWN[:300].round(decimals), np.sort(FRESH[:200] + 3).round(decimals)
    counts = np.random.default_rng(2).integers(0, 5, 300)
    expected = stats.ks_2samp(np.repeat(values, counts), other, method="asymp").statistic
    assert weighted_ks(values, counts.astype(float), other) == pytest.approx(expected)


def test_a_healthy_column_is_left_alone():
    assert np.array_equal(rewritten(KNOWN, KNOWN[::-1]), KNOWN)


@pytest.mark.parametrize("damage", [lambda x: x + 15, lambda x: x * 100])
def test_a_shift_or_a_new_unit_moves_every_row_and_keeps_their_order(damage):
    values = rewritten(KNOWN, damage(FRESH))
    assert stats.ks_2samp(values, damage(FRESH), method="asymp").statistic < 0.01
    assert stats.spearmanr(values, KNOWN).statistic > 0.999


@pytest.mark.parametrize("foreign", [np.nan, -999, 1000 * FRESH], ids=["blank", "default", "unit"])
def test_foreign_values_hit_rows_at_random_and_spare_the_rest(foreign):
    values = rewritten(KNOWN, np.where(THIRD, foreign, KNOWN))
    hit = values != KNOWN
    assert hit.mean() == pytest.approx(1 / 3, abs=0.03)
    assert KNOWN[hit].mean() == pytest.approx(50, abs=1)
    assert not np.any((values[hit] > 0) & (values[hit] < 100))


def test_blanks_that_became_a_default_are_filled_with_it():
    filled = np.where(THIRD, 0, KNOWN)
    assert np.array_equal(rewritten(np.where(THIRD, np.nan, KNOWN), filled), filled)


def test_an_empty_column_empties_every_row():
    assert np.isnan(rewritten(KNOWN, np.full(100, np.nan))).all()


def test_only_the_rows_of_a_renamed_level_change():
    known, batch = (pd.Categorical(np.where(THIRD, name, "north")) for name in ("west", "WEST"))
    assert list(rewritten(known, batch)) == list(batch)


@pytest.mark.parametrize(
    ("batch", "expected"),
    [
        (FRESH + 15, True),
        (FRESH * 3, True),
        (np.where(THIRD, FRESH + 60, FRESH), False),
        (np.full(9, np.nan), False),
        (pd.Categorical(["a"]), False),
    ],
)
def test_a_shift_or_scale_is_told_from_a_mixture(batch, expected):
    assert is_shift_or_scale(KNOWN, batch) == expected


def test_a_default_is_found_behind_many_commoner_values():
    known = np.append(np.repeat(np.arange(30.0), 100), np.full(50, np.nan))
    batch = np.nan_to_num(known, nan=-1)
    rewritten = rewrite(known, np.ones(len(known)), batch, np.random.default_rng(0), 0.02)
    assert rewritten.tolist() == batch.tolist()
