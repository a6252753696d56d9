"""Measure the batches whose outcomes have changed, and store what they show."""

import logging
from collections.abc import Iterator, Sequence
from datetime import date, timedelta
from functools import partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from ssa.baseline import Baseline
from ssa.config import Config
from ssa.decision.outcomes import OUTCOME_RULES, WAITING_RULES, Coverage, Measurement
from ssa.formatting import counted
from ssa.performance.cohort import Cohort, Measure
from ssa.performance.degradation import Evaluation, Evaluator
from ssa.performance.estimation import Estimator
from ssa.performance.metrics import decision_threshold
from ssa.pipeline import deliveries, records
from ssa.pipeline.evaluating import joining, maturity
from ssa.pipeline.reports import BatchEvaluation, Matching, typed
from ssa.pipeline.steps import baseline_path, open_store
from ssa.profiling import batches
from ssa.profiling.batches import Batch
from ssa.profiling.distribution import FORECAST
from ssa.store import evaluations, ledger, outcomes
from ssa.store.database import Row, Store
from ssa.store.evaluations import EvaluatedBatch, Result
from ssa.store.results import Key
from ssa.wording import outcomes as wording

MONEY = {"roi", "net_value", "net_value_per_record", "best_threshold", "left_on_table"}
log = logging.getLogger(__name__)


class _Due(NamedTuple):
    batch: Batch
    coverage: Coverage
    evidence: str


def measure_batches(
    config: Config, current: int, baseline: Baseline
) -> tuple[Matching | None, tuple[BatchEvaluation, ...]]:
    """Returns what became of the new outcomes, and the batches that were measured again."""
    limits = config.alerts.of(FORECAST)
    settings = config.outcomes, config.costs, config.threshold, limits.harm_auc, limits.harm_loss
    with open_store(config, publish=False) as store:
        inputs = (*settings, config.cadence, current, *maturity.settings(config))
        joined = joining.join_incrementally(store, config, baseline.snapshot.metadata, inputs)
        since, matching = joined or (date.min, None)
        tallies = outcomes.tallies(store) if joined else {}
        stored = {key: batch.evidence for key, batch in evaluations.load(store).items()}
        kept, results = set(), list[Result]()
        reach = maturity.reach(store, config, tallies)
        for version, partitions in ledger.day_partitions(store).items():
            known = [p for p in partitions if p.day < since or p.expired or (p.file, p.day) in tallies]
            due = []
            for batch in batches.timeline(known, 0):
                if batch.day < since or any(partition.expired for partition in batch.partitions):
                    kept.add(Key(version, batch.name))
                elif (batch.cadence, config.cadence) != ("daily", "monthly"):
                    parts = [tallies[partition.file, partition.day] for partition in batch.partitions]
                    coverage = _coverage(config, batch, parts, store.today(config.timezone), reach)
                    waiting = next((rule.status for rule in WAITING_RULES if rule.applies(coverage)), None)
                    digests = sorted(part["digest"] for part in parts)
                    digests += ["unknown"] * bool(coverage.unknown_until and not coverage.matures)
                    evidence = deliveries.digest_of(batch.evidence, digests, waiting, settings)
                    if stored.get(Key(version, batch.name)) == evidence:
                        kept.add(Key(version, batch.name))
                    else:
                        due.append(_Due(batch, coverage, evidence))
            if due:
                log.info("Evaluating %s", counted(len(due), "batch"))
                loaded = baseline if version == current else Baseline.load(baseline_path(config, version))
                results += _results(store, config, version, loaded, due)
        evaluations.replace(store, stored.keys() - kept, results)
    return matching, typed(BatchEvaluation, (vars(result.batch) for result in results))


def evaluator_of(config: Config, baseline: Baseline) -> Evaluator:
    """An evaluator for a baseline, with the config's threshold and costs."""
    distribution, labelled = baseline.snapshot.distribution, baseline.snapshot.labelled
    threshold = decision_threshold(config.threshold, distribution.task, labelled.validation)
    return Evaluator(distribution, labelled, Estimator(distribution, labelled), threshold, config.costs)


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


