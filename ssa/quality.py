"""Validate rows with Great Expectations, and count the failures of each partition of a batch."""

import re
import threading
from collections import Counter, defaultdict
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ssa import telemetry
from ssa.arrays import Ints, values_of
from ssa.config.monitor import Expectation
from ssa.errors import ConfigError, suggestion
from ssa.profiling.bins import Variable
from ssa.profiling.rows import concatenate, slim

BUFFER_CELLS = 4_000_000
_ROWS_ONLY = {
    "result_format": "COMPLETE",
    "partial_unexpected_count": 0,
    "exclude_unexpected_values": True,
    "return_unexpected_index_query": False,
}
_LOCK = threading.Lock()  # the library keeps one global context, and mixes up results between threads

_ABOUT_BLANKS = {"expect_column_values_to_be_null", "expect_column_values_to_not_be_null"}
_ACROSS_ROWS = re.compile(r"unique|increasing|decreasing|z_scores")
_SKIPPED = "(skipped) "

Key = tuple[str, str]
"""A check's column and name."""


@dataclass(frozen=True)
class Check:
    """One expectation: its type in Great Expectations, and its arguments."""

    type: str
    kwargs: Mapping[str, Any]
    allowed: float | None = None
    """For a user's own rule: the share of rows that may fail it."""

    @property
    def key(self) -> Key:
        """Its column and name. The name of a user's rule includes its arguments."""
        name = self.type.removeprefix("expect_column_values_to_").removeprefix("expect_column_")
        if self.allowed is not None:
            options = (f"{key}={value!r}" for key, value in self.kwargs.items() if key != "column")
            name += f"({', '.join(options)})"
        return self.kwargs["column"], name

    @property
    def conditional(self) -> bool:
        """Whether other columns choose the rows that it tests."""
        return bool(self.kwargs.get("row_condition"))

    @property
    def needs_whole_batch(self) -> bool:
        """Whether its counts cannot be added up from a batch's parts, as those of `be_unique` cannot."""
        return self.conditional or bool(_ACROSS_ROWS.search(self.type))

    @property
    def skipped(self) -> Key:
        """Counted beside the failures: the rows that it does not test, which `mostly` leaves out."""
        return self.key[0], _SKIPPED + self.key[1]


def own_rules(expectations: Sequence[Expectation]) -> list[Check]:
    """The config's `expectations`. `mostly` is taken out, since it applies to a whole batch."""
    rules = []
    for expectation in expectations:
        kwargs = {key: value for key, value in expectation.kwargs.items() if key != "mostly"}
        mostly = expectation.kwargs.get("mostly", 1)
        if "column" not in kwargs or not (isinstance(mostly, int | float) and 0 <= mostly <= 1):
            raise ConfigError(f"expectations: {expectation.type} needs a `column`, and `mostly` from 0 to 1.")
        rules.append(Check(expectation.type, kwargs, round(1 - mostly, 12)))
    return rules


def allowances(rules: Sequence[Check], counts: Mapping[Key, int], rows: int) -> dict[Key, float]:
    """The share of all a batch's rows that may fail each rule."""
    tested = {rule.key: (rule.allowed or 0) * (rows - counts.get(rule.skipped, 0)) for rule in rules}
    return {key: int(round(allowed, 6)) / (rows or 1) for key, allowed in tested.items()}


def only_failures(counts: Mapping[Key, int]) -> dict[Key, int]:
    """A batch's counts, less those of skipped rows."""
    return {key: count for key, count in counts.items() if not key[1].startswith(_SKIPPED)}


