"""Stored values as a reader wants them."""

import math
from collections.abc import Iterable, Mapping
from typing import Any, TypeGuard

from ssa.formatting import number, percent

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


def figure(value: float | None) -> str:
    """A number, or a dash if it is unknown."""
    return number(value, 3) if _known(value) else BLANK


def share(value: float | None) -> str:
    """A signed percentage, or a dash if it is unknown."""
    return "-" * (value < 0) + percent(abs(value)) if _known(value) else BLANK


def measure(value: float | None, metric: str) -> str:
    """A metric's value in its usual form."""
    return share(value) if metric == "roi" else figure(value)


def harm(row: Mapping[str, Any]) -> str:
    """The harm in a row of the `drift` table."""
    if not _known(row["harm"]):
        return "Unknown" if row["status"] in {"warning", "critical"} else BLANK
    if row["harm"] < 0.0005:
        return "Slight"
    if row["harm_metric"] == "roc_auc":
        return f"-{row['harm']:.3f} AUC"
    rise = f"+{row['harm']:.1%}" if row["harm"] < 10 else f"\N{MULTIPLICATION SIGN}{1 + row['harm']:,.0f}"
    return f"{rise} {METRICS.get(row['harm_metric'], 'forecast change').lower()}"


def usual(row: Mapping[str, Any]) -> bool:
    """Whether a variable is OK because training's own days moved as far."""
    return row["status"] == "ok" and _known(row["unusual"]) and row["unusual"] <= 1


def unsure(batch: Mapping[str, Any]) -> bool:
    """Whether its outcomes look worse, by no more than chance allows."""
    return bool(batch["outcomes_rule"] == "worse_not_sure")


def rounded(value: float | None) -> float | None:
    """Short, and fit for JSON."""
    return float(f"{value:.4g}") if _known(value) else None


def columns(rows: Iterable[Mapping[str, Any]], *names: str) -> list[list[Any]]:
    """Some columns of each row, for a chart."""
    return [[rounded(row[n]) if isinstance(row[n], float) else row[n] for n in names] for row in rows]


def _known(value: float | None) -> TypeGuard[float]:
    return value is not None and math.isfinite(value)
