"""The audit of a running monitor."""

import pytest

from tests.loans import loans


@pytest.mark.parametrize(("value", "said"), [(None, "empty"), (0, "constant")])
def test_an_important_input_that_production_never_had(project, value, said):
    assert "Review: debt: without it" in project.start().ssa("baseline").stdout
    query = "SELECT variable, grade, message FROM findings WHERE kind = 'unavailable'"
    for seed in 1, 2:
        project.deliver(f"{seed}.csv", loans(300, seed).assign(late=value))
    project.run()
    [(variable, grade, message)] = project.rows(query)
    assert (variable, grade, f"has been {said} in every batch" in message) == ("late", "leak", True)
    project.deliver("3.csv", loans(300, 3))
    project.run()
    assert project.rows(query) == []
