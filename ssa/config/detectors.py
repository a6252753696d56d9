"""The five kinds of detector, as a config writes them. Each comes down to rules; the highest wins."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import timedelta
from itertools import pairwise
from math import inf
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from ssa.config.validation import Names, Settings, Share, as_list
from ssa.errors import suggestion

KINDS = ["fuzzy", "any_of", "burst", "lookup", "compound"]
LONGEST = timedelta(3660)


def duration(text: str) -> timedelta:
    """A span such as `90 seconds` or `1 week`."""
    match = re.fullmatch(r"(\d{1,9}(?:\.\d+)?) *(second|minute|hour|day|week)s?", text.strip())
    if match and 0 < float(match[1]) <= LONGEST / (unit := timedelta(**{f"{match[2]}s": 1})):
        return float(match[1]) * unit
    raise ValueError(f"{text!r} is not a span from a moment to ten years, such as 90 seconds or 1 week")


def _span(text: str) -> str:
    duration(text)
    return text


def _score(text: str) -> str:
    if re.fullmatch(r"[-+]?\d+\.?\d*", text) and not 0 <= float(text) <= 1:
        raise ValueError(f"a score lies from 0 to 1, and {text} does not")
    return text


def _keyed_by_text(given: Any) -> Any:
    return {str(item): item for item in given} if isinstance(given, list | tuple) else given


def _known_kind(given: Any) -> Any:
    if isinstance(given, dict) and given.get("kind") not in KINDS:
        hint = suggestion(str(given.get("kind")), KINDS)
        raise ValueError(f"set `kind` to one of {', '.join(KINDS)}.{hint}")
    return given


def _plain_name(name: str) -> str:
    if not name.isidentifier():
        raise ValueError("a name takes letters, digits and _ only, so that expressions can use it")
    return name


Name = Annotated[str, AfterValidator(_plain_name)]
Sql = Annotated[str, BeforeValidator(lambda given: str(given) if isinstance(given, bool) else given)]
Score = Annotated[str, AfterValidator(_score)]
Span = Annotated[str, AfterValidator(_span)]
Count = Annotated[int, Field(ge=1)]


@dataclass(frozen=True)
class Rule:
    """An SQL score, for the events that meet a condition and whose window holds enough events."""

    name: str
    score: str
    condition: str | None = None
    within: timedelta | None = None
    count: tuple[float, float] = (0, inf)
    """The window holds at least the first number of events, and fewer than the second."""
    distinct_count: tuple[float, float] = (0, inf)


class Levels(Settings):
    """The scores from which a detector alerts."""

    warning: Share | None = None
    critical: Share | None = None


class Common(Settings):
    """The keys of every kind. Each kind's `as_rules` gives the rules that it comes down to."""

    when: Sql | None = None
    mitigated_by: Names = ()
    input: bool = False
    alert: Annotated[
        Levels, BeforeValidator(lambda given: {"warning": given} if isinstance(given, int | float) else given)
    ] = Field(default_factory=Levels)


class Fuzzy(Common):
    """One SQL expression scores each event."""

    kind: Literal["fuzzy"]
    score: Score

    def as_rules(self) -> Iterator[Rule]:
        """Its one rule."""
        yield Rule(self.when or self.score, self.score)


class AnyOf(Common):
    """One score for an event that meets any of several conditions."""

    kind: Literal["any_of"]
    any: Annotated[dict[str, Sql], BeforeValidator(_keyed_by_text), Field(min_length=1)]
    score: Score

    def as_rules(self) -> Iterator[Rule]:
        """A rule for each condition."""
        return (Rule(name, self.score, condition) for name, condition in self.any.items())


class Windowed(Common):
    """Counts each entity's events in a trailing window."""

    per: Annotated[Names, Field(min_length=1)]
    where: Sql | None = None
    unless: Sql | None = None
    distinct: str | None = None


class Step(Settings):
    """The score for at least so many events within a span."""

    at_least: Count
    within: Span
    score: Score


class Burst(Windowed):
    """A velocity rule: at least so many events within a span."""

    kind: Literal["burst"]
    rules: Annotated[tuple[Step, ...], BeforeValidator(as_list), Field(min_length=1)]

    def as_rules(self) -> Iterator[Rule]:
        """A rule for each count within a window."""
        for step in self.rules:
            name = f"{step.at_least} or more within {step.within}"
            yield Rule(name, step.score, None, duration(step.within), (step.at_least, inf))


class Lookup(Windowed):
    """A table of scores, by a window's count of events and its count of distinct values."""

    kind: Literal["lookup"]
    distinct: str
    within: Span
    table: Annotated[dict[Count, Annotated[dict[Count, Score], Field(min_length=1)]], Field(min_length=1)]

    def as_rules(self) -> Iterator[Rule]:
        """A rule for each cell of the table."""
        for count in pairwise([*sorted(self.table), inf]):
            cells = self.table[int(count[0])]
            for distinct in pairwise([*sorted(cells), inf]):
                name = f"{count[0]} or more over {distinct[0]} or more {self.distinct} within {self.within}"
                yield Rule(name, cells[int(distinct[0])], None, duration(self.within), count, distinct)


class Compound(Windowed, Step):
    """A burst of another detector's hits."""

    kind: Literal["compound"]
    of: str
    distinct_at_least: Count | None = None

    @model_validator(mode="after")
    def _require_distinct(self) -> Self:
        if self.distinct_at_least and not self.distinct:
            raise ValueError("`distinct_at_least` needs `distinct`, the column whose values it counts")
        return self

    def as_rules(self) -> Iterator[Rule]:
        """Its one rule, on another detector's hits."""
        least = self.distinct_at_least or 0
        over = f" over {least} or more {self.distinct}" if least else ""
        name = f"{self.at_least} or more of {self.of}{over} within {self.within}"
        yield Rule(name, self.score, None, duration(self.within), (self.at_least, inf), (least, inf))


Detector = Annotated[
    Fuzzy | AnyOf | Burst | Lookup | Compound, Field(discriminator="kind"), BeforeValidator(_known_kind)
]
