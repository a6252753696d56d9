"""Models as users have them. Each is given its training table as a CSV file, which keeps no dtypes."""

import subprocess
import sys

import joblib
import lightgbm
import numpy as np
import pandas as pd
import pytest
import skl2onnx
import xgboost
from sklearn.compose import make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier, RandomForestRegressor
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

from ssa import Baseline, ModelError
from tests.loans import loans, other_risk, risk

TRAINING = loans(1200).rename(columns={"debt": "debt ratio"})
TRAINING["bad"] |= TRAINING["job"] == "self"
TEXT, Y = TRAINING.drop(columns="bad"), TRAINING["bad"]
CODED, NUMBERS = TEXT.astype({"job": "category", "late": "category"}), TEXT.drop(columns="job")
GRADES = np.digitize(TEXT["debt ratio"], [31, 39])
ROWS = TEXT.index[TEXT["job"] != "office"][:60]  # so that a batch's levels are not training's


def pipeline():
    encode = make_column_transformer(
        (OneHotEncoder(handle_unknown="ignore"), ["job"]), remainder="passthrough"
    )
    return make_pipeline(encode, RandomForestClassifier(15, max_depth=5, random_state=0)).fit(TEXT, Y)


def check(tmp_path, model, expected, **options):
    """The explained forecasts are the model's own, and the input that drives it leads."""
    TRAINING.to_csv(tmp_path / "train.csv", index=False)
    TEXT.loc[ROWS].to_csv(tmp_path / "records.csv", index=False)
    Baseline.fit(tmp_path / "train.csv", model=model, ignore=["bad", *options.pop("ignore", [])]).save(
        tmp_path / "b"
    )
    baseline = Baseline.load(tmp_path / "b", model=model)
    forecasts = baseline.explain(tmp_path / "records.csv", **options).groupby("row")["forecast"].first()
    assert len(forecasts) > 15
    np.testing.assert_allclose(forecasts, np.asarray(expected)[ROWS][forecasts.index], atol=1e-5)
    assert "debt ratio" in baseline.importance["variable"][:2].tolist()
    assert baseline.compare(tmp_path / "train.csv").status == "ok"
    return baseline


def test_a_pipeline_with_text_in_a_joblib_file(tmp_path):
    model = pipeline()
    joblib.dump(model, tmp_path / "model.joblib")
    check(tmp_path, tmp_path / "model.joblib", model.predict_proba(TEXT)[:, 1])


def test_an_estimator_fitted_on_an_array(tmp_path):
    model = LogisticRegression(max_iter=2000).fit(NUMBERS.to_numpy(), Y)
    check(tmp_path, model, model.predict_proba(NUMBERS.to_numpy())[:, 1], ignore=["job"])


def test_an_estimator_fitted_on_categories(tmp_path):
    model = HistGradientBoostingClassifier(max_iter=15).fit(CODED, Y)
    check(tmp_path, model, model.predict_proba(CODED)[:, 1])


@pytest.mark.parametrize("form", ["wrapper", "booster", "model.txt"])
@pytest.mark.parametrize("multiclass", [False, True])
def test_lightgbm(tmp_path, form, multiclass):
    wrapper = lightgbm.LGBMClassifier(n_estimators=15, verbose=-1).fit(CODED, GRADES if multiclass else Y)
    wrapper.booster_.save_model(tmp_path / "model.txt")
    model = {"wrapper": wrapper, "booster": wrapper.booster_}.get(form, tmp_path / form)
    baseline = check(
        tmp_path, model, wrapper.predict_proba(CODED)[:, -1], for_class=2 if multiclass else None
    )
    odd = TEXT[:200].assign(job="pilot", late=[None, 1] * 100)
    assert baseline.compare(odd).drift.iloc[-1].missing_share == 0


