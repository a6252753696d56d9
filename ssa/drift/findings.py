"""What can be wrong with a batch's data. A finding holds values; `ssa.wording` puts it into words.

It holds no value of the data that few rows have, since its words are shared.
"""

from dataclasses import KW_ONLY, dataclass
from typing import ClassVar

from ssa.profiling.binning import Segment
from ssa.profiling.disclosure import Extent


@dataclass(frozen=True)
class Finding:
    """`rows` and `share` are those of the batch that it affects."""

    kind: ClassVar[str]
    variable: str | None
    rows: int
    share: float
    _: KW_ONLY
    feed_fault: bool = False
    """It looks like a fault in the feed, unless the other inputs turn out to have moved in step."""
    blatant: bool = False
    """No change of population would give it, whatever the other inputs did."""


class Empty(Finding):
    """Every row is blank."""

    kind = "empty"


class Constant(Finding):
    """Every row has the same value."""

    kind = "constant"


class BadJoin(Finding):
    """The column's distribution held, but some values no longer fit the rest of their row."""

    kind = "relationship"


class Unscored(Finding):
    """Rows have no forecast."""

    kind = "unscored"


@dataclass(frozen=True)
class Mismatch(Finding):
    """Logged forecasts no longer follow their rows' inputs, or are `inverted` and run against them."""

    kind = "mismatch"
    inverted: bool


@dataclass(frozen=True)
class Blanks(Finding):
    """More rows are blank than in the baseline."""

    kind = "blanks"
    before: float


@dataclass(frozen=True)
class VanishedBlanks(Finding):
    """Inputs that had blanks have none. `before` gives each one's name and share of blanks."""

    kind = "vanished_blanks"
    before: tuple[tuple[str, float], ...]


@dataclass(frozen=True)
class Spike(Finding):
    """One value has taken over a continuous column, as a default does."""

    kind = "spike"
    before: float
    value: float | None


@dataclass(frozen=True)
class OutOfRange(Finding):
    """Values lie outside training's `bounds`, which are None if it had no values at all."""

    kind = "range"
    bounds: Extent | None
    farthest: float | None = None
    """The farthest out of those that many rows hold, such as a default."""
    wild: bool = False
    """Some are further out than any trend or tail would take them."""


@dataclass(frozen=True)
class NewLevels(Finding):
    """Levels that training never saw. Of `distinct` ones or more, `levels` has the common, in order."""

    kind = "new_levels"
    levels: tuple[str, ...]
    distinct: int
    recased: int = 0
    """How many of the distinct ones are training's own in other letter case."""


@dataclass(frozen=True)
class FailedRule(Finding):
    """Too many rows fail one of the user's own expectations."""

    kind = "rule"
    check: str


@dataclass(frozen=True)
class WithinSegment(Finding):
    """Among the rows in the `given` segment of another variable, the share of `segment` moved."""

    kind = "within_segment"
    given: Segment
    segment: Segment
    before: float
    after: float


@dataclass(frozen=True)
class ThinPockets(Finding):
    """More rows are in pairs of segments that training barely covered. `pockets` gained most."""

    kind = "thin_pockets"
    before: float
    pockets: tuple[tuple[float, Segment, Segment], ...]
