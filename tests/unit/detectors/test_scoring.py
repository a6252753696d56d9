"""The five kinds of detector."""

import numpy as np
import pandas as pd
import pytest

import ssa
from benchmarks import detectors as benchmark
from tests.logins import DETECTORS, MANAGERS, by_hand, logins
from tests.unit.detectors.samples import BURST, PAIR, at, fuzzy, scores


def test_a_fuzzy_rule_scores_by_the_mean():
    table = pd.DataFrame(
        [[0.7, 0.8, 0.6], [0.6, 0.8, 0.6], [0.9, 0.7, 0.9], [1, 1, 1], [0.9, 0.9, None]],
        columns=["recency", "frequency", "time"],
    )
    rule = fuzzy("(recency + frequency + time) / 3", when="recency > 0.6 AND frequency > 0.7 AND time > 0.3")
    assert scores(table, rule, time=None) == [0.7, 0, 0, 1, 0]


def test_any_of_scores_once_and_names_the_first_condition_met():
    table = pd.DataFrame(
        {"sender": ["anon7", "ann", "anon1", "bob"], "subject": ["hi", "Bluebird", "bluebird", None]}
    )
    conditions = {"alias": "sender LIKE 'anon%'", "code phrase": "subject ILIKE '%bluebird%'"}
    result = ssa.detect(table, {"hidden": {"kind": "any_of", "any": conditions, "score": 0.2}}, rules=True)
    assert result["hidden"].tolist() == [0.2, 0.2, 0.2, 0]
    assert result["hidden_rule"].tolist() == ["alias", "code phrase", "alias", np.nan]
    assert list(table.columns) == ["sender", "subject"]


def test_the_highest_burst_wins():
    assert scores(at(range(0, 210, 10)), BURST) == [0] * 4 + [0.3] * 15 + [0.7] * 2


def test_a_burst_counts_its_own_entitys_failures_and_scores_the_success_after_them():
    assert scores(at(range(5), user=["ann"] * 4 + ["bob"]), BURST) == [0] * 5
    table = at(range(7), failed=[True, False, True, True, True, True, False])
    assert scores(table, BURST) == [0] * 5 + [0.3, 0.3]
    assert scores(table, BURST | {"when": "NOT failed"}) == [0] * 6 + [0.3]


def test_a_lookup_table_takes_the_cell_reached():
    table = {4: {1: 0.1, 3: 0.4}, 8: {1: 0.05, 2: 0.3, 3: 0.6}}
    lookup = {"kind": "lookup", "per": "user", "where": "failed", "distinct": "app", "within": "5 minutes"}
    lookup["table"] = table
    assert scores(at(range(0, 320, 40), app=list("aabbccaa")), lookup) == [0, 0, 0, 0.1, 0.4, 0.4, 0.4, 0.6]
    assert scores(at(range(8), app="a"), lookup)[-2:] == [0.1, 0.05]


@pytest.mark.parametrize(
    ("days", "to", "last"),
    [
        ([0, 2, 4, 7], ["x", "y", "z", "x"], 0.8),
        ([0, 2, 4, 8], ["x", "y", "z", "x"], 0),
        ([0, 2, 4, 7], ["x", "y", "y", "x"], 0),
        ([0, 1, 2, 4, 7], ["dee", "x", "y", "z", "x"], 0),
        ([0, 1, 2, 4, 8], ["dee", "x", "y", "z", "x"], 0.8),
    ],
)
def test_a_compound_needs_hits_counterparts_and_no_manager(days, to, last):
    compound = {"kind": "compound", "of": "hidden", "per": "user", "within": "1 week", "at_least": 4}
    compound |= {"distinct": "to", "distinct_at_least": 3, "score": 0.8}
    compound["unless"] = '"to" IN (SELECT manager FROM managers m WHERE m.user = event.user)'
    table = pd.concat([at([1], to="dee", failed=False), at(np.array(days) * 86_400, to=to)])
    result = scores(
        table, compound, {"hidden": fuzzy(0.2, when="failed")}, side_tables={"managers": MANAGERS}
    )
    assert result == [0] * len(days) + [last]


def test_scores_grow_are_mitigated_and_stay_from_0_to_1():
    table = at(range(5), x=[-5, 10, 15, 40, None], excuse=[0, 0, 0.5, 1, 0])
    assert scores(table, fuzzy("ramp(x, 10, 20)")) == [0, 0, 0.5, 1, 0]
    assert scores(table, fuzzy("ramp(x, 20, 0)")) == [1, 0.5, 0.25, 0, 0]
    assert scores(table, fuzzy("x / (x - 10) * 0 + x")) == [0, 0, 1, 1, 0]  # NaN at 10
    assert scores(table, fuzzy(0.7, mitigated_by="m"), {"m": fuzzy("excuse")}) == [0.7, 0.7, 0.35, 0, 0.7]
    growing = PAIR | {"rules": {"at_least": 2, "within": "1 hour", "score": "count / 4"}}
    assert scores(table, growing) == [0, 0.5, 0.75, 1, 1]


@pytest.mark.parametrize("seed", range(5))
def test_shuffled_events_get_the_scores_worked_out_one_by_one(seed):
    events = logins(400, seed)
    expected = by_hand(events)
    result = ssa.detect(events, DETECTORS, time="ts", side_tables={"managers": MANAGERS})
    assert expected.any().all()
    pd.testing.assert_frame_equal(result.set_index("event")[list(DETECTORS)], expected)


def test_the_benchmarks_two_sides_agree():
    tables = benchmark.generate(20_000)
    pd.testing.assert_frame_equal(benchmark.with_ssa(*tables), benchmark.with_pandas(*tables))
