"""How far the outcomes are known. The calendar cannot say: an export of outcomes may have ended long ago."""

from collections.abc import Mapping
from datetime import date, timedelta
from typing import NamedTuple

from ssa.config import Config
from ssa.store import evaluations, outcomes
from ssa.store.database import Row, Store


class Reach(NamedTuple):
    """How far the outcomes go."""

    known: date
    """The last day that they are known to cover."""
    reported: date
    """The last day of scoring for which silence can mean that there was no event."""

    def lacks(self, day: date, horizon: int | None) -> date | None:
        """The day on which the horizon of a day's records ends, if the outcomes stop short of it."""
        end = day + timedelta(horizon or 0)
        return end if end > self.known else None


def reach(store: Store, config: Config, tallies: Mapping[tuple[str, date], Row]) -> Reach:
    """Up to `as_of`, or else the latest date that they show: their own, or that of a record that has one."""
    today = store.today(config.timezone)
    labelled = (day for (_, day), tally in tallies.items() if tally["labelled"] and day <= today)
    reported = max(labelled, default=date.min)
    if as_of := config.outcomes.as_of:
        # If no outcome has ever found its record, the join is at fault, and silence means nothing.
        joins = reported > date.min or any(batch.labelled for batch in evaluations.load(store).values())
        return Reach(as_of, as_of if joins else reported)
    if not _may_end_early(config):
        return Reach(date.max, reported)
    latest = outcomes.latest_date(store, today)
    return Reach(max(latest or reported, reported), reported)


def settings(config: Config) -> list[date | None]:
    """What the reach depends on, for a digest. Where it has no limit, that is nothing."""
    return [config.outcomes.as_of] if config.outcomes.as_of or _may_end_early(config) else []


def _may_end_early(config: Config) -> bool:
    """An outcome that is stated, with no date, is taken as final. Silence and dated outcomes are not."""
    return config.outcomes.horizon is not None and bool(config.outcomes.only_events or config.outcomes.time)
