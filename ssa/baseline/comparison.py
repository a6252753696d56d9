"""A verdict as tables: what `Baseline.compare` returns, and what the store keeps."""

import math
from dataclasses import asdict, dataclass, field, fields
from functools import cached_property
from typing import Any, Self

import pandas as pd

from ssa.alerting.details import Message
from ssa.decision.rules import Decision
from ssa.decision.status import Status
from ssa.decision.verdict import Verdict
from ssa.performance.estimates import Estimate
from ssa.profiling.disclosure import MIN_GROUP
from ssa.wording import findings, verdicts

Row = dict[str, Any]
_LIMITS = ["psi_warning", "psi_critical", "ks_warning", "ks_critical", "harm_auc", "harm_loss"]
STATISTICS = ["shift", "ks", "ks_p", "ks_p_adjusted", "chi2", "chi2_p", "chi2_p_adjusted", "psi", "unusual"]
_FINDING = ["kind", "variable", "rows", "share", "message", "feed_fault"]


@dataclass(frozen=True, eq=False)
class Comparison:
    """How a batch differs from the baseline."""

    status: Status
    rows: int
    summary: str
    """A few plain sentences: what changed, how much, and what to do."""
    _verdict: Verdict = field(repr=False)
    _message: Message = field(repr=False)

    @classmethod
    def of(cls, verdict: Verdict, threshold: float | None) -> Self:
        """A verdict with its summary. `threshold` is the model's decision threshold."""
        message = verdicts.summary(verdict, threshold)
        return cls(verdict.status, verdict.rows, message.text, verdict, message)

    @cached_property
    def drift(self) -> pd.DataFrame:
        """A row for each input and for the forecast. The watched inputs come first, most changed first."""
        return pd.DataFrame(drift_rows(self._verdict))

    @cached_property
    def bins(self) -> pd.DataFrame:
        """The baseline's and the batch's rows in each segment and forecast bin."""
        return pd.DataFrame(bin_rows(self._verdict))

    @cached_property
    def findings(self) -> pd.DataFrame:
        """Faults in the data: blanks, values out of range, new levels."""
        return pd.DataFrame(finding_rows(self._verdict), columns=_FINDING)

    @cached_property
    def estimates(self) -> pd.DataFrame:
        """The performance to expect before outcomes arrive, with 95% intervals."""
        columns = [*(f.name for f in fields(Estimate)), "reliable", "doubt"]
        return pd.DataFrame(estimate_rows(self._verdict), columns=columns)

    @cached_property
    def slices(self) -> pd.DataFrame:
        """`drift` within each configured group."""
        columns = ["slice", "level", "rows", *self.drift.columns]
        return pd.DataFrame(slice_rows(self._verdict), columns=columns)

    def _repr_html_(self) -> str:
        from ssa.markup.rendering import for_notebook

        drift = sorted(self.drift.to_dict("records"), key=lambda row: row["status"] == "ok")
        estimates = self.estimates.to_dict("records")
        return for_notebook("comparison.html", **vars(self) | {"drift": drift, "estimates": estimates})


def tables(verdict: Verdict) -> dict[str, list[Row]]:
    """A verdict's rows in each of the store's tables. Figures of a few rows would give them away."""
    shown = verdict.rows >= MIN_GROUP
    return {
        "drift": [row if shown else _counted(row) for row in drift_rows(verdict)],
        "slice_drift": [row if row["rows"] >= MIN_GROUP else _counted(row) for row in slice_rows(verdict)],
        "estimates": estimate_rows(verdict) if shown else [],
        "bins": bin_rows(verdict) if shown else [],
        "data_findings": finding_rows(verdict),
        "onsets": onset_rows(verdict),
    }


def _counted(row: Row) -> Row:
    """What alerts keeps its figures, since the alert follows them."""
    return row | dict.fromkeys(STATISTICS) if row["status"] == "insufficient" else row


def onset_rows(verdict: Verdict) -> list[Row]:
    """The rows of the `onsets` table."""
    return [
        {"slice": key and key[0], "level": key and key[1], "variable": name, "abrupt": onset.abrupt}
        | onset._asdict()
        for (key, name), decision in verdict.places.items()
        for onset in decision.issues.onsets
    ]


def estimate_rows(verdict: Verdict) -> list[Row]:
    """The rows of the `estimates` table."""
    doubt = verdicts.doubt(verdict.doubt)
    return [asdict(row) | {"reliable": not doubt, "doubt": doubt} for row in verdict.estimates]


def slice_rows(verdict: Verdict) -> list[Row]:
    """The rows of the `slice_drift` table."""
    return [
        {"slice": column, "level": level, "rows": part.rows, **row}
        for (column, level), part in verdict.slices.items()
        for row in drift_rows(part)
    ]


def drift_rows(verdict: Verdict) -> list[Row]:
    """The rows of the `drift` table."""
    return [_drift_row(decision, place) for place, decision in enumerate(verdict.decisions, 1)]


def _drift_row(decision: Decision, place: int) -> Row:
    test, drift, harm = decision.test, decision.test.drift, decision.impact.harm
    return {
        "variable": drift.name,
        "watched": test.watched,
        "status": decision.status,
        "change_rank": place if test.watched else None,
        "change": verdicts.change(test),
        "shift": test.adjusted.shift,
        "drifted": test.drifted,
        "ks": drift.ks,
        "ks_p": drift.ks_p,
        "ks_p_adjusted": test.ks_p_adjusted,
        "chi2": drift.chi2,
        "chi2_p": drift.chi2_p,
        "chi2_p_adjusted": test.chi2_p_adjusted,
        "psi": drift.psi,
        "missing_share": drift.blanks.after,
        "baseline_missing_share": drift.blanks.before,
        "outside_share": drift.outside.after,
        "feed_fault": decision.alerting and decision.cause.fault is not None,
        "unusual": math.nan if test.seasonal_ratio is None else test.seasonal_ratio,
        "cause": decision.cause.kind,
        "harm": harm.value if harm else math.nan,
        "harm_metric": harm.metric if harm else None,
        "loss_rise": harm.loss_rise if harm else math.nan,
        "excess_loss": math.nan if not harm or harm.excess_loss is None else harm.excess_loss,
        "alpha": test.alpha,
        **{name: getattr(test.limits, name) for name in _LIMITS},
        "rule": decision.rule.name,
    }


def bin_rows(verdict: Verdict) -> list[Row]:
    """The rows of the `bins` table. A bin that is empty on both sides is left out."""
    rows = []
    for decision in verdict.decisions:
        drift, variable = decision.test.drift, decision.test.drift.variable
        counts = variable.counts.tolist(), drift.bin_counts.tolist(), drift.chi2_cells
        rows += [
            {
                "variable": variable.name,
                "position": position,
                "bin": bin.name,
                "range": bin.span,
                "baseline_rows": before,
                "rows": after,
                "chi2_cell": cell,
            }
            for position, (bin, before, after, cell) in enumerate(zip(variable.bins, *counts, strict=True), 1)
            if before or after
        ]
    return rows


def finding_rows(verdict: Verdict) -> list[Row]:
    """The rows of the `data_findings` table."""
    return [
        dict(zip(_FINDING, (f.kind, f.variable, f.rows, f.share, findings.describe(f), fault), strict=True))
        for f, fault in verdict.findings.items()
    ]
