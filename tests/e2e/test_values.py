"""Values arrive as they are: amounts are numbers, and a model gets what production would give it."""

import json

import joblib
import numpy as np
import pandas as pd
import pytest
from lightgbm import LGBMClassifier
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from ssa import Baseline, Monitor
from tests.loans import drifted, loans, risk
from tests.project import ssa

QUICK = {"target": "bad", "sensitivity": {"rows": 50}}


def book(rows, seed, make=loans):
    table = make(rows, seed)[["debt", "late", "job", "bad"]]
    return table.assign(balance=np.random.default_rng(seed).integers(-2000, 9000, rows))


def written(table):
    money = [f"${n:,}" if n >= 0 else f"(${-n:,})" for n in table["balance"]]
    return table.assign(debt=table["debt"].map("{:.3f}%".format), balance=money)


def on_numbers(frame):
    return risk(frame.assign(age=frame["balance"] / 100))


def on_one_text(frame):
    return on_numbers(frame.assign(debt=frame["debt"].str.rstrip("%").astype(float)))


def on_text(frame):
    digits = frame["balance"].str.replace("(", "-").str.replace(r"[$,)]", "", regex=True)
    return on_one_text(frame.assign(balance=digits.astype(int)))


def forecasts(baseline, table):
    metadata = baseline.snapshot.metadata
    (scored,) = baseline.read(table, metadata.batch_columns, metadata.reading)
    return scored.forecasts[:, 0]


@pytest.mark.parametrize("model", [on_numbers, on_one_text, on_text])
def test_amounts_are_tested_as_numbers_whichever_form_the_model_takes(model, tmp_path):
    written(book(2000, 1)).to_csv(tmp_path / "train.csv", index=False)
    Baseline.fit(tmp_path / "train.csv", model=model, **QUICK).save(tmp_path / "saved")
    baseline = Baseline.load(tmp_path / "saved", model=model)
    plain = Baseline.fit(book(2000, 1), model=on_numbers, **QUICK)
    for batch, status in (book(1000, 2), "ok"), (book(1000, 3, drifted), "critical"):
        written(batch).to_csv(tmp_path / "batch.csv", index=False)
        np.testing.assert_allclose(forecasts(baseline, tmp_path / "batch.csv"), on_numbers(batch))
        judged = baseline.compare(tmp_path / "batch.csv")
        got, expected = (
            result.drift.set_index("variable").sort_index()[["psi", "ks"]]
            for result in (judged, plain.compare(batch))
        )
        pd.testing.assert_frame_equal(got, expected)
        assert judged.status == status


def test_a_model_that_parses_amounts_gets_the_files_text():
    given, batch = [], written(book(300, 2))
    baseline = Baseline.fit(written(book(500, 1)), model=lambda f: given.append(f) or on_text(f), **QUICK)
    forecasts(baseline, batch)
    pd.testing.assert_frame_equal(given[-1], batch.drop(columns="bad"))


def test_a_booster_that_was_fitted_on_numbers_gets_numbers_and_the_scale_is_told(caplog):
    inputs, table = ["debt", "late", "balance"], book(1000, 1)
    model = LGBMClassifier(n_estimators=10, verbose=-1).fit(table[inputs], table["bad"])
    baseline = Baseline.fit(written(table), model=model, **QUICK)
    np.testing.assert_allclose(forecasts(baseline, written(table)), model.predict_proba(table[inputs])[:, 1])
    assert "gets column 'debt' as numbers: 12.5 for 12.5%" in caplog.text


