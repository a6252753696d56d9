"""The `deliveries` table: what each accepted file or table held, and whether it copies an earlier one."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from ssa.store.database import Store

Kind = Literal["batches", "outcomes"]


@dataclass(frozen=True)
class Receipt:
    """A row of `deliveries`."""

    file: str
    read_at: datetime
    digest: str
    content: str | None
    new: int = 0
    repeated: int = 0
    corrected: int = 0
    replaced: int = 0
    ambiguous: int = 0


def load(store: Store, kind: Kind) -> list[Receipt]:
    """In the order in which they were read."""
    sql = """SELECT * EXCLUDE (monitor, kind) FROM deliveries
        WHERE monitor = $monitor AND kind = $kind ORDER BY rowid"""
    return [Receipt(**row) for row in store.select(sql, kind=kind)]


def add(store: Store, kind: Kind, new: Sequence[Receipt]) -> None:
    """Note some deliveries."""
    store.insert("deliveries", [vars(receipt) for receipt in new], kind=kind)


def copies(earlier: Sequence[Receipt], new: Receipt) -> list[Receipt]:
    """The earlier deliveries with the same rows, however they were named and saved."""
    contents = {new.content, *(old.content for old in earlier if old.digest == new.digest)} - {None}
    return [old for old in earlier if old.digest == new.digest or old.content in contents]


def digests_since(earlier: Sequence[Receipt], new: Receipt) -> set[str]:
    """The digests of the deliveries that first came after the first copy of this one."""
    first = earlier.index(copies(earlier, new)[0])
    return {old.digest for old in earlier} - {old.digest for old in earlier[: first + 1]}


def overwritten(earlier: Sequence[Receipt], file: str) -> list[Receipt]:
    """What a name last delivered, and the copies of that."""
    return [copy for last in _last_under(earlier, file) for copy in copies(earlier, last)]


def is_read_again(earlier: Sequence[Receipt], new: Receipt) -> bool:
    """Whether it is just what its name last delivered, as when a setting has changed."""
    return any(last.digest == new.digest for last in _last_under(earlier, new.file))


def original(earlier: Sequence[Receipt], new: Receipt) -> Receipt | None:
    """The delivery that this one merely copies. A copy must not undo the corrections that came between.

    One that is written over a correction does mean to undo it, and so is no mere copy.
    """
    same = copies(earlier, new)
    undoes = any(last.replaced and last not in same for last in _last_under(earlier, new.file))
    return same[0] if same and not undoes else None


def _last_under(earlier: Sequence[Receipt], file: str) -> list[Receipt]:
    return [old for old in earlier if old.file == file][-1:]
