"""A faulty model's error names it."""

import pytest

from ssa import Baseline, ModelError
from tests.loans import loans, risk


def raises(frame):
    raise KeyError("income")


def gives_nan(frame):
    return risk(frame).mask(frame["late"] > 1)


def gives_too_few(frame):
    return risk(frame)[1:]


def gives_nothing(frame):
    return None


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (raises, "Model raises failed with KeyError: 'income'"),
        (gives_nan, r"Model gives_nan returned NaN or infinity for \d+ of 200"),
        (gives_too_few, r"Model gives_too_few returned an array of shape \(199,\) for 200"),
        (gives_nothing, r"Model gives_nothing returned an array of shape \(\)"),
        ([risk, raises], "Model raises failed"),
        ("tests.loans:absent", "Model tests.loans:absent cannot be loaded"),
        ("absent.joblib", "Model absent.joblib: there is no such file"),
        (__file__, "test_model.py cannot be loaded"),
    ],
)
def test_a_faulty_model_is_named(model, message):
    with pytest.raises(ModelError, match=message):
        Baseline.fit(loans(200), model=model, target="bad")


@pytest.mark.parametrize("model", [lambda f: f["age"], lambda f: f[["age"]], lambda f: f.age])
def test_a_function_is_told_how_training_spells_its_column(model):
    with pytest.raises(ModelError, match="calls that column 'AGE'; rename it to 'age'"):
        Baseline.fit(loans(200).rename(columns={"age": "AGE"}), model=model)


def quotes_a_record(frame):
    raise ValueError("SECRET")


def gives_objects(frame):
    return [{"SECRET": 1}] * len(frame)


@pytest.mark.parametrize(
    ("model", "public"),
    [
        (quotes_a_record, "Model quotes_a_record failed with ValueError."),
        ([risk, quotes_a_record], "Model quotes_a_record failed with ValueError."),
        (gives_objects, "Model gives_objects returned what is not a forecast."),
    ],
)
def test_the_public_message_quotes_nothing_from_the_model(model, public):
    with pytest.raises(ModelError, match="SECRET") as caught:
        Baseline.fit(loans(200), model=model, target="bad")
    assert caught.value.public == public
