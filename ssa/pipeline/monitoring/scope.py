"""Which stored day partitions a delivery may speak of. All that a file's name is taken to say is here."""

import re
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from itertools import accumulate

from ssa.policy import POLICY
from ssa.profiling.windows import LONGEST_DAYS
from ssa.store.ledger import Holding

RECENT_FILES, RECENT_ROWS = 31, 100_000
Days = Mapping[date | None, Holding]
"""A delivery's day partitions, by `Holding.day`."""


@dataclass(frozen=True)
class Scope:
    """The stored partitions that a delivery is compared with."""

    same_time: Sequence[Holding]
    """Those whose records it may repeat or correct."""
    redatable: Sequence[Holding]
    """Of those, the ones whose dates it may be mending."""
    replaced: Sequence[Holding]
    """Of those, the ones that it replaces whole, if it has no ids to name records by."""
    recent: Sequence[Holding] = ()
    older: Sequence[Holding] = ()
    """With no time column, other batches, whose rows it may repeat. Older ones matter if recent ones do."""


def scope_of(days: Days, stored: Sequence[Holding], digests: Collection[str]) -> Scope:
    """`digests` are those of what the delivery's name held last, and of its copies under other names."""
    new = max(days.values(), key=lambda holding: holding.partition.day)
    file, named_for = new.partition.file, date_in(new.partition.file)
    stored = [old for old in stored if old.partition.rows and old.partition.dated == new.partition.dated]
    overwritten = [old for old in stored if old.partition.file == file or old.partition.digest in digests]
    replaced = [old for old in overwritten if old.partition.day == named_for and _could_replace(days, old)]
    if new.day:
        redatable = [
            old
            for old in overwritten
            if (named_for and named_for in days) or _mistyped(old, new.day, named_for)
        ]
        # Under another time zone, a record may have been a day away.
        around = {day.toordinal() + step for day in days if day for step in (-1, 1)}
        moved = [
            old for old in stored if old.partition.day.toordinal() in around and old.settings != new.settings
        ]
        same_day = [old for old in stored if old.day in days]
        return Scope([*dict.fromkeys([*same_day, *moved, *redatable])], redatable, replaced)
    same = {*overwritten, *(old for old in stored if _batch(old.partition.file) == _batch(file))}
    others = [old for old in reversed(stored) if old not in same]
    rows_after = accumulate((old.partition.rows for old in others[: RECENT_FILES - 1]), initial=0)
    recent = sum(rows < RECENT_ROWS for rows in rows_after)
    return Scope([old for old in stored if old in same], [], replaced, others[:recent], others[recent:])


def date_in(file: str) -> date | None:
    """The last date in a path, such as 2026-03-14, 20260314 or 2026-03."""
    pattern = r"(?<!\d)((?:19|20)\d\d)(?:(\d\d)(\d\d)|[-_./](\d\d)(?:[-_./](\d\d))?)(?!\d)"
    for groups in reversed(re.findall(pattern, file)):
        year, month, day = [*map(int, filter(None, groups)), 1][:3]
        with suppress(ValueError):
            return date(year, month, day)
    return None


def _could_replace(days: Days, old: Holding) -> bool:
    """A few late rows under the same name are no new export of the day."""
    return old.day in days and days[old.day].partition.rows >= POLICY.large_share * old.partition.rows


def _mistyped(old: Holding, day: date, named_for: date | None) -> bool:
    """Equal rows on nearby days are the same subjects scored again, as are later ones under a reused name."""
    ahead = (old.partition.day - day).days
    return (abs(ahead) if named_for else ahead) > LONGEST_DAYS["monthly"]


def _batch(file: str) -> date | str:
    """With no time column, what a file's versions share: a date, or a name less its `_v2` and endings."""
    return date_in(file) or re.sub(r"(?i)([-_ ]v\d+)?(\.[a-z]\w*)*$", "", file)
