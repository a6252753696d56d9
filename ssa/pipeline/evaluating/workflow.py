"""Measure performance on the batches whose outcomes have arrived."""

import logging
from collections.abc import Sequence
from datetime import date, timedelta
from typing import Any

import numpy as np
import pyarrow as pa

from ssa.baseline import Baseline
from ssa.config import Config
from ssa.errors import ConfigError
from ssa.formatting import counted, listing, percent
from ssa.performance.cohort import Cohort, Measure
from ssa.performance.degradation import Evaluation, Evaluator
from ssa.pipeline import deliveries, records
from ssa.pipeline.evaluating import joining, labels
from ssa.pipeline.monitoring.workflow import judge_batches, load_baseline
from ssa.pipeline.reports import BatchEvaluation, EvaluationReport, Matching, typed
from ssa.pipeline.runner import Runner, directly
from ssa.pipeline.steps import baseline_path, draw_dashboard, open_store
from ssa.profiling import batches
from ssa.profiling.batches import Batch
from ssa.profiling.reference import FORECAST
from ssa.store import evaluations, ledger, outcomes
from ssa.store.database import Row, Store

MONEY = {"roi", "net_value", "net_value_per_record", "best_threshold", "left_on_table"}
log = logging.getLogger(__name__)


def evaluate(
    config: Config, files: Sequence[Any] = (), *, settle: float = 0, run: Runner = directly
) -> EvaluationReport:
    version, baseline = run(load_baseline, config)
    if not baseline.snapshot.metadata.target:
        raise ConfigError("The baseline has no outcome column. Set `target`, and run `ssa baseline` again.")
    entries = run(labels.take_outcomes, config, baseline.snapshot.metadata, files, settle)
    matching, reviewed = run(review_batches, config, version, baseline)
    _, alerts = run(judge_batches, config, {version: baseline}, True, None)
    run(draw_dashboard, config)
    return EvaluationReport(config.name, entries, matching, reviewed, alerts)


def review_batches(
    config: Config, current: int, baseline: Baseline
) -> tuple[Matching | None, tuple[BatchEvaluation, ...]]:
    limits = config.alerts.of(FORECAST)
    settings = config.outcomes, config.costs, config.threshold, limits.harm_auc, limits.harm_loss
    with open_store(config, publish=False) as store:
        joined = joining.join_incrementally(
            store, config, baseline.snapshot.metadata, (*settings, config.cadence, current)
        )
        since, matching = joined or (date.min, None)
        tallies = outcomes.tallies(store) if joined else {}
        stored, kept, reviewed = evaluations.evidence(store), set(), []
        today = store.today(config.timezone)
        reported = max((day for (_, day), tally in tallies.items() if tally["labelled"]), default=date.min)
        for version, pieces in ledger.day_partitions(store).items():
            own, due = (
                [
                    piece
                    for piece in pieces
                    if piece.day < since or piece.expired or (piece.file, piece.day) in tallies
                ],
                [],
            )
            for batch in batches.timeline(own, 0):
                if batch.day < since or any(piece.expired for piece in batch.pieces):
                    kept.add((version, batch.name))
                    continue
                if batch.cadence == "daily" and config.cadence == "monthly":
                    continue
                parts = [tallies[piece.file, piece.day] for piece in batch.pieces]
                row = _coverage(config, batch, parts, today, reported)
                row["evidence"] = deliveries.digest_of(
                    batch.evidence, sorted(p["digest"] for p in parts), row["status"], settings
                )
                if stored.get((version, batch.name)) == row["evidence"]:
                    kept.add((version, batch.name))
                else:
                    due.append((batch, row))
            if due:
                log.info("Evaluating %s", counted(len(due), "batch"))
                known = baseline if version == current else Baseline.load(baseline_path(config, version))
                reviewed += _reviewed(store, config, version, known, due)
        evaluations.replace(store, stored.keys() - kept, reviewed)
    return matching, typed(BatchEvaluation, (tables["evaluations"][0] for tables in reviewed))


def is_mature(config: Config, day: date, today: date) -> bool:
    return config.outcomes.horizon is None or day + timedelta(config.outcomes.horizon) <= today


def _coverage(config: Config, batch: Batch, parts: Sequence[Row], today: date, reported: date) -> Row:
    """The status is None if the batch can be judged."""
    awaited, labelled, acted = (
        sum(part[name] for part in parts) for name in ["awaited", "labelled", "acted"]
    )
    mature, settings = is_mature(config, batch.day, today), config.outcomes
    if mature and settings.only_events:  # silence counts only as far as the reports of events reach
        labelled = sum(part["awaited"] for part in parts if part["day"] <= reported)
    coverage = labelled / awaited if awaited else 0.0
    status, summary = None, ""
    if not mature:
        status, summary = (
            "pending",
            f"Its outcomes are not complete until {batch.day + timedelta(settings.horizon or 0)}.",
        )
    elif settings.acted and not any(part["marked"] for part in parts):
        status, summary = "pending", f"Neither its files nor its outcomes have the column {settings.acted!r}."
    elif not labelled:
        status, summary = "pending", "No outcome has found its records."
    elif coverage < settings.coverage:
        status = "partial"
        summary = f"It has {percent(coverage)} of its outcomes, and needs {percent(settings.coverage)}."
    counts = {"labelled": labelled, "acted": acted, "coverage": coverage}
    return {"cadence": batch.cadence, "day": batch.day, **counts, "status": status, "summary": summary}