@pytest.mark.parametrize("form", ["wrapper", "booster", "model.json", "model.ubj"])
@pytest.mark.parametrize("multiclass", [False, True])
def test_xgboost(tmp_path, form, multiclass):
    objective = "multi:softmax" if multiclass else "binary:logistic"
    wrapper = xgboost.XGBClassifier(
        n_estimators=15, max_depth=3, enable_categorical=True, objective=objective
    )
    wrapper.fit(CODED, GRADES if multiclass else Y)
    if "." in form:
        wrapper.save_model(tmp_path / form)
    model = {"wrapper": wrapper, "booster": wrapper.get_booster()}.get(form, tmp_path / form)
    baseline = check(
        tmp_path, model, wrapper.predict_proba(CODED)[:, -1], for_class=2 if multiclass else None
    )
    odd = TEXT[:200].assign(job=["pilot", "self"] * 100, late=[1, None, 0, 0] * 50)
    assert baseline.compare(odd).drift.iloc[-1].missing_share == 0
    assert baseline.compare(odd.assign(job=None)).drift.iloc[-1].missing_share == 0


def test_an_onnx_pipeline_with_an_input_for_each_column(tmp_path):
    model = pipeline()
    columns = TEXT.astype(dict.fromkeys(NUMBERS.columns, "float32")).astype({"job": object})
    (tmp_path / "model.onnx").write_bytes(skl2onnx.to_onnx(model, columns[:1]).SerializeToString())
    check(tmp_path, tmp_path / "model.onnx", model.predict_proba(TEXT)[:, 1])


def test_an_onnx_regressor_with_one_input(tmp_path):
    table = NUMBERS.to_numpy("float32")
    model = RandomForestRegressor(10, max_depth=4, random_state=0).fit(table, Y)
    (tmp_path / "model.onnx").write_bytes(skl2onnx.to_onnx(model, table[:1]).SerializeToString())
    check(tmp_path, tmp_path / "model.onnx", model.predict(table), ignore=["job"])


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("flavour", ["sklearn", "pyfunc"])
def test_an_mlflow_folder(tmp_path, monkeypatch, flavour):
    import mlflow.pyfunc
    import mlflow.sklearn

    monkeypatch.chdir(tmp_path)
    model, folder = pipeline(), tmp_path / "model"
    if flavour == "sklearn":
        mlflow.sklearn.save_model(model, folder, pip_requirements=[], serialization_format="cloudpickle")
    else:
        signature = mlflow.models.infer_signature(TEXT)
        scorer = lambda model_input: model.predict_proba(model_input)[:, 1]  # noqa: E731
        mlflow.pyfunc.save_model(folder, python_model=scorer, signature=signature, pip_requirements=[])
    check(tmp_path, folder, model.predict_proba(TEXT)[:, 1])


def test_a_weighted_ensemble_of_different_kinds(tmp_path):
    forest, boosted = pipeline(), lightgbm.LGBMClassifier(n_estimators=15, verbose=-1).fit(NUMBERS, Y)
    boosted.booster_.save_model(tmp_path / "model.txt")
    expected = 0.75 * forest.predict_proba(TEXT)[:, 1] + 0.25 * boosted.predict_proba(NUMBERS)[:, 1]
    check(tmp_path, [(forest, 3), (tmp_path / "model.txt", 1)], expected)


def test_an_ensemble_in_the_config(project):
    project.start(model=["tests.loans:risk", {"model": "tests.loans:other_risk", "weight": 3}])
    records = loans(200, 1)
    project.deliver("a.csv", records)
    project.run()
    expected = (risk(records) + 3 * other_risk(records)).max() / 4
    assert project.rows("SELECT max(forecast) FROM reasons") == [(pytest.approx(expected),)]


def test_heavy_libraries_load_on_use_and_a_missing_one_names_its_extra(tmp_path, monkeypatch):
    code = (
        "import sys, ssa.baseline; print({'lightgbm', 'xgboost', 'onnxruntime', 'mlflow'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
    (tmp_path / "model.onnx").touch()
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    with pytest.raises(ModelError, match="`onnx` extra"):
        Baseline.fit(pd.DataFrame(), model=tmp_path / "model.onnx")
