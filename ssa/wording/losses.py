"""What to say of a batch whose stored rows are partly lost."""

from ssa.formatting import counted


def without_lost(rows: int) -> str:
    """What to add to its summary."""
    return (
        f" This leaves out {counted(rows, 'row')} that the store has lost: see `ssa check`." if rows else ""
    )
