import numpy as np
import pandas as pd
import pytest

from ssa.drift.multivariate import Crosstab, Pockets, within_segments
from ssa.profiling.binning import Binning
from ssa.profiling.bins import Variable


def people(counts, times=1):
    """So many with each job and home, in the order of `PAIRS`."""
    rows = np.repeat(PAIRS, np.array(counts) * times, axis=0)
    return {"job": pd.Categorical(rows[:, 0]), "home": pd.Categorical(rows[:, 1])}


PAIRS = [("clerk", "owns"), ("clerk", "rents"), ("pilot", "owns"), ("pilot", "rents")]
EVEN = people([1, 1, 1, 1], 500)
BINNING = Binning([Variable.fit(name, values) for name, values in EVEN.items()])


def patterns(batch, watched=(0,), alpha=0.01):
    tables = (Crosstab(BINNING.pairs(BINNING.codes(side)), len(side["job"])) for side in (EVEN, batch))
    return list(within_segments(BINNING, *tables, watched, [0, 1], alpha, min_shift=0.2))


def words(segment):
    return segment[0].statement(segment[1])


def test_a_change_within_a_segment_is_found_though_neither_margin_moved():
    [finding] = patterns(people([9, 1, 1, 9], 50))
    assert (finding.variable, finding.given[0].name, finding.rows, finding.share) == ("job", "home", 500, 0.5)
    usual = (words(finding.segment), words(finding.given)) in {
        ("job is clerk", "home is owns"),
        ("job is pilot", "home is rents"),
    }
    assert (finding.before, finding.after) == pytest.approx((0.5, 0.9 if usual else 0.1))


def test_a_pair_of_watched_inputs_is_reported_once():
    assert len(patterns(people([9, 1, 1, 9], 50), watched=(0, 1))) == 1


@pytest.mark.parametrize(
    ("batch", "alpha"),
    [
        (people([1, 1, 1, 1], 200), 0.01),
        (people([9, 1, 9, 1], 50), 0.01),
        (people([11, 9, 9, 11], 500), 0.01),
        (people([9, 1, 1, 9]), 0.01),
        (people([9, 1, 1, 9], 10), 1e-100),
    ],
    ids=["healthy", "the other margin", "slight", "few rows", "not significant"],
)
def test_nothing_else_is_a_change_within_a_segment(batch, alpha):
    assert patterns(batch, alpha=alpha) == []


def test_a_pocket_is_a_pair_of_segments_that_training_has_only_apart():
    training = people([1, 1, 1, 0], 500)
    pockets = Pockets.fit(BINNING.variables, training)
    known, batch = BINNING.codes(training), BINNING.codes(people([1, 1, 1, 2]))
    assert pockets.inside(batch).tolist() == [False, False, False, True, True]
    [(share, *segments)] = pockets.gainers(known, batch)
    assert (share, *map(words, segments)) == (0.4, "job is pilot", "home is rents")
