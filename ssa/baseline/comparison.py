"""A verdict as tables: what `Baseline.compare` returns, and what the store keeps."""

import math
from dataclasses import asdict, dataclass, field, fields
from functools import cached_property
from typing import Any

import pandas as pd

from ssa.decision.verdict import Verdict
from ssa.drift.data_issues import Finding
from ssa.drift.testing import Call, Status
from ssa.performance.estimates import Estimate
from ssa.wording import verdicts

Row = dict[str, Any]


@dataclass(frozen=True, eq=False)
class Comparison:
    """How a batch differs from the baseline."""

    status: Status
    rows: int
    summary: str
    """A few plain sentences: what changed, how much, and what to do."""
    _verdict: Verdict = field(repr=False)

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
        return pd.DataFrame(finding_rows(self._verdict), columns=[f.name for f in fields(Finding)])

    @cached_property
    def estimates(self) -> pd.DataFrame:
        """The performance to expect before outcomes arrive, with 95% intervals."""
        columns = [*(f.name for f in fields(Estimate)), "reliable", "doubt"]
        return pd.DataFrame(estimate_rows(self._verdict), columns=columns)

    @cached_property
    def slices(self) -> pd.DataFrame:
        """`drift` within each configured group."""
        return pd.DataFrame(
            slice_rows(self._verdict), columns=["slice", "level", "rows", *self.drift.columns]
        )


def estimate_rows(verdict: Verdict) -> list[Row]:
    return [
        asdict(row) | {"reliable": not verdict.doubt, "doubt": verdict.doubt} for row in verdict.estimates
    ]


def slice_rows(verdict: Verdict) -> list[Row]:
    return [
        {"slice": column, "level": level, "rows": own.rows, **row}
        for (column, level), own in verdict.slices.items()
        for row in drift_rows(own)
    ]


def drift_rows(verdict: Verdict) -> list[Row]:
    return [_drift_row(call, place) for place, call in enumerate(verdict.calls, 1)]


def _drift_row(call: Call, place: int) -> Row:
    drift, limits = call.drift, call.limits
    return {
        "variable": drift.name,
        "watched": call.watched,
        "status": call.status,
        "change_rank": place if call.watched else None,
        "change": verdicts.change(call),
        "shift": call.judged.shift,
        "drifted": call.drifted,
        "ks": drift.ks,
        "ks_p": drift.ks_p,
        "ks_p_adjusted": call.ks_p_adjusted,
        "chi2": drift.chi2,
        "chi2_p": drift.chi2_p,
        "chi2_p_adjusted": call.chi2_p_adjusted,
        "psi": drift.psi,
        "missing_share": drift.blanks.after,
        "baseline_missing_share": drift.blanks.before,
        "outside_share": drift.outside.after,
        "feed_fault": call.alerting and call.fault is not None,
        "unusual": math.nan if call.unusual is None else call.unusual,
        "cause": call.cause,
        "harm": call.harm.value if call.harm else math.nan,
        "harm_metric": call.harm.metric if call.harm else None,
        "loss_rise": call.harm.loss_rise if call.harm else math.nan,
        "alpha": limits.alpha,
        "psi_warning": limits.psi_warning,
        "psi_critical": limits.psi_critical,
        "ks_warning": limits.ks_warning,
        "ks_critical": limits.ks_critical,
        "harm_auc": limits.harm_auc,
        "harm_loss": limits.harm_loss,
    }


def bin_rows(verdict: Verdict) -> list[Row]:
    rows = []
    for call in verdict.calls:
        drift, variable = call.drift, call.drift.variable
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
    return [asdict(finding) for finding in verdict.findings]
