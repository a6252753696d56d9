"""Numbers and lists as people write them."""

import math
from collections.abc import Sequence


def number(value: float, digits: int = 4) -> str:
    """To so many significant digits, but with every digit before the point."""
    if not math.isfinite(value) or abs(value) >= 1e15:
        return f"{value:g}"
    comma = "," if abs(value) >= 10_000 else ""  # none in a year
    return f"{value:{comma}.0f}" if abs(value) >= 10 ** (digits - 1) else f"{value:{comma}.{digits}g}"


def percent(share: float) -> str:
    """A whole percentage, unless rounding would make it 0% or 100%."""
    if 0 < share < 0.001:
        return "under 0.1%"
    return f"{share:.1%}" if 0 < share < 0.0095 or 0.995 <= share < 1 else f"{share:.0%}"


def counted(count: int, noun: str) -> str:
    """As in "1 batch" and "2,000 batches"."""
    plural = "es" if noun.endswith(("ch", "s")) else "s"
    return f"{count:,} {noun}{'' if count == 1 else plural}"


def listing(items: Sequence[str], most: int = 5) -> str:
    """As in "a, b and c", or "a, b and 3 more"."""
    shown = [*items[:most], f"{len(items) - most} more"] if len(items) > most else list(items)
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))


def moved(before: float, after: float) -> str:
    """As in "rose from 2% to 9%"."""
    if percent(before) == percent(after):
        return f"stayed at {percent(after)}"
    return f"{'rose' if after > before else 'fell'} from {percent(before)} to {percent(after)}"
