"""What to say of a batch whose stored rows are partly lost."""

from ssa.alerting.details import Message
from ssa.formatting import counted


def qualified(summary: Message, rows: int) -> Message:
    """The summary of a verdict on the rest."""
    note = without_lost(rows)
    return summary._replace(points=[*summary.points, note.strip()])


def without_lost(rows: int) -> str:
    """What to add to its summary."""
    return (
        f" This leaves out {counted(rows, 'row')} that the store has lost: see `ssa check`." if rows else ""
    )