def evaluator_of(config: Config, baseline: Baseline) -> Evaluator:
    reference = baseline.snapshot.reference
    return Evaluator(reference, reference.threshold(config.threshold), config.costs)


def cohort_of(
    config: Config, baseline: Baseline, evaluator: Evaluator, rows: pa.Table
) -> tuple[Cohort, pa.Table]:
    """The records that are settled, or were acted on."""
    numbers, acted = rows["outcome"].to_numpy(), rows["acted"].to_numpy()
    numbers = np.nan_to_num(numbers) if config.outcomes.only_events else numbers
    kept = ~np.isnan(numbers) | acted
    rows = rows.filter(kept)
    forecasts = rows["forecasts"].combine_chunks().flatten().to_numpy().reshape(len(rows), -1)
    costs = {
        name.removeprefix(records.COST): rows[name].to_numpy()
        for name in rows.column_names
        if name.startswith(records.COST) and rows[name].null_count < len(rows)
    }
    known = baseline.snapshot.metadata.output.shaped(numbers[kept])
    return evaluator.cohort(forecasts, known, acted[kept], costs), rows


def _reviewed(
    store: Store, config: Config, version: int, baseline: Baseline, due: Sequence[tuple[Batch, Row]]
) -> list[dict[str, list[Row]]]:
    whole, limits, found = evaluator_of(config, baseline), config.alerts.of(FORECAST), []
    slices = {
        key: Evaluator(own, whole.threshold, whole.costs) for key, own in whole.reference.by_slice.items()
    }
    needed = baseline.judge.min_rows(config.alerts)
    for batch, row in due:
        log.debug("Evaluating %s", batch.name)
        tables: dict[str, list[Row]] = {"evaluations": [row], "performance": [], "slice_performance": []}
        if row["status"] is None:
            cohort, rows = cohort_of(config, baseline, whole, outcomes.labelled(store, batch.pieces))
            days = len({piece.day for piece in batch.pieces})
            review = whole.review(cohort, limits, days)
            row |= _verdict(review, row["labelled"] >= needed)
            if config.costs and not review.extras:
                row["summary"] += f" There is no ROI, since its files lack {listing(config.costs.columns)}."
            tables |= {"performance": _metric_rows(review), "calibration": whole.by_forecast_bin(cohort)}
            for (column, level), evaluator in slices.items():
                levels = (
                    rows[records.SLICE + column].to_numpy()
                    if records.SLICE + column in rows.column_names
                    else []
                )
                if (own := np.flatnonzero(np.asarray(levels, object) == level)).size:
                    part = evaluator.review(cohort.take(own), limits, days)
                    if part.falls and not review.falls and len(own) >= needed:
                        row |= {
                            "status": "warning",
                            "summary": f"{row['summary']} Where {column} is {level}, {part.sentences}",
                        }
                    metrics = _metric_rows(part)
                    tables["slice_performance"] += [
                        metric | {"slice": column, "level": level} for metric in metrics
                    ]
        key = {"baseline": version, "batch": batch.name}
        found.append({name: [own | key for own in added] for name, added in tables.items()})
    return found


def _verdict(review: Evaluation, enough: bool) -> Row:
    estimated = " ROI is estimated, since acting on a record hides its outcome." * (
        review.cohort.acted is not None and bool(review.extras)
    )
    if not enough:
        return {"status": "insufficient", "summary": "Too few outcomes to judge; the month will have more."}
    if not review.usual:
        return {
            "status": "insufficient",
            "summary": f"{review.sentences} The baseline has no outcomes to compare with.",
        }
    if review.looks_worse and not review.falls:
        return {
            "status": "insufficient",
            "summary": f"Worse, but too few outcomes to be sure: {review.sentences}",
        }
    opening = "On its outcomes, " if review.falls else "No material fall: "
    return {"status": "critical" if review.falls else "ok", "summary": opening + review.sentences + estimated}


def _metric_rows(review: Evaluation) -> list[Row]:
    measures = review.cohort.measures | {name: Measure(value) for name, value in review.extras.items()}
    return [
        {
            "metric": name,
            "value": measure.value,
            "low": measure.low,
            "high": measure.high,
            "baseline_value": review.usual[name].value
            if name in review.usual and not np.isnan(measure.low)
            else None,
            "fell": name in review.falls,
            "estimated": name == "roi_expected" or (name in MONEY and review.cohort.acted is not None),
        }
        for name, measure in measures.items()
    ]
