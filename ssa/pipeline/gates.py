"""Gates for CI. They read what is stored and not what a call did, so a retry gets the same answer."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from ssa.config import Config
from ssa.pipeline import locations
from ssa.pipeline.steps import open_store
from ssa.profiling.windows import Grain, Window
from ssa.store import alerts, ledger, receipts
from ssa.store.database import Row, Store

FAILING = {"warning": {"warning", "critical"}, "critical": {"critical"}}
_SINCE_BASELINE = "(SELECT max(created_at) FROM baselines WHERE monitor = $monitor)"
_LAST_JUDGED = f"""WITH judged AS (
        FROM batches WHERE monitor = $monitor AND status <> 'rejected' AND judged_at >= {_SINCE_BASELINE}
    )
    FROM judged WHERE judged_at = (SELECT max(judged_at) FROM judged WHERE cadence IN $cadences)
        OR cadence = $extra AND judged_at = (SELECT max(judged_at) FROM judged WHERE cadence = $extra)
    ORDER BY day, batch"""
_HOLDING = """FROM batches WHERE monitor = $monitor AND {baseline: baseline, batch: batch} IN $keys
    ORDER BY day, batch"""
# What version 0.1.0 measured has no time, and there the newest day stands for the last evaluation.
_LAST_MEASURED = f"""FROM evaluations
    WHERE monitor = $monitor AND status NOT IN ('pending', 'partial') AND coalesce(
        evaluated_at >= {_SINCE_BASELINE},
        baseline = (SELECT max(baseline) FROM baselines WHERE monitor = $monitor)
    )
    QUALIFY rank() OVER (ORDER BY evaluated_at DESC NULLS LAST, if(evaluated_at IS NULL, day, NULL) DESC) = 1
    ORDER BY day, batch"""


@dataclass(frozen=True)
class Gate:
    """Whether a job may go on. It is true only if it passed."""

    result: Literal["passed", "failed", "unknown", "rejected"]
    names: tuple[str, ...] = ()
    """The batches or files that decide it."""

    def __bool__(self) -> bool:
        return self.result == "passed"


def of_batches(config: Config, named: Sequence[Any], fail_on: str, cadence: Grain | None) -> Gate:
    """On the batches of the `named` files and tables, or else on those that were judged last."""
    files = [partition.name for _, partition in locations.named(config, named)]
    grains = {config.cadence, cadence or config.cadence}
    with open_store(config, publish=False) as store:
        if rejected := _rejected(store, "files", files):
            return Gate("rejected", rejected)
        if files:
            rows = _holding(store, files, grains)
        else:
            rows = store.select(_LAST_JUDGED, cadences=["file", config.cadence], extra=cadence or "")
    # A month that was only brought up to date may fail the gate, but cannot vouch for a small day.
    return _decide(
        [r for r in rows if r["cadence"] in {"file", *grains} or r["status"] in FAILING[fail_on]], fail_on
    )


def of_outcomes(config: Config, named: Sequence[Any], fail_on: str) -> Gate:
    """On the batches that were measured last."""
    files = [partition.name for _, partition in locations.named(config, named)]
    with open_store(config, publish=False) as store:
        rejected = _rejected(store, "outcome_files", files)
        return Gate("rejected", rejected) if rejected else _decide(store.select(_LAST_MEASURED), fail_on)


def _rejected(store: Store, book: ledger.Book, named: Collection[str]) -> tuple[str, ...]:
    """Those that are named, or with none named, those whose alert is not resolved."""
    alerting = {file for a in alerts.load(store) if a.kind == "schema" and a.unresolved for file in a.batches}
    entries = ledger.entries(store, book).values()
    return tuple(e.file for e in entries if e.state == "rejected" and e.file in (named or alerting))


def _holding(store: Store, files: Collection[str], grains: Collection[Grain]) -> list[Row]:
    """The batches with rows of these files, or of the files that they copy."""
    known = receipts.load(store, "batches")
    digests = {copy.digest for file in files for copy in receipts.overwritten(known, file)}
    keys = [
        {"baseline": version, "batch": name}
        for version, partitions in ledger.day_partitions(store, misdated=True).items()
        for p in partitions
        if p.file in files or p.digest in digests
        for name in [
            p.batch,
            *(Window.containing(p.day, grain).name for grain in grains if p.dated and not p.filed),
        ]
    ]
    return store.select(_HOLDING, keys=keys) if keys else []


def _decide(batches: Sequence[Row], fail_on: str) -> Gate:
    """A small file is never judged. A small day or month will be, so it counts only if it is all there is."""
    if failing := tuple(row["batch"] for row in batches if row["status"] in FAILING[fail_on]):
        return Gate("failed", failing)
    judged = tuple(row["batch"] for row in batches if row["status"] != "insufficient")
    unknown = tuple(
        r["batch"] for r in batches if r["batch"] not in judged and (r["cadence"] == "file" or not judged)
    )
    return Gate("unknown", unknown) if unknown or not judged else Gate("passed", judged)
