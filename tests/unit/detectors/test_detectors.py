"""Detectors on their own: the five kinds, their windows, and their faults."""

import json

import numpy as np
import pandas as pd
import pytest
from ruamel.yaml import YAML

import ssa
from benchmarks import detectors as benchmark
from tests import project
from tests.logins import DETECTORS, MANAGERS, by_hand, logins

NOON = pd.Timestamp("2026-03-02 12:00")
BURST = {
    "kind": "burst",
    "per": "user",
    "where": "failed",
    "rules": [
        {"at_least": 5, "within": "3 minutes", "score": 0.3},
        {"at_least": 20, "within": "5 minutes", "score": 0.7},
    ],
}
PAIR = {"kind": "burst", "per": "user", "rules": {"at_least": 2, "within": "3 minutes", "score": 1}}


def at(seconds, **columns):
    usual = {"ts": NOON + pd.to_timedelta(list(seconds), "s"), "user": "ann", "failed": True}
    return pd.DataFrame(usual | columns)


def scores(table, detector, others=None, **options):
    return ssa.detect(table, {"it": detector, **(others or {})}, **{"time": "ts", **options})["it"].tolist()


def fuzzy(score, **more):
    return {"kind": "fuzzy", "score": score, **more}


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
    found = ssa.detect(table, {"hidden": {"kind": "any_of", "any": conditions, "score": 0.2}}, rules=True)
    assert found["hidden"].tolist() == [0.2, 0.2, 0.2, 0]
    assert found["hidden_rule"].tolist() == ["alias", "code phrase", "alias", np.nan]
    assert list(table.columns) == ["sender", "subject"]


def test_the_highest_burst_wins():
    assert scores(at(range(0, 210, 10)), BURST) == [0] * 4 + [0.3] * 15 + [0.7] * 2


def test_a_window_is_a_maximum_with_both_ends_included():
    assert scores(at([0, 1, 2, 3, 180]), BURST) == [0, 0, 0, 0, 0.3]
    assert scores(at([0, 1, 2, 3, 181]), BURST) == [0] * 5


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
    found = scores(table, compound, {"hidden": fuzzy(0.2, when="failed")}, side_tables={"managers": MANAGERS})
    assert found == [0] * len(days) + [last]


def test_scores_grow_are_mitigated_and_stay_from_0_to_1():
    table = at(range(5), x=[-5, 10, 15, 40, None], excuse=[0, 0, 0.5, 1, 0])
    assert scores(table, fuzzy("ramp(x, 10, 20)")) == [0, 0, 0.5, 1, 0]
    assert scores(table, fuzzy("ramp(x, 20, 0)")) == [1, 0.5, 0.25, 0, 0]
    assert scores(table, fuzzy("x / (x - 10) * 0 + x")) == [0, 0, 1, 1, 0]  # NaN at 10
    assert scores(table, fuzzy(0.7, mitigated_by="m"), {"m": fuzzy("excuse")}) == [0.7, 0.7, 0.35, 0, 0.7]
    growing = PAIR | {"rules": {"at_least": 2, "within": "1 hour", "score": "count / 4"}}
    assert scores(table, growing) == [0, 0.5, 0.75, 1, 1]


def test_events_at_one_time_see_each_other_and_blanks_see_nothing():
    assert scores(at([0] * 5), BURST) == [0.3] * 5
    assert scores(at([0, 0, None, None], user=[None, None, "ann", "ann"]), PAIR) == [0] * 4


def test_entities_may_be_long_numbers_or_several_columns():
    assert scores(at(range(3), user=[2**60, 2**60 + 1, 2**60]), PAIR) == [0, 0, 1]
    assert scores(at(range(5), app=["a", "b", "a", None, None]), PAIR | {"per": ["user", "app"]}) == [
        0,
        0,
        1,
        0,
        0,
    ]


def test_the_headers_case_and_padding_make_no_difference():
    table = at(range(5), today=1).rename(columns=lambda name: f" {name.upper()}")
    assert scores(table, BURST | {"when": "today = 1"}) == [0, 0, 0, 0, 0.3]