def test_amounts_that_a_model_takes_as_labels_stay_labels():
    table = book(1000, 1).assign(rate=lambda t: (t["debt"] // 8).map("{:6.2f}%".format))
    encoder = make_column_transformer(
        (OneHotEncoder(handle_unknown="ignore"), ["rate"]), (StandardScaler(), ["balance"])
    )
    model = make_pipeline(encoder, LogisticRegression(max_iter=500)).fit(
        table[["rate", "balance"]], table["bad"]
    )
    baseline = Baseline.fit(written(table), model=model, **QUICK)
    assert [column.kind for column in baseline.snapshot.metadata.columns] == ["text", "number"]
    np.testing.assert_allclose(forecasts(baseline, written(table)), model.predict_proba(table)[:, 1])


def test_a_baseline_in_the_released_format_goes_on_reading_amounts_as_labels(tmp_path):
    labels = {"debt": "text", "balance": "text"}
    fresh = Baseline.fit(written(book(500, 1)), model=on_text, types=labels, **QUICK)
    fresh.save(tmp_path)
    manifest = json.loads((tmp_path / "baseline.json").read_text()) | {"format": 1}
    for column in manifest["facts"]["columns"]:
        del column["unit"], column["spelling"], column["levels"]
    (tmp_path / "baseline.json").write_text(json.dumps(manifest))
    batch = written(book(300, 2))
    verdict = Baseline.load(tmp_path, model=on_text).compare(batch)
    pd.testing.assert_frame_equal(verdict.drift, fresh.compare(batch).drift)
    assert "debt: 9" in " ".join(verdict.findings["message"])  # nine in ten of its values are new levels


def test_a_batch_in_percent_is_read_on_the_scale_of_trainings_fractions():
    table = loans(500, 1)
    baseline = Baseline.fit(table, model=lambda frame: frame["noise"], **QUICK)
    percent = table.assign(noise=table["noise"].map("{:.2%}".format))
    np.testing.assert_allclose(forecasts(baseline, percent), table["noise"])


def test_init_leaves_amounts_to_the_model(tmp_path):
    written(book(500, 1)).to_csv(train := tmp_path / "train.csv", index=False)
    ssa("init", train, "--model", f"{__name__}:on_text", "--target", "bad", "-o", tmp_path / "m.yaml")
    assert Monitor(tmp_path / "m.yaml").config.types == {"late": "number", "job": "text"}


def terms(rows, seed, long, usual=" 36 months"):
    rng = np.random.default_rng(seed)
    term = np.where(rng.random(rows) < long, " 60 months", usual)
    table = loans(rows, seed)[["debt"]].assign(term=term, at="2026-03-01")
    return table.assign(bad=(rng.random(rows) < np.where(term == usual, 0.1, 0.6)).astype(int))


def fitted(table):
    encoder = make_column_transformer(
        (OneHotEncoder(handle_unknown="ignore"), ["term"]), remainder="passthrough"
    )
    return make_pipeline(encoder, LogisticRegression(max_iter=500)).fit(table[["debt", "term"]], table["bad"])


@pytest.mark.parametrize("usual", [" 36 months", "36 months"])
@pytest.mark.parametrize("dtype", ["str", "category"])
def test_a_challenger_gets_the_levels_that_the_champion_never_saw(usual, dtype, tmp_path):
    training, batch = terms(1000, 1, 0, usual).astype({"term": dtype}), terms(1500, 2, 0.4, usual)
    batch.to_csv(tmp_path / "batch.csv", index=False)
    keys = {"name": "terms", "time": "at", "store": str(tmp_path / "store"), **QUICK}
    monitor = Monitor(model=fitted(training), training=training, batches=str(tmp_path / "batch.csv"), **keys)
    monitor.baseline()
    monitor.run()
    monitor.evaluate()
    joblib.dump(rival := fitted(terms(2000, 3, 0.4, usual)), tmp_path / "rival.joblib")
    report = monitor.challenge(tmp_path / "rival.joblib")
    auc = report.metrics.set_index("metric")["challenger"]["roc_auc"]
    assert (report.winner, auc) == (
        "challenger",
        pytest.approx(roc_auc_score(batch["bad"], rival.predict_proba(batch)[:, 1])),
    )
    assert monitor.labelled()["term"].tolist() == batch["term"].tolist()


def test_where_training_is_padded_the_model_gets_a_new_level_as_the_file_spells_it():
    baseline = Baseline.fit(
        terms(300, 1, 0), model=lambda f: f["term"].str[1:3].astype(int) / 100, time="at", **QUICK
    )
    batch = terms(3, 1, 0).assign(term=[" 36 months", "36 months ", " 60 months"])
    assert forecasts(baseline, batch).tolist() == [0.36, 0.36, 0.6]


def test_a_change_of_letter_case_is_named_and_reaches_the_model():
    baseline = Baseline.fit(loans(1000, 1), model=risk, **QUICK)
    batch = loans(500, 2).replace({"job": {"office": "OFFICE", "self": "Self"}})
    np.testing.assert_allclose(forecasts(baseline, batch), risk(batch))
    assert "training's levels in other letter case: 'OFFICE' and 'Self'" in baseline.compare(batch).summary
    mixed = baseline.compare(batch.replace({"job": {"sales": "pilot"}}))
    assert "never saw, some only by a change of letter case: 'OFFICE', 'pilot'" in mixed.summary
