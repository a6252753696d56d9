"""The user's own rules say of each batch what Great Expectations itself says of its rows."""

import great_expectations as gx
import numpy as np
import pytest

from tests.loans import loans


def passes(rule, frame):
    batch = gx.get_context(mode="ephemeral").data_sources.add_pandas("rows").read_dataframe(frame)
    expectation = gx.expectations.expectation_configuration.ExpectationConfiguration(**rule)
    return batch.validate(expectation.to_domain_obj()).success


def failing(project):
    return {batch for (batch,) in project.rows("SELECT batch FROM data_findings WHERE kind = 'rule'")}


@pytest.mark.parametrize(
    ("kind", "options", "expected"),
    [
        ("be_between", {"min_value": 18, "mostly": 0.9}, {40, 11}),
        ("not_be_null", {"mostly": 0.5}, {40, 11, 10}),
    ],
)
def test_mostly_is_a_share_of_the_values_that_are_tested(project, kind, options, expected):
    rule = {"type": f"expect_column_values_to_{kind}", "kwargs": {"column": "age", **options}}
    project.start(expectations=[rule])
    files = {
        n: loans(1000, n).assign(age=np.repeat([1, 30, np.nan], [n, 100 - n, 900])) for n in (40, 11, 10)
    }
    for n, rows in files.items():
        project.deliver(f"{n}.csv", rows)
    project.run()
    assert {n for n, rows in files.items() if not passes(rule, rows)} == expected
    assert failing(project) == {f"incoming/{n}.csv" for n in expected}
    assert not project.sql("FROM checks WHERE expectation LIKE '%skipped%'")


def test_uniqueness_is_that_of_each_batch_whatever_its_files(project):
    rule = {"type": "expect_column_values_to_be_unique", "kwargs": {"column": "noise"}}
    project.start(time="at", expectations=[rule])
    first, second = (loans(200, n, f"2026-03-0{n}").assign(noise=np.arange(200) / 200) for n in (1, 2))
    project.deliver("1.csv", first)
    project.deliver("2.csv", second)
    project.run()
    assert (passes(rule, first), passes(rule, second), failing(project)) == (True, True, set())
    project.deliver("2-late.csv", loans(3, 3, "2026-03-02").assign(noise=[0.5, 0.5001, 0.5002]))
    project.run()
    rows = project.rows("SELECT batch, failed_rows FROM checks WHERE expectation = 'be_unique()'")
    assert (rows, failing(project)) == ([("2026-03-02", 2)], {"2026-03-02"})


def test_mostly_is_a_share_of_the_rows_that_a_condition_chooses(project):
    condition = {"row_condition": 'job == "self"', "condition_parser": "pandas", "mostly": 0.9}
    rule = {
        "type": "expect_column_values_to_be_between",
        "kwargs": {"column": "age", "min_value": 40, **condition},
    }
    project.start(expectations=[rule]).deliver("a.csv", rows := loans(500))
    project.run()
    assert (passes(rule, rows), failing(project)) == (False, {"incoming/a.csv"})