def test_windows_run_on_real_time_when_the_clocks_change():
    times = ["2026-10-25T02:00+02:00", "2026-10-25T02:59+02:00", "2026-10-25T02:01+01:00"]
    assert scores(at(range(3), ts=times), PAIR, timezone="Europe/Paris") == [0, 0, 1]
    spring = at(range(2), ts=["2026-03-29 01:59", "2026-03-29 03:01"])
    assert scores(spring, PAIR | {"when": "hour(ts) = 3"}, timezone="Europe/Paris") == [0, 1]


@pytest.mark.parametrize("seed", range(5))
def test_shuffled_events_get_the_scores_worked_out_one_by_one(seed):
    events = logins(400, seed)
    expected = by_hand(events)
    found = ssa.detect(events, DETECTORS, time="ts", side_tables={"managers": MANAGERS})
    assert expected.any().all()
    pd.testing.assert_frame_equal(found.set_index("event")[list(DETECTORS)], expected)


def test_the_benchmarks_two_sides_agree():
    tables = benchmark.generate(20_000)
    pd.testing.assert_frame_equal(benchmark.with_ssa(*tables), benchmark.with_pandas(*tables))


@pytest.mark.parametrize(
    ("detector", "message"),
    [
        (fuzzy(1, when="faild"), "detector it: there is no column 'faild'. Did you mean 'failed'"),
        (fuzzy(1, when="event.faild"), "detector it: there is no column 'faild'"),
        (BURST | {"per": "usr"}, "detector it: there is no column 'usr'. Did you mean 'user'"),
        (BURST | {"rules": {"at_least": 99, "within": "1 day", "score": "cont"}}, "no column 'cont'"),
        (fuzzy(1, mitigated_by="othr"), "detector it: there is no detector 'othr'. Did you mean 'other'"),
        (fuzzy("other"), "depends on itself: (it -> other -> it|other -> it -> other)"),
        (fuzzy("1 +"), "detector it: `1 \\+` is not an SQL expression"),
        (fuzzy(1, when="true) OR (false"), "detector it: .* is not an SQL expression"),
        (fuzzy("1; SELECT 2"), "detector it: .* is not an SQL expression"),
        (fuzzy("user"), "detector it: Conversion Error"),
        (fuzzy(1, when="user > 0.5"), "detector it: .*It reads user as text"),
        (fuzzy("avg(failed::INT)"), "detector it: Binder Error"),
        (fuzzy("lead(failed) OVER ()"), "detector it: .* more than its own event"),
        (fuzzy("random()"), "detector it: .* more than its own event"),
        (fuzzy(1, when="ts < current_date"), "detector it: .* more than its own event"),
        (fuzzy("(SELECT 1 FROM staff)"), "detector it: .*staff"),
        (fuzzy(1.5), "detectors.it.*a score lies from 0 to 1"),
        (fuzzy(1, wen="failed"), "detectors.it.*unknown key 'wen'. Did you mean 'when'"),
        (BURST | {"kind": "brust"}, "detectors.it.*Did you mean 'burst'"),
        (PAIR | {"rules": {"at_least": 2, "within": 3, "score": 1}}, "detectors.it.*'3' is not a span"),
    ],
)
def test_a_fault_is_reported_with_the_detectors_name(detector, message):
    with pytest.raises(ssa.ConfigError, match=message):
        scores(at(range(3)), detector, {"other": fuzzy("it")})


def test_a_window_needs_a_time():
    with pytest.raises(ssa.ConfigError, match="detector it: its window needs `time`"):
        scores(at([0]), BURST, time=None)
    with pytest.raises(ssa.ConfigError, match="detector it: the table has no column 'when'"):
        scores(at([0]), BURST, time="when")


def test_an_expression_cannot_read_a_file(tmp_path):
    (tmp_path / "own.csv").write_text("x\n1\n")
    with pytest.raises(ssa.ConfigError, match="detector it: Permission Error"):
        scores(at([0]), fuzzy(f"(SELECT x FROM read_csv('{tmp_path / 'own.csv'}'))"))


