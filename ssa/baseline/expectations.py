"""The data checks that training implies, as a Great Expectations suite in its JSON form."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

from ssa.profiling.bins import Variable

MAX_LISTED_LEVELS = 1000


def derive(columns: Sequence[str], inputs: Sequence[Variable]) -> dict[str, Any]:
    """Every column exists. An input keeps to training's range or levels, and has blanks only if it had."""
    checks = [_check("expect_column_to_exist", column) for column in columns]
    checks += [check for variable in inputs for check in _value_checks(variable)]
    return {"name": "training", "expectations": checks}


def _value_checks(variable: Variable) -> Iterator[dict[str, Any]]:
    grid = variable.grid
    if not grid.counts[-1]:
        yield _check("expect_column_values_to_not_be_null", variable.name)
    if grid.numeric:
        ends = dict(zip(["min_value", "max_value"], [*grid.values[:1], *grid.values[-1:]], strict=False))
        if bounds := {key: float(end) for key, end in ends.items() if math.isfinite(end)}:
            yield _check("expect_column_values_to_be_between", variable.name, **bounds)
    elif 0 < len(grid.knots) <= MAX_LISTED_LEVELS:
        yield _check("expect_column_values_to_be_in_set", variable.name, value_set=grid.knots.tolist())


def _check(kind: str, column: str, **options: Any) -> dict[str, Any]:
    return {"type": kind, "kwargs": {"column": column, **options}}
