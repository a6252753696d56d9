"""How long a feed may be silent before its data counts as missing."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import date, timedelta
from itertools import pairwise

from ssa.profiling.batches import DayPartition

GRACE = timedelta(hours=6)
LONGEST_DAYS, RECENT_GAPS = 31, 30


def patience(pieces: Sequence[DayPartition], *, monthly: bool) -> timedelta:
    """The longest recent gap between deliveries that was no one-off, such as a weekend, and some grace."""
    days: dict[str, list[date]] = defaultdict(list)
    for piece in pieces:
        days[piece.file].append(piece.day)
    ends = sorted({max(own) for own in days.values()})
    gaps = sorted((later - earlier).days for earlier, later in pairwise(ends[-RECENT_GAPS - 1 :]))
    spans = [(max(own) - min(own)).days + 1 for own in days.values() if max(own) == ends[-1]]
    unknown = len(ends) == 1 and not pieces[0].dated  # one file, which may hold a day or a month
    usual = max([LONGEST_DAYS if monthly or unknown else 1, *gaps[-2:][:1], *spans])
    return timedelta(min(usual, LONGEST_DAYS)) + GRACE
