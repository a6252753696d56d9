"""The statuses, in order of gravity."""

from collections.abc import Iterable
from typing import Literal, TypeAlias, get_args

Status: TypeAlias = Literal["ok", "insufficient", "warning", "critical"]


def worst(statuses: Iterable[Status]) -> Status:
    """The gravest status, or "ok" if there is none."""
    return max(statuses, key=get_args(Status).index, default="ok")
