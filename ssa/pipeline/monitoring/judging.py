"""Judge every batch whose data has changed, from stored profiles alone, and bring the alerts up to date."""

import logging
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, replace
from datetime import timedelta
from itertools import groupby

from ssa import quality
from ssa.alerting import incidents, signals
from ssa.alerting.incidents import Incident, Moment
from ssa.baseline import Baseline, comparison
from ssa.config import Config
from ssa.decision.verdict import Judge
from ssa.formatting import counted
from ssa.pipeline import locations
from ssa.pipeline.monitoring import detecting, reasons
from ssa.pipeline.steps import baseline_path, thresholds_in_force
from ssa.profiling import batches
from ssa.profiling.batches import Batch, month_of
from ssa.profiling.profile import Profile
from ssa.store import alerts, baselines, evaluations, history, ledger, results
from ssa.store.database import Row, Store
from ssa.store.results import Result
from ssa.wording import verdicts

log = logging.getLogger(__name__)


def judge_pending(
    store: Store, config: Config, loaded: Mapping[int, Baseline], monthly: bool, why: str | None
) -> tuple[list[Row], list[int]]:
    """Returns the batches that were judged, and the ids of the alerts that changed."""
    current, stored = baselines.current(store), results.batches(store)
    rejected = [entry for entry in ledger.entries(store).values() if entry.state == "rejected"]
    cadences = {"file", config.cadence, *(["monthly"] if monthly else [])}
    skipped = {entry.file for entry in rejected}
    needed = {version: config.alerts.min_rows or rows for version, rows in baselines.min_rows(store).items()}
    timelines = {
        version: [
            batch
            for batch in batches.timeline(pieces, needed[version])
            if ((version, batch.name) in stored or (batch.cadence in cadences and not batch.expired))
            and batch.name not in skipped
        ]
        for version, pieces in ledger.day_partitions(store).items()
    }
    rejections = list(map(_rejection, rejected))
    evidence = {(version, batch.name): batch.evidence for version, own in timelines.items() for batch in own}
    evidence |= {result.key: result.batch["evidence"] for result in rejections}
    fresh = {key for key, row in stored.items() if row["evidence"] == evidence.get(key)}

    if history.note_thresholds(store, thresholds_in_force(config), why):
        # New thresholds apply from the latest verdict on. Earlier ones stay as they were given.
        judged = [batch for batch in timelines.get(current, []) if batch.judged_rows >= needed[current]]
        fresh -= {(current, name) for name in {batch.cadence: batch.name for batch in judged}.values()}

    fresh |= {(version, batch.name) for version, own in timelines.items() for batch in own if batch.expired}
    results.remove(store, stored.keys() - fresh)
    evaluations.forget(store, stored.keys() - evidence.keys())
    reported: list[Row] = []
    for version, timeline in timelines.items():
        if due := [batch for batch in timeline if (version, batch.name) not in fresh]:
            log.info("Testing %s", counted(len(due), "batch"))
            baseline = loaded.get(version) or Baseline.load(baseline_path(config, version))
            reported += _store_in_parts(store, config, version, baseline, due)
    rejections = [result for result in rejections if result.key not in fresh]
    results.add(store, rejections)
    reported += map(_reported, rejections)

    baselines.note_unavailable_inputs(store, current)
    closed = alerts.closed_by_hand(store, current)
    moments = list(_moments(store, config, current, timelines.get(current, [])))
    found = incidents.track(list(incidents.with_refresh(moments)), closed)
    found += detecting.track(store, current, closed)
    rejected += [
        entry for entry in ledger.entries(store, "outcome_files").values() if entry.state == "rejected"
    ]
    present = [entry for entry in rejected if locations.exists(config, entry.file)]
    return reported, alerts.reconcile(store, current, [*found, *_schema_incidents(present, closed)])


def _store_in_parts(
    store: Store, config: Config, version: int, baseline: Baseline, due: Sequence[Batch]
) -> Iterator[Row]:
    """A month at a time, so that a long backfill never holds all its profiles at once."""
    reference, usual_mix = baseline.snapshot.reference, reasons.usual_mix(config, baseline)
    waiting: list[Result] = []
    for _, group in groupby(due, lambda batch: month_of(batch.day)):
        month = list(group)
        profiles = ledger.profiles(store, {piece for batch in month for piece in batch.pieces})
        for batch in month:
            log.debug("Testing %s", batch.name)
            profile = Profile.total([profiles[piece] for piece in batch.pieces])
            waiting.append(_result(config, version, baseline.judge, batch, profile))
            waiting[-1].details["reason_mix"] = reasons.mix_rows(profile.reasons, usual_mix)
            yield _reported(waiting[-1])
        if len(waiting) * len(reference.inputs) > 20_000:
            results.add(store, waiting)
            waiting = []
    results.add(store, waiting)
    results.pick_reasons(store, version, due, config.reasons.records)