def matures(config: Config, day: date, today: date) -> date | None:
    """When the outcomes of a day's records are complete, if that is still to come."""
    horizon = config.outcomes.horizon
    return day + timedelta(horizon) if horizon is not None and day + timedelta(horizon) > today else None


def _coverage(
    config: Config, batch: Batch, parts: Sequence[Row], today: date, reach: maturity.Reach
) -> Coverage:
    awaited, labelled, acted = (sum(p[name] for p in parts) for name in ["awaited", "labelled", "acted"])
    settings, complete_on = config.outcomes, matures(config, batch.day, today)
    unknown_until = reach.lacks(batch.day, settings.horizon)
    if settings.only_events and not (complete_on or unknown_until):
        labelled = sum(part["awaited"] for part in parts if part["day"] <= reach.reported)
    missing = None if any(part["marked"] for part in parts) else settings.acted
    share = labelled / (awaited or 1)
    return Coverage(labelled, acted, share, settings.coverage, complete_on, missing, unknown_until)


def _results(
    store: Store, config: Config, version: int, baseline: Baseline, due: Sequence[_Due]
) -> Iterator[Result]:
    evaluator, limits = evaluator_of(config, baseline), config.alerts.of(FORECAST)
    by_slice = {key: evaluator.within(key) for key in evaluator.distribution.slices}
    min_rows = baseline.judge.min_rows(config.alerts)
    for batch, coverage, evidence in due:
        log.debug("Evaluating %s", batch.name)
        counts = coverage.labelled, coverage.acted, coverage.share
        evaluated = partial(EvaluatedBatch, version, batch.name, batch.cadence, batch.day, *counts)
        if waiting := next((rule for rule in WAITING_RULES if rule.applies(coverage)), None):
            summary = wording.waiting(waiting.name, coverage)
            yield Result(evaluated(waiting.status, waiting.name, summary, evidence), {})
            continue
        cohort, rows = cohort_of(config, baseline, evaluator, outcomes.labelled(store, batch.partitions))
        days, slices = len({partition.day for partition in batch.partitions}), {}
        for (column, level), part in by_slice.items():
            name = records.SLICE + column
            levels = rows[name].to_numpy() if name in rows.column_names else []
            if (members := np.flatnonzero(np.asarray(levels, object) == level)).size:
                slices[column, level] = part.evaluate(cohort.take(members), limits, days)
        large = {key: part for key, part in slices.items() if len(part.cohort) >= min_rows}
        whole = evaluator.evaluate(cohort, limits, days)
        measurement = Measurement(whole, coverage.labelled >= min_rows, large)
        rule = next(rule for rule in OUTCOME_RULES if rule.applies(measurement))
        summary = wording.measured(rule.name, measurement, config.costs.columns if config.costs else [])
        details = {
            "performance": _metric_rows(whole),
            "calibration": evaluator.by_forecast_bin(cohort),
            "slice_performance": [
                row | {"slice": column, "level": level}
                for (column, level), part in slices.items()
                for row in _metric_rows(part)
            ],
        }
        yield Result(evaluated(rule.status, rule.name, summary, evidence), details)


def _metric_rows(evaluation: Evaluation) -> list[Row]:
    cohort, usual = evaluation.cohort, evaluation.usual
    measures = cohort.measures | {name: Measure(value) for name, value in evaluation.extras.items()}
    return [
        {
            "metric": name,
            "value": measure.value,
            "low": measure.low,
            "high": measure.high,
            "baseline_value": usual[name].value if name in usual and not np.isnan(measure.low) else None,
            "fell": name in evaluation.falls,
            "estimated": name == "roi_expected" or (name in MONEY and cohort.acted is not None),
        }
        for name, measure in measures.items()
    ]
