"""Reason codes, from Python, the command line and scheduled runs."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.ensemble import GradientBoostingClassifier
from sklearn.linear_model import LogisticRegression

from ssa import Baseline, ConfigError
from ssa.baseline import explaining
from ssa.explain import rescoring
from ssa.pipeline import export
from ssa.sources import files
from tests.loans import drifted, loans, risk, with_blanks
from tests.project import Project
from tests.unit.explain.test_sensitivity import GRID, fit

NUMBERS = ["debt", "late", "age", "noise"]
RECORD = pd.DataFrame({"a": [50.0], "b": [10.0], "c": [40.0], "d": [50.0]})


@pytest.fixture(scope="module")
def linear():
    return fit(lambda x: 3 * x["a"] + 2 * x["b"] + x["c"])


@pytest.fixture(scope="module")
def baseline():
    return Baseline.fit(with_blanks(loans(2000), share=0.1), model=risk, target="bad")


@pytest.mark.parametrize("method", ["local", "table"])
def test_only_segments_that_push_the_asked_way_are_listed(linear, method):
    up = linear.explain(RECORD, method=method)
    assert up[["row", "rank", "variable", "value", "segment", "reason"]].to_numpy().tolist() == [
        [0, 1, "a", 50, "Very High", "a is Very High (50)"],
        [0, 2, "c", 40, "High", "c is High (40)"],
    ]
    assert up["effect"].tolist() == pytest.approx([60, 10])
    down = linear.explain(RECORD, method=method, direction="down")
    assert (down["variable"].tolist(), down["effect"].tolist()) == (["b"], pytest.approx([-40]))
    assert linear.explain(RECORD, top=1, method=method)["variable"].tolist() == ["a"]
    assert list(linear.explain(RECORD[:0], method=method).columns) == list(up.columns)


def test_a_label_never_misstates_the_records_value(linear, baseline):
    assert linear.explain(RECORD.assign(a=70, c=35))["reason"].tolist() == [
        "a is Very High (over 40)",
        "c is High (30 to 40)",
    ]
    odd = loans(1).assign(debt=None, late=9, job="self", age=69)
    assert baseline.explain(odd)["reason"].tolist() == [
        "late is Very High (4 or more)",
        "debt is missing",
        "job is self",
    ]


def test_local_effects_equal_a_direct_computation():
    training, records = loans(1500), loans(40, 1)
    model = GradientBoostingClassifier(n_estimators=30, random_state=0).fit(
        training[NUMBERS], training["bad"]
    )
    baseline = Baseline.fit(training, model=model, target="bad")

    def forecast(frame):
        return model.predict_proba(frame[NUMBERS])[:, 1]

    direct = {}
    for name, segments in baseline.segments.groupby("variable"):
        values = training[name]
        within = [values[~(values <= s.lower) & ~(values > s.upper)] for s in segments.itertuples()]
        others = [
            forecast(records.assign(**{name: segment.quantile(0.5, interpolation="lower")}))
            for segment in within
        ]
        direct[name] = forecast(records) - np.average(others, axis=0, weights=list(map(len, within)))
    expected = pd.DataFrame(direct).stack().loc[lambda effect: effect > 1e-9].groupby(level=0).nlargest(2)
    reasons = baseline.explain(records, top=2)
    assert reasons["variable"].tolist() == expected.index.get_level_values(2).tolist()
    assert reasons["effect"].tolist() == pytest.approx(expected.tolist())


@given(st.lists(st.integers(0, 199), min_size=1, max_size=30), st.sampled_from(["local", "table"]))
def test_a_records_reasons_do_not_depend_on_its_company(baseline, rows, method):
    records = with_blanks(loans(200, 3), "late", 0.2).replace({"job": {"sales": "pilot"}})
    among_all = baseline.explain(records, method=method).set_index("row")
    expected = among_all.loc[[row for row in rows if row in among_all.index]].reset_index(drop=True)
    explained = baseline.explain(records.iloc[rows], method=method).drop(columns="row")
    pd.testing.assert_frame_equal(explained, expected, check_exact=True)


def test_calls_are_batched_and_those_that_cannot_matter_are_skipped():
    table = pd.DataFrame(np.random.default_rng(0).random((1000, 60))).add_prefix("x")
    weights, calls = np.r_[np.ones(20), np.full(20, 1e-4), np.zeros(20)], []

    def model(frame):
        calls.append(len(frame))
        return frame.to_numpy() @ weights + 50 * (frame["x59"] > 5)

    baseline = Baseline.fit(table, model=model)
    records = table[:100].copy()
    records.loc[0, "x59"] = 9
    calls.clear()
    reasons = baseline.explain(records, top=3)
    assert len(calls) <= 4
    assert sum(calls) <= 100 * (1 + 20 * 5) + 20
    everything = baseline.nudges(records).sort_values(["row", "effect"], ascending=[True, False])
    assert reasons["variable"].tolist() == everything.groupby("row").head(3)["variable"].tolist()
    assert reasons["variable"][0] == "x59"
    calls.clear()
    baseline.explain(records, method="table")
    assert calls == []


def test_own_codes_wording_and_groups(linear):
    wording = {"a": {"code": "A1", "text": "Income {segment}: {range}", "segments": {"High": {"code": "A2"}}}}
    records = pd.concat([RECORD, RECORD.assign(a=40.0, b=40.0, c=20.0)])
    groups = {"Debts": {"inputs": ["b", "c"], "code": "D"}}
    reasons = linear.explain(records, wording=wording, groups=groups)
    assert reasons[["row", "variable", "code", "reason"]].to_numpy().tolist() == [
        [0, "a", "A1", "Income Very High: 50"],
        [1, "a", "A2", "Income High: 40"],
        [1, "Debts", "D", "b is High (40)"],
    ]
    assert reasons["effect"].tolist() == pytest.approx([60, 30, 10])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "shap"}, "'local' or 'table'"),
        ({"top": 0}, "top"),
        ({"wording": {"A": {"code": "1"}}}, "Did you mean 'a'"),
        ({"wording": {"a": {"segments": {"Huge": {"code": "1"}}}}}, "no segment 'Huge'. It has Very Low"),
        ({"groups": {"x": {"inputs": ["a"]}, "y": {"inputs": ["a"]}}}, "more than one group"),
        ({"for_class": 1}, "needs a classifier"),
    ],
)
def test_wrong_options_name_the_mend(linear, options, message):
    with pytest.raises(ConfigError, match=message):
        linear.explain(RECORD, **options)


@pytest.mark.parametrize("method", ["local", "table"])
def test_the_class_explained_is_chosen(baseline, method):
    records = loans(20, 1)
    good, down = (
        baseline.explain(records, method=method, **o) for o in [{"for_class": 0}, {"direction": "down"}]
    )
    assert (good["reason"].tolist(), good["effect"].tolist()) == (
        down["reason"].tolist(),
        (-down["effect"]).tolist(),
    )

    grade = np.array(["low", "mid", "high"])[np.digitize(GRID["a"], [25, 35])]
    graded = fit(LogisticRegression(max_iter=5000).fit(GRID, grade))
    records = pd.concat([RECORD, RECORD.assign(a=10.0)])
    likeliest = graded.explain(records, top=1, method=method)
    assert likeliest[["class", "segment"]].to_numpy().tolist() == [["high", "Very High"], ["low", "Very Low"]]
    low = graded.explain(records, method=method, for_class="low").query("effect > 0.01")
    assert low[["row", "class", "variable"]].to_numpy().tolist() == [[1, "low", "a"]]


def test_logged_forecasts_are_explained_by_the_surrogate_also_after_loading(tmp_path):
    logged = Baseline.fit(loans(2000).assign(score=risk), forecast="score", target="bad")
    logged.save(tmp_path / "saved")
    record = loans(1).assign(debt=55.0, late=0)
    reasons = Baseline.load(tmp_path / "saved").explain(record)
    assert reasons["variable"][0] == "debt"
    pd.testing.assert_frame_equal(reasons, logged.explain(record))


def test_a_record_that_the_model_refuses_gets_no_reasons():
    training = loans(500)
    model = LogisticRegression(max_iter=2000).fit(training[NUMBERS], training["bad"])
    records = loans(2).assign(debt=[None, 60])
    assert set(Baseline.fit(training, model=model, target="bad").explain(records)["row"]) == {1}


@pytest.mark.parametrize("name", ["out.csv", "out.parquet"])
def test_the_command_streams_what_python_gives(project, monkeypatch, name):
    records = loans(300, 5).assign(ref=[f"{n:04}" for n in range(300)])
    project.start(id="ref").deliver("a.csv", records)
    expected = Baseline.load(project.folder / "ssa-data/baselines/loans/1", model=risk).explain(
        records, top=2
    )
    monkeypatch.setattr(export, "CHUNK_CELLS", 400)
    monkeypatch.setattr(explaining, "LOCAL_CELLS", 150)
    monkeypatch.setattr(rescoring, "CELLS_PER_CALL", 1000)
    done = project.json("explain", project.folder / "incoming/a.csv", "-o", project.folder / name, "--top", 2)
    path = project.folder / name
    written = pd.read_csv(path, dtype={"id": str}) if name == "out.csv" else pd.read_parquet(path)
    same = ["row", "rank", "variable", "segment", "effect", "reason", "forecast"]
    pd.testing.assert_frame_equal(written[same], expected[same])
    assert written["id"].tolist() == records["ref"][expected["row"]].tolist()
    assert (done["records"], done["without_reasons"]) == (300, 300 - expected["row"].nunique())


def test_the_nudge_table_is_exported_and_text_stays_text(project):
    project.start(id="ref").deliver("a.csv", loans(2).assign(ref=["=1+1", "@x"], job="-2+3", debt=-5.5))
    project.ssa("explain", project.folder / "incoming/a.csv", "-o", project.folder / "out.csv", "--nudges")
    written = pd.read_csv(project.folder / "out.csv", dtype=str).set_index(["id", "variable"])
    assert (len(written), written["value"]["'=1+1", "job"], written["value"]["'@x", "debt"]) == (
        10,
        "'-2+3",
        "-5.5",
    )


def test_a_bad_file_leaves_the_old_output_alone(project):
    project.start(id="absent").deliver("a.csv", loans(5))
    arguments = project.folder / "incoming/a.csv", "-o", project.folder / "out.csv"
    project.ssa("explain", *arguments)
    before = arguments[2].read_bytes()
    project.deliver("a.csv", loans(5).assign(debt="lots"))
    assert "'lots' is not a number" in project.ssa("explain", *arguments, status=1).stderr
    assert arguments[2].read_bytes() == before
    project.ssa("explain", arguments[0], "-o", arguments[0], status=2)


def test_runs_store_each_batchs_highest_forecasts_however_they_are_split(tmp_path, monkeypatch):
    table = loans(600, 7, ["2026-03-01", "2026-03-02"] * 300).assign(ref=range(600))
    monkeypatch.setattr(files, "CHUNK_CELLS", 500)
    project = Project(tmp_path).start(time="at", id="ref", reasons={"records": 5, "top": 1})
    project.deliver("a.csv", table[:400])
    project.deliver("b.csv", table[400:])
    project.run("--cadence", "monthly")

    def stored(batch):
        return [
            int(ref)
            for (ref,) in project.rows(f"SELECT id FROM reasons WHERE batch = '{batch}' ORDER BY -forecast")
        ]

    assert stored("2026-03-01") == risk(table[::2]).nlargest(5).index.tolist()
    assert stored("2026-03") == risk(table).nlargest(5).index.tolist()
    table.loc[risk(table).idxmax(), "debt"] = table["debt"].min()
    project.deliver("corrected.csv", table)
    project.run()
    assert stored("2026-03") == risk(table).nlargest(5).index.tolist()


def test_the_mix_of_reasons_is_comparable_between_batches_of_any_size(project):
    project.start()
    for name, batch in {
        "small": loans(2000, 1),
        "large": loans(40_000, 2),
        "moved": drifted(2000, 3),
    }.items():
        project.deliver(f"{name}.csv", batch)
    project.run()
    query = "SELECT batch[10:14], sum(share), sum(baseline_share) FROM reason_mix"
    shares = {
        name: share - usual
        for name, share, usual in project.rows(f"{query} WHERE variable = 'debt' GROUP BY 1")
    }
    assert max(abs(shares["small"]), abs(shares["large"])) < 0.06 < shares["moved"]


def test_the_ranking_command(project):
    project.start()
    assert "has: 1." in project.ssa("ranking", status=2).stderr
    (project.folder / "by_age.py").write_text("def score(frame):\n    return frame['age'] / 100\n")
    project.configure(model="by_age:score").ssa("baseline")
    first = project.json("ranking")["ranking"][0]
    assert (first["variable"], first["moved"], first["watched_before"]) == ("age", 2, False)
    assert "up 2" in project.ssa("ranking", 1, 2).stdout
