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