@pytest.mark.parametrize("name", ["out.csv", "out.parquet"])
def test_the_command_needs_only_detectors(tmp_path, name):
    events = logins(200, 0)
    events.to_csv(tmp_path / "events.csv", index=False)
    MANAGERS.to_csv(tmp_path / "staff.csv", index=False)
    settings = {"time": "ts", "detectors": DETECTORS, "side_tables": {"managers": "staff.csv"}}
    YAML(typ="safe").dump(settings, tmp_path / "rules.yaml")
    command = ["detect", tmp_path / "rules.yaml", tmp_path / "events.csv", "--rules", "-o"]
    told = json.loads(project.ssa(*command, tmp_path / name, "--json").stdout)
    written = (pd.read_csv if name.endswith("csv") else pd.read_parquet)(tmp_path / name).set_index("event")
    expected = by_hand(events)
    pd.testing.assert_frame_equal(written[list(DETECTORS)], expected, check_dtype=False)
    assert told["hits"] == (expected > 0).sum().to_dict()
    assert set(written["burst_rule"].dropna()) <= {"3 or more within 2 hours", "6 or more within 5 hours"}
    assert "overwrite" in project.ssa(*command, tmp_path / "events.csv", status=2).stderr


def test_padding_and_a_row_of_units_change_no_score(tmp_path):
    table = logins(150, seed=3)
    padded = table.assign(user=table["user"].where(table.index % 3 > 0, " " + table["user"]))
    names, rows = padded.rename(columns={"ts": "TS "}).to_csv(index=False).split("\n", 1)
    (tmp_path / "events.csv").write_text(f"{names}\n,yyyy-mm-dd,,,,%\n{rows}")
    (tmp_path / "managers.csv").write_text(MANAGERS.to_csv(index=False).replace(",", ", "))
    found = ssa.detect(
        tmp_path / "events.csv", DETECTORS, time="ts", side_tables={"managers": tmp_path / "managers.csv"}
    )
    pd.testing.assert_frame_equal(found.set_index("event")[list(DETECTORS)], by_hand(table))


@pytest.mark.parametrize("when", ["note = 'x'", "note LIKE 'x%'", "note > 3", "ramp(note, 1, 2) > 0"])
def test_an_empty_column_suits_any_expression(when, tmp_path):
    table = at([0, 1], note=None, failed=[True, False])
    table.to_csv(tmp_path / "a.csv", index=False)
    for given in table, tmp_path / "a.csv":
        assert scores(given, fuzzy(1, when=f"{when} OR failed")) == [1, 0]
        assert scores(given, PAIR | {"per": "note", "where": when}) == [0, 0]
        assert scores(given, PAIR | {"distinct": "note"}) == [0, 1]


def test_an_empty_side_table_matches_nothing(tmp_path):
    (tmp_path / "staff.csv").write_text("name\n")
    outsider = fuzzy(1, when="user NOT IN (SELECT name FROM staff)")
    assert scores(at([0]), outsider, side_tables={"staff": tmp_path / "staff.csv"}) == [1]


def test_a_baseline_asks_for_the_type_of_an_empty_column():
    table = at(range(20), note=np.nan, score=np.linspace(0, 1, 20))
    with pytest.raises(ssa.ConfigError, match="It reads note as numbers; `types`"):
        ssa.Baseline.fit(table, forecast="score", detectors={"it": fuzzy(1, when="note = 'x'")})


@pytest.mark.parametrize(
    "clock", ["age(ts)", "ago(INTERVAL 1 DAY)", "transaction_timestamp()", "localtimestamp"]
)
def test_the_clock_is_refused_under_its_other_names(clock):
    with pytest.raises(ssa.ConfigError, match="more than its own event"):
        scores(at([0]), fuzzy(1, when=f"{clock} IS NULL"))


def test_an_age_between_columns_needs_no_clock():
    table = at([0], born=pd.Timestamp("2000-01-01"), age=26, today=1)
    assert scores(table, fuzzy("today", when="year(age(ts, born)) = age")) == [1]


def test_a_bad_value_in_a_folder_is_placed_in_its_own_file(tmp_path):
    table = at(range(20), size=np.arange(20), score=np.linspace(0, 1, 20))
    detectors = {"it": fuzzy("size / 20", input=True)}
    baseline = ssa.Baseline.fit(table, forecast="score", time="ts", detectors=detectors)
    table.to_parquet(tmp_path / "a.parquet")
    table.assign(size=["1", "big"] * 10).to_parquet(tmp_path / "b.parquet")
    with pytest.raises(ssa.DataError, match=r"b\.parquet: column 'size', row 2:"):
        baseline.compare(tmp_path)
