"""Stored values as a reader wants them."""

import math
import re
from collections.abc import Iterable, Mapping
from typing import Any, TypeGuard

from ssa.core.text import number, percent

BLANK = "\N{EN DASH}"
STATUSES = {
    "critical": ("✕", "Critical"),
    "rejected": ("⊘", "Rejected"),
    "warning": ("!", "Warning"),
    "insufficient": ("?", "Too few rows"),
    "partial": ("…", "Partly in"),
    "pending": ("…", "Pending"),
    "ok": ("✓", "OK"),
}
"""Each has a sign and a name, so that colour is never all that tells them apart. The gravest is first."""
METRICS = {
    "roc_auc": "AUC",
    "mae": "Mean error",
    "rmse": "RMSE",
    "bias": "Bias",
    "accuracy": "Accuracy",
    "trivial_accuracy": "Trivial accuracy",
    "precision": "Precision",
    "recall": "Recall",
    "f1": "F1",
    "log_loss": "Log loss",
    "event_rate": "Event rate",
    "roi": "ROI",
    "net_value": "Net value",
}
_STEP = re.compile(r"(?<=[.?] )(?=(?:Mend|Check|If this lasts,|Retrain|Review|Keep an eye|Run) )")


def figure(value: float | None) -> str:
    return number(value, 3) if _known(value) else BLANK


def share(value: float | None) -> str:
    return "-" * (value < 0) + percent(abs(value)) if _known(value) else BLANK


def measure(value: float | None, metric: str) -> str:
    return share(value) if metric == "roi" else figure(value)


def harm(row: Mapping[str, Any]) -> str:
    if not _known(row["harm"]):
        return "Unknown" if row["status"] in {"warning", "critical"} else BLANK
    if row["harm"] < 0.0005:
        return "Slight"
    if row["harm_metric"] == "roc_auc":
        return f"-{row['harm']:.3f} AUC"
    return f"+{row['harm']:.1%} {METRICS.get(row['harm_metric'], 'forecast change').lower()}"


def told(message: str) -> list[str]:
    """A message cut in two: what happened, and the next step if it names one."""
    return [*_STEP.split(message, maxsplit=1), ""][:2]


def rounded(value: float | None) -> float | None:
    """Short, and fit for JSON."""
    return float(f"{value:.4g}") if _known(value) else None


def columns(rows: Iterable[Mapping[str, Any]], *names: str) -> list[list[Any]]:
    """Some columns of each row, for a chart."""
    return [[rounded(row[n]) if isinstance(row[n], float) else row[n] for n in names] for row in rows]


def _known(value: float | None) -> TypeGuard[float]:
    return value is not None and math.isfinite(value)
