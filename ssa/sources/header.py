"""Find the baseline's columns among a table's names."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Sequence

from ssa.errors import DataError, suggestion
from ssa.formatting import listing
from ssa.sources import limits

UNNAMED = "Unnamed: "


class IfPresent(str):
    """The name of a wanted column that a table may lack."""


def plain(name: str) -> str:
    """A column name without the letter case, spacing and punctuation that vary from file to file."""
    return re.sub(r"[\s_.\ufeff-]+", "", unicodedata.normalize("NFC", name)).casefold()


def match(present: Sequence[str], wanted: Sequence[str] | None, *, optional: bool = False) -> dict[str, int]:
    """Where each wanted column is. An exact name wins over one that is merely spelled alike."""
    present = [name if name.strip() else f"{UNNAMED}{i}" for i, name in enumerate(present)]
    if wanted is None:
        limits.require_few_columns(len(present))
        if not present:
            raise DataError("it has no columns")
    names = set(wanted or present)
    exact: dict[str, list[int]] = defaultdict(list)
    alike: dict[str, list[int]] = defaultdict(list)
    for i, name in enumerate(present):
        (exact[name] if name in names else alike[plain(name)]).append(i)
    candidates = {name: exact[name] or alike[plain(name)] for name in wanted or present}
    for name, positions in candidates.items():
        if len(positions) > 1:
            raise DataError(f"it has {len(positions)} columns named {name!r}; keep one", name)
    absent = (name for name, positions in candidates.items() if not positions)
    missing = [name for name in absent if not isinstance(name, IfPresent)]
    if missing and not optional:
        taken = set(map(plain, names))
        spare = [present[i] for name, positions in alike.items() for i in positions if name not in taken]
        if len(missing) == 1:
            raise DataError(f"column {missing[0]!r} is missing.{suggestion(missing[0], spare)}", missing[0])
        # In a file with no header, the spare names are the first record's values.
        public = f"columns {listing([repr(name) for name in missing])} are missing."
        has = f" It has {listing([repr(name[:40]) for name in spare], 3)}." if spare else ""
        raise DataError(public + has, public=public)
    return {name: positions[0] for name, positions in candidates.items() if positions}


def respelled(present: Sequence[str], named: Collection[str | None]) -> list[str]:
    """A header without its padding, and with the config's spelling of the columns that it names."""
    names = [name if name.strip() in present else name.strip() for name in present]
    spellings = {plain(name): name for name in named if name and name not in names}
    return [spellings.pop(plain(name), name) if name not in named else name for name in names]