def _result(config: Config, version: int, judge: Judge, batch: Batch, profile: Profile) -> Result:
    rules = {rule.key: rule.allowed or 0 for rule in quality.own_rules(config.expectations)}
    # Retention can leave a slice with counts and no rows.
    profile = replace(profile, slices={key: own for key, own in profile.slices.items() if len(own.sample)})
    verdict = judge.judge(profile, config.alerts, config.threshold, rules)
    summary = verdicts.summary(verdict, config.threshold)
    first = batch.pieces[0].day
    if batch.cadence == "daily" and verdict.status == "insufficient":
        summary += " They will be pooled with the following days."
    elif batch.cadence == "daily" and first < batch.day:
        summary = f"Pooled with the small days since {first}. {summary}"
    if any(piece.expired for piece in batch.pieces):
        summary += " Some of its rows are past retention, so harm, patterns and estimates rest on the others."
    row = {
        "cadence": batch.cadence,
        "day": batch.day,
        "rows": batch.rows,
        "status": verdict.status,
        "judged_rows": profile.rows,
        "judged_from": first,
        "thin_share": verdict.thin_share,
        "evidence": batch.evidence,
    }
    details = {
        "drift": comparison.drift_rows(verdict),
        "slice_drift": comparison.slice_rows(verdict),
        "estimates": comparison.estimate_rows(verdict),
        "bins": comparison.bin_rows(verdict),
        "data_findings": comparison.finding_rows(verdict),
        "checks": [
            {"variable": column, "expectation": name, "failed_rows": failed, "share": failed / profile.rows}
            for (column, name), failed in sorted(profile.failed.items())
        ],
        "private.signals": [asdict(signal) for signal in signals.of(verdict)],
    }
    return Result((version, batch.name), row, summary, details)


def _rejection(entry: ledger.Entry) -> Result:
    row = {
        "cadence": "file",
        "day": entry.processed_at.date(),
        "rows": None,
        "status": "rejected",
        "judged_rows": None,
        "judged_from": None,
        "thin_share": None,
        "evidence": f"{entry.digest[:16]} {entry.processed_at:%Y%m%d%H%M%S%f}",
    }
    return Result((entry.baseline or 0, entry.file), row, _why_rejected(entry))


def _why_rejected(entry: ledger.Entry) -> str:
    cause = str(entry.message) + ("" if str(entry.message).endswith("?") else ".")
    return f"{entry.file} was rejected: {cause} Mend the file or the config, and the next run will take it."


def _reported(result: Result) -> Row:
    facts = {key: result.batch[key] for key in ["cadence", "rows", "status"]}
    return {"batch": result.key[1], "baseline": result.key[0], **facts, "summary": result.summary}


def _moments(store: Store, config: Config, version: int, timeline: Sequence[Batch]) -> Iterator[Moment]:
    given, stored = results.signals(store, version), results.batches(store)
    today = store.today(config.timezone)
    horizon = max([today, *(batch.day + timedelta(1) for batch in timeline[-1:])])
    verdicts = evaluations.verdicts(store, version)
    for batch in timeline:
        monthly = batch.cadence == "monthly"
        # Where days are judged too, a few days of a month must not pass for the whole of it.
        unfinished = monthly and config.cadence == "daily" and batch.name >= month_of(horizon)
        if stored[version, batch.name]["status"] != "insufficient" and not unfinished:
            moment = Moment(
                batch.name, batch.evidence, month_of(batch.day), monthly, tuple(given[batch.name])
            )
            if verdict := verdicts.get(batch.name):
                moment = replace(moment, fall=verdict["summary"] if verdict["status"] == "critical" else "")
            yield moment


def _schema_incidents(
    rejected: Sequence[ledger.Entry], closed: set[tuple[incidents.Cause, str]]
) -> Iterator[Incident]:
    """One incident for all the files that fail on the same column."""
    by_column: Mapping[str | None, list[ledger.Entry]] = defaultdict(list)
    for entry in rejected:
        if (("schema", entry.variable, None), entry.digest) not in closed:
            by_column[entry.variable].append(entry)
    for column, entries in by_column.items():
        more = f" {counted(len(entries), 'file')} are waiting in all." if len(entries) > 1 else ""
        moments = tuple(Moment(entry.file, entry.digest, "", False, ()) for entry in entries)
        yield Incident(("schema", column, None), "critical", _why_rejected(entries[-1]) + more, moments)
