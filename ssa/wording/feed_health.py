"""A fault of the feed in words. They give counts, and no date that a single record may hold."""

from ssa.alerting.details import Message
from ssa.drift import feed_health
from ssa.drift.feed_health import Fault
from ssa.formatting import counted, percent

_STEPS = {
    feed_health.ROWS: "Check the feed for lost or added rows; this is no reason to refresh the model.",
    feed_health.DUPLICATES: "Check the feed for a repeated load or a join that multiplies rows.",
    feed_health.STALE: "Mend the feed, which has stopped updating; this is no reason to refresh the model.",
    feed_health.DATES: "Mend the dates, and write the file again under the same name.",
}


def describe(fault: Fault, batch: str) -> str:
    """What is wrong with a batch's rows."""
    rows = counted(fault.rows, "row")
    match fault:
        case feed_health.FewRows(usual=usual):
            return f"Too few rows in {batch}: {usual - fault.rows:,}, where about {usual:,} are usual"
        case feed_health.ManyRows(usual=usual):
            return f"Too many rows in {batch}: {usual + fault.rows:,}, where about {usual:,} are usual"
        case feed_health.Gap(first=first, last=last):
            days = f"{counted((last - first).days + 1, 'day')} from {first} to {last}"
            return f"A gap before {batch}: no rows for {first if first == last else f'the {days}'}"
        case feed_health.Duplicates(share=share, usual=usual):
            copies = f"{percent(share)} of the rows delivered for {batch} are copies of others"
            return f"Duplicates: {copies}, where recent batches had at most {percent(usual)}"
        case feed_health.Stale(original=original):
            return f"Stale rows: {rows} of {batch} have just the values of {original}"
        case feed_health.ImpossibleDates(future=future):
            when = "in the future" if future else "far from the rest of the feed"
            return f"Impossible dates: {batch} has {rows} dated {when}, kept apart from every day and month"
    raise TypeError(fault)


def message(fault: Fault, batch: str) -> Message:
    """The same, with the next step."""
    point = f"{describe(fault, batch)}."
    return Message([point], _STEPS[fault.subject])


def summary(verdict: Message, fault: Message, *, graver: bool) -> Message:
    """A batch's summary, led by a fault. The `graver` of the two gives the next step."""
    step = fault.next_step if graver or not verdict.next_step else verdict.next_step
    return Message([*fault.points, *verdict.points], step)
