"""Segments."""

import numpy as np
import pandas as pd
from hypothesis import given
from hypothesis import strategies as st

from ssa.profiling.bins import Variable, equal_parts, quantile_edges


@given(st.lists(st.integers(1, 10) | st.integers(1, 1000), min_size=1, max_size=60), st.integers(1, 20))
def test_parts_cover_every_value_and_are_as_many_as_asked(weights, parts):
    sizes = equal_parts(np.array(weights), parts)
    assert sum(sizes) == len(weights)
    assert min(sizes) >= 1
    assert len(sizes) == min(parts, len(weights))


def test_a_heavy_tie_in_the_middle_gets_its_own_segment():
    variable = Variable.fit("x", np.concatenate([np.arange(-100, 0), np.zeros(600), np.arange(1, 301)]))
    assert variable.counts.tolist() == [100, 600, 100, 100, 100, 0]
    assert [bin.span for bin in variable.bins[:5]] == [
        "-1 or less",
        "0",
        "1 to 100",
        "101 to 200",
        "201 or more",
    ]


def test_only_a_pool_of_rare_levels_is_called_rare():
    def statements(levels):
        variable = Variable.fit("job", pd.Categorical(levels))
        return [variable.statement(i) for i in range(len(variable.bins) - 1)]

    assert statements(["Rare values x"] * 500 + ["a", "b"]) == ["job is Rare values x", "job is a rare value"]
    assert statements(["z"] * 140 + [f"r{n}" for n in range(10, 70)])[1:] == [
        "job is a rare value (group 1)",
        "job is a rare value (group 2)",
    ]


@given(st.integers(0, 2**32 - 1), st.sets(st.integers(-60, 60), min_size=1, max_size=8), st.booleans())
def test_any_edges_count_as_pandas_cuts(seed, tenths, sketched):
    rng, edges = np.random.default_rng(seed), [tenth / 10 for tenth in sorted(tenths)]
    training = rng.normal(size=5000) if sketched else rng.normal(size=40).round(1)
    batch, variable = rng.normal(0, 4, 500).round(1), Variable.at_edges("x", training, edges)
    grid, plain = variable.grid, Variable.fit("x", training)
    for values in training, batch:
        codes = pd.cut(values, [-np.inf, *edges, np.inf]).codes
        counts = variable.bin_counts(grid.count(values).dense(grid.size))
        assert counts.tolist() == np.bincount(codes, minlength=len(edges) + 2).tolist()
        assert variable.locate(values).tolist() == codes.tolist()
    outside = np.sum((batch < training.min()) | (batch > training.max()))
    assert grid.count(batch).dense(grid.size)[grid.beyond].sum() == grid.unlike(batch).sum() == outside
    assert variable.recut(5).counts.tolist() == plain.counts.tolist()


def test_own_bins_of_whole_numbers_are_named_by_their_values():
    bins = Variable.at_edges("x", np.arange(9.0), [0, 1, 4]).bins
    assert [bin.span for bin in bins[:-1]] == ["0 or less", "1", "2 to 4", "5 or more"]


def test_a_level_of_few_rows_keeps_its_bin_and_loses_its_name():
    levels = pd.Categorical(["a"] * 500 + ["b"] * 10 + ["c"] * 9)
    variable = Variable.fit("job", levels)
    assert [bin.name for bin in variable.bins] == ["a", "b", "Rare values", "Unseen", "Missing"]
    assert variable.counts.tolist() == [500, 10, 9, 0, 0]
    assert Variable.fit("(forecast)", levels, classes=True).bins[2].name == "c"


def test_an_edge_that_few_rows_stand_behind_is_shown_rounded_and_cuts_exactly():
    values = np.array([0.0] * 500 + [1234, 1249, 5678, 98765])
    variable = Variable.fit("x", values)
    spans = ["0", "about 0 to 1200", "about 1200", "about 1200 to 5700", "over about 5700"]
    assert [bin.span for bin in variable.bins[:-1]] == spans
    assert [bin.upper for bin in variable.bins[:-1]] == [0, 1200, 1200, 5700, None]
    assert variable.locate(values[-5:]).tolist() == [0, 1, 2, 3, 4]
    assert Variable.at_edges("x", values, [1234]).bins[0].span == "1234 or less"
    assert Variable.at_edges("x", values, [1234], given=False).bins[0].span == "about 1200 or less"


def test_tied_quantiles_leave_no_empty_bin():
    assert quantile_edges(np.repeat([0.0, 1, 2], [65, 20, 15]), 10) == [0, 1]
    assert quantile_edges(np.repeat([0.0, 1, 2], [2, 2, 96]), 10) == [1]
