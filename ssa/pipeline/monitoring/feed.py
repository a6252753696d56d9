"""Check the feed's own health, and add its faults to the verdicts on its batches."""

from dataclasses import replace
from itertools import islice
from zoneinfo import ZoneInfo

from ssa.alerting.signals import Cause, Signal
from ssa.config import Config
from ssa.decision.status import worst
from ssa.drift import feed_health
from ssa.drift.feed_health import CheckedBatch, Fault
from ssa.profiling import batches
from ssa.store import baselines, ledger
from ssa.store.database import Row, Store
from ssa.store.results import Result
from ssa.wording import feed_health as wording


def timelines(store: Store, config: Config) -> dict[int, list[CheckedBatch]]:
    """Each baseline's batches. What is usual for the feed carries over from one baseline to the next."""
    min_rows = baselines.min_rows(store)
    plain = {
        version: batches.timeline(partitions, config.alerts.min_rows or min_rows[version])
        for version, partitions in sorted(ledger.day_partitions(store, misdated=True).items())
    }
    everything = [batch for timeline in plain.values() for batch in timeline]
    now = store.now.astimezone(ZoneInfo(config.timezone))
    checked = iter(feed_health.check(everything, config.cadence, now))
    return {version: list(islice(checked, len(timeline))) for version, timeline in plain.items()}


def with_faults(result: Result, batch: CheckedBatch) -> Result:
    """Each fault is a finding and a signal, and leads the summary. The gravest is added last."""
    for fault in sorted(batch.faults, key=lambda fault: fault.severity == "critical"):
        assert result.batch.status != "rejected"
        status, message = worst([result.batch.status, fault.severity]), wording.message(fault, batch.name)
        cause, findings = Cause("feed", fault.subject), result.details["data_findings"]
        result = Result(
            replace(result.batch, status=status),
            wording.summary(result.summary, message, graver=status == fault.severity),
            [*(s for s in result.signals if s.cause != cause), Signal(cause, fault.severity, message)],
            {**result.details, "data_findings": [*findings, _finding_row(fault, batch)]},
        )
    return result


def _finding_row(fault: Fault, batch: CheckedBatch) -> Row:
    """Rows that are lacking are a share of those that should have come."""
    lacking = isinstance(fault, feed_health.FewRows | feed_health.Gap)
    share = min(fault.rows / max(batch.rows + fault.rows * lacking, 1), 1)
    text = wording.describe(fault, batch.name)
    counts = {"kind": fault.kind, "variable": None, "rows": fault.rows, "share": share}
    return counts | {"message": text, "feed_fault": True}
