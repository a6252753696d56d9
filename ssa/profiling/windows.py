"""Calendar windows: the spans of time that rows are grouped into."""

from dataclasses import dataclass
from datetime import date, timedelta
from typing import Literal, TypeAlias, get_args

Grain: TypeAlias = Literal["daily", "monthly"]
GRAINS: tuple[Grain, ...] = get_args(Grain)
LONGEST_DAYS: dict[Grain, int] = {"daily": 1, "monthly": 31}


@dataclass(frozen=True, order=True)
class Window:
    """From `start` up to, and not including, `end`."""

    start: date
    end: date
    grain: Grain

    @classmethod
    def containing(cls, day: date, grain: Grain) -> "Window":
        """The day or calendar month that a day lies in."""
        if grain == "daily":
            return cls(day, day + timedelta(1), grain)
        first = day.replace(day=1)
        return cls(first, (first + timedelta(LONGEST_DAYS[grain])).replace(day=1), grain)

    @property
    def name(self) -> str:
        """Such as 2026-03-14 or 2026-03."""
        return self.start.isoformat() if self.grain == "daily" else f"{self.start:%Y-%m}"

    @property
    def month(self) -> "Window":
        return self.containing(self.start, "monthly")

    @property
    def last_day(self) -> date:
        return self.end - timedelta(1)

    def __contains__(self, day: date) -> bool:
        return self.start <= day < self.end
