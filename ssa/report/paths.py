"""Where each page lies in the dashboard's folder."""

import hashlib
import re

from ssa.store.database import Row

MONITORS = "monitors"
_PLAIN = re.compile(r"(?!(?:con|prn|aux|nul|com\d|lpt\d)\Z)[a-z0-9-]{1,40}")  # Windows reserves those


def monitor(name: str) -> str:
    """A monitor's folder."""
    return f"{MONITORS}/{_slug(name)}"


def batch(row: Row, kind: str = "batch") -> str:
    """A batch's page, within its monitor's folder."""
    return f"{kind}-{row['baseline']}-{_slug(row['batch'])}.html"


def _slug(name: str) -> str:
    """Safe in a link and on any disk, and different for names that differ only in case."""
    if _PLAIN.fullmatch(name):
        return name
    legible = re.sub(r"[^a-z0-9]+", "-", name.lower())[-40:].strip("-")
    return f"{legible}_{hashlib.sha256(name.encode()).hexdigest()[:12]}"