class Validator:
    """Checks chunks against a baseline's suite and the user's own rules."""

    def __init__(
        self, suite: Mapping[str, Any], inputs: Sequence[Variable], expectations: Sequence[Expectation]
    ) -> None:
        derived = [Check(item["type"], item["kwargs"]) for item in suite["expectations"]]
        columns = [check.key[0] for check in derived if check.type == "expect_column_to_exist"]
        self._derived = [check for check in derived if check.type != "expect_column_to_exist"]
        rules = own_rules(expectations)
        self._rules = [rule for rule in rules if not rule.needs_whole_batch]
        for name in (rule.key[0] for rule in rules if rule.key[0] not in columns):
            hint = suggestion(str(name), columns)
            raise ConfigError(f"expectations: the model has no column {name!r}.{hint}")
        checked = {check.key[0] for check in self._derived}
        self._grids = {variable.name: variable.grid for variable in inputs if variable.name in checked}
        self._suspects: set[str] = set()
        self._buffer: list[tuple[pd.DataFrame, Ints]] = []
        """Rows to validate, each with the position of its partition."""
        self._partitions: list[Hashable] = []
        self._cells = 0
        self._failed: dict[Hashable, Counter[Key]] = defaultdict(Counter)

    def add(self, frame: pd.DataFrame, partitions: Sequence[Hashable], partition_of_row: Ints) -> None:
        """Buffer a chunk's rows, since a validation has a large fixed cost."""
        # What is like training cannot fail a check that training implies, so only the user's rules need it.
        wanted = np.full(len(frame), bool(self._rules))
        for name, grid in self._grids.items():
            if (unlike := grid.unlike(values_of(frame[name]))).any():
                self._suspects.add(name)
                wanted |= unlike
        if wanted.any():
            kept = slim(frame[wanted].reset_index(drop=True))
            self._buffer.append((kept, partition_of_row[wanted] + len(self._partitions)))
            self._partitions += partitions
            # Labels weigh by their bytes, so that long or ever new ones do not pile up.
            labels = (dtype.categories for dtype in kept.dtypes if isinstance(dtype, pd.CategoricalDtype))
            self._cells += kept.size + sum(levels.nbytes for levels in labels) // 2
        if self._cells >= BUFFER_CELLS:
            self._flush()

    def failures(self) -> Mapping[Hashable, Counter[Key]]:
        """For each partition, the number of its rows that failed each check, or that a rule skipped."""
        self._flush()
        return self._failed

    def _flush(self) -> None:
        if not self._buffer:
            return
        frames, positions = zip(*self._buffer, strict=True)
        checks = [check for check in self._derived if check.key[0] in self._suspects] + self._rules
        partition_of_row = np.concatenate(positions)
        frame = concatenate(frames)
        skipping = (rule for rule in self._rules if rule.type not in _ABOUT_BLANKS)
        blanks = {rule.skipped: np.flatnonzero(frame[rule.key[0]].isna()).tolist() for rule in skipping}
        for key, rows in (failing_rows(frame, checks) | blanks).items():
            for i, count in zip(*np.unique(partition_of_row[rows], return_counts=True), strict=True):
                self._failed[self._partitions[i]][key] += int(count)
        self._buffer, self._partitions, self._suspects, self._cells = [], [], set(), 0


def failing_rows(frame: pd.DataFrame, checks: Sequence[Check]) -> dict[Key, list[int]]:
    """The positions of the rows that fail each check."""
    return {check.key: _rows(result, check) for check, result in _validate(frame, checks)}


def whole_counts(frame: pd.DataFrame, rules: Sequence[Check]) -> Counter[Key]:
    """The rows of a whole batch that fail each rule, and those that it skips."""
    counts = Counter[Key]()
    for rule, result in _validate(frame, rules):
        counts[rule.key] = len(_rows(result, rule))
        tested = result.result["element_count"] - (result.result.get("missing_count") or 0)
        counts[rule.skipped] = len(frame) - tested
    return counts


def _validate(frame: pd.DataFrame, checks: Sequence[Check]) -> list[tuple[Check, Any]]:
    """Each check with its result, from one validation in a context of its own."""
    telemetry.switch_off()
    import great_expectations as gx
    from great_expectations.data_context.types import base
    from great_expectations.expectations.expectation_configuration import ExpectationConfiguration

    # The library drops a repeated expectation, so a rule that restates a derived check shares its result.
    distinct: dict[str, list[Check]] = defaultdict(list)
    for check in checks:
        distinct[repr((check.type, sorted(check.kwargs.items())))].append(check)
    with _LOCK:
        settings = base.DataContextConfig(
            store_backend_defaults=base.InMemoryStoreBackendDefaults(),
            progress_bars=base.ProgressBarsConfig(globally=False),
        )
        context = gx.get_context(mode="ephemeral", project_config=settings)
        suite = gx.ExpectationSuite(name="checks")
        for name, (check, *_) in distinct.items():
            # Built one by one, since a suite given a faulty expectation only logs it and goes on.
            try:
                given = ExpectationConfiguration(check.type, dict(check.kwargs), meta={"check": name})
                suite.expectations.append(given.to_domain_obj())
            except (gx.exceptions.GreatExpectationsError, ValueError) as error:
                raise ConfigError(f"expectations: {check.type}: {error}") from None
        batch = context.data_sources.add_pandas("batch").read_dataframe(frame)
        results = batch.validate(suite, result_format=_ROWS_ONLY).results
    return [
        (check, result) for result in results for check in distinct[result.expectation_config.meta["check"]]
    ]


def _rows(result: Any, check: Check) -> list[int]:
    if "unexpected_index_list" in result.result:
        rows: list[int] = result.result["unexpected_index_list"]
        return rows
    reports = [result.exception_info, *result.exception_info.values()]
    errors = [report.get("exception_message") for report in reports if hasattr(report, "get")]
    failure = f"expectations: {check.type} cannot check {check.kwargs['column']!r}"
    if cause := next(filter(None, errors), None):
        raise ConfigError(f"{failure}: {cause}", public=f"{failure}.")
    raise ConfigError(f"{failure}: it does not test rows one by one")
