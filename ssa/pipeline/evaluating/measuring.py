"""Measure the batches whose outcomes have changed, and store what they show."""

import logging
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import date, timedelta
from functools import partial
from typing import NamedTuple

import numpy as np

from ssa.baseline import Baseline
from ssa.config import Config
from ssa.decision.outcomes import OUTCOME_RULES, WAITING_RULES, Coverage, Measurement
from ssa.formatting import counted
from ssa.performance import metrics
from ssa.performance.cohort import Cohort, Measure
from ssa.performance.degradation import Evaluation, Evaluator
from ssa.pipeline import deliveries, records
from ssa.pipeline.evaluating import advising, joining, losses, maturity
from ssa.pipeline.evaluating.labelled import cohort_of, evaluator_of
from ssa.pipeline.reports import BatchEvaluation, Matching, typed
from ssa.pipeline.steps import baseline_path, open_store
from ssa.profiling import batches
from ssa.profiling.batches import Batch, DayPartition
from ssa.profiling.disclosure import MIN_GROUP
from ssa.profiling.distribution import FORECAST
from ssa.store import evaluations, ledger, outcomes, results
from ssa.store.advice import StoredAdvice
from ssa.store.database import Row, Store
from ssa.store.evaluations import EvaluatedBatch, Result
from ssa.store.results import Key
from ssa.wording import outcomes as wording
from ssa.wording.losses import without_lost

MONEY = {"roi", "net_value", "net_value_per_record", "best_threshold", "left_on_table"}
log = logging.getLogger(__name__)


class _Joined(NamedTuple):
    """A batch whose outcomes were just joined."""

    batch: Batch
    coverage: Coverage
    waiting: bool
    evidence: str
    sound: Sequence[DayPartition]
    """Its partitions, less those of days or files with a feed fault."""
    left_out: Sequence[str]
    """Those days or files, if it is a month that has others to be measured on."""
    lost_rows: int


def measure_batches(
    config: Config, current: int, baseline: Baseline
) -> tuple[Matching | None, tuple[BatchEvaluation, ...]]:
    """Returns what became of the new outcomes, and the batches that were measured again."""
    with open_store(config, publish=False) as store:
        inputs = (*_settings(config), config.cadence, current, *maturity.settings(config))
        join = joining.join_incrementally(store, config, baseline.snapshot.metadata, inputs)
        since, matching = join or (date.min, None)
        tallies, stored = outcomes.tallies(store) if join else {}, evaluations.load(store)
        kept, new = set(), list[Result]()
        lost = losses.lost_partitions(store, config, stored, tallies)
        for version, partitions in ledger.day_partitions(store).items():
            known = [p for p in partitions if p.day < since or p.expired or (p.file, p.day) in tallies]
            timeline = batches.timeline(known := [p for p in known if p not in lost], 0)
            past, lost_rows = losses.affected(version, partitions, lost, stored, tallies)
            past |= {b.name for b in timeline if b.day < since or any(p.expired for p in b.partitions)}
            kept |= {Key(version, name) for name in past}
            recent = [batch for batch in timeline if batch.name not in past]
            joined = list(_joined(store, config, recent, tallies, results.broken(store, version), lost_rows))
            if not joined:
                continue
            loaded = baseline if version == current else Baseline.load(baseline_path(config, version))
            settled = {n for n in past if (version, n) in stored and not stored[Key(version, n)].waiting}
            settled |= {entry.batch.name for entry in joined if not entry.waiting}
            digests = {p: tallies[p.file, p.day]["digest"] for p in known if p.day >= since and not p.expired}
            adviser = advising.Adviser(store, config, version, loaded, digests)
            months = [b.window for b in timeline if b.cadence == "monthly" and b.name in settled]
            # What was advised on lost records stays, as on expired ones.
            usable = {p: p for p in known} | {p: replace(p, expired=True) for p in lost}
            advised = [usable[p] for p in partitions if p in usable]
            advice = adviser.update(advising.of_batches(config, advised, settled), months)
            due = []
            for entry in joined:
                key, covering = Key(version, entry.batch.name), advice.get(entry.batch.name)
                if key in stored and _is_current(stored[key], entry, covering):
                    kept.add(key)
                else:
                    due.append((entry, covering))
            if due:
                log.info("Evaluating %s", counted(len(due), "batch"))
                new += _results(store, config, version, loaded, due)
        evaluations.replace(store, stored.keys() - kept, new)
    return matching, typed(BatchEvaluation, (vars(result.batch) for result in new))


def _settings(config: Config) -> tuple[object, ...]:
    limits = config.alerts.of(FORECAST)
    return config.outcomes, config.costs, config.threshold, limits.harm_auc, limits.harm_loss


def _joined(
    store: Store,
    config: Config,
    timeline: Sequence[Batch],
    tallies: Mapping[tuple[str, date], Row],
    broken: Collection[str],
    lost_rows: Mapping[str, int],
) -> Iterator[_Joined]:
    reach = maturity.reach(store, config, tallies)
    for batch in timeline:
        if (batch.cadence, config.cadence) != ("daily", "monthly"):
            names = {partition: advising.judged_in(config, partition) for partition in batch.partitions}
            sound = [partition for partition, name in names.items() if name not in broken]
            left_out = sorted({name for name in names.values() if name in broken}) if sound else []
            parts = [tallies[partition.file, partition.day] for partition in sound or batch.partitions]
            coverage = _coverage(config, batch, parts, store.today(config.timezone), reach)
            waiting = next((rule.status for rule in WAITING_RULES if rule.applies(coverage)), None)
            digests = sorted(tallies[p.file, p.day]["digest"] for p in batch.partitions)
            digests += ["unknown"] * bool(coverage.unknown_until and not coverage.matures)
            digests += [f"{lost} lost"] if (lost := lost_rows.get(batch.name, 0)) else []
            evidence = deliveries.digest_of(batch.evidence, digests, waiting, _settings(config))
            if faults := sorted(name for name in {*names.values()} if name in broken):
                evidence += f" {deliveries.digest_of(faults)}"
            yield _Joined(batch, coverage, waiting is not None, evidence, sound, left_out, lost)


def _is_current(stored: EvaluatedBatch, joined: _Joined, advice: StoredAdvice | None) -> bool:
    """An evaluation from before there was advice stays as it was given."""
    if stored.advice == "none":
        return stored.evidence == joined.evidence.split()[0]  # without the digest of its feed faults
    return (stored.evidence, stored.advice) == (joined.evidence, advice and advice.ruling)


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
    store: Store,
    config: Config,
    version: int,
    baseline: Baseline,
    due: Sequence[tuple[_Joined, StoredAdvice | None]],
) -> Iterator[Result]:
    evaluator, limits = evaluator_of(config, baseline), config.alerts.of(FORECAST)
    by_slice = {key: evaluator.within(key) for key in evaluator.distribution.slices}
    min_rows = baseline.judge.min_rows(config.alerts)
    for (batch, coverage, _, evidence, sound, left_out, lost_rows), advice in due:
        log.debug("Evaluating %s", batch.name)
        counts = coverage.labelled, coverage.acted, coverage.share
        evaluated = partial(EvaluatedBatch, version, batch.name, batch.cadence, batch.day, *counts)
        if waiting := next((rule for rule in WAITING_RULES if rule.applies(coverage)), None):
            summary = wording.waiting(waiting.name, coverage)
            yield Result(evaluated(waiting.status, waiting.name, summary, evidence), {})
            continue
        partitions = sound or batch.partitions
        cohort, rows = cohort_of(config, baseline, evaluator, outcomes.labelled(store, partitions))
        days, slices = len({partition.day for partition in partitions}), {}
        for (column, level), part in by_slice.items():
            name = records.SLICE + column
            levels = rows[name].to_numpy() if name in rows.column_names else []
            if (members := np.flatnonzero(np.asarray(levels, object) == level)).size:
                slices[column, level] = part.evaluate(cohort.take(members), limits, days)
        large = {key: part for key, part in slices.items() if len(part.cohort) >= min_rows}
        action = advice.ruling if advice else None
        whole = evaluator.evaluate(cohort, limits, days)
        mostly_broken = 2 * sum(p.rows for p in partitions) < sum(p.rows for p in batch.partitions)
        one_class = _lacks_a_class(evaluator, cohort)
        measurement = Measurement(
            whole, coverage.labelled >= min_rows, large, action, mostly_broken, one_class, lost_rows > 0
        )
        rule = next(rule for rule in OUTCOME_RULES if rule.applies(measurement))
        summary = wording.measured(rule.name, measurement, config.costs.columns if config.costs else [])
        summary += wording.without(left_out) + without_lost(lost_rows)
        details = {
            "performance": _metric_rows(whole),
            "calibration": _counted(evaluator.by_forecast_bin(cohort)),
            "calibration_tests": _counted(evaluator.calibration_tests(cohort)),
            "private.shifts": _shift_rows(evaluator, cohort) if sound and not one_class else [],
            "slice_performance": [
                row | {"slice": column, "level": level}
                for (column, level), part in slices.items()
                for row in _metric_rows(part)
            ],
        }
        yield Result(evaluated(rule.status, rule.name, summary, evidence, action), details)


def _counted(bins: list[Row]) -> list[Row]:
    """A bin of few records has their count, and no mean that would give their outcomes away."""
    kept = {"position", "bin", "rows"}
    return [{k: v if k in kept or row["rows"] >= MIN_GROUP else None for k, v in row.items()} for row in bins]


def _lacks_a_class(evaluator: Evaluator, cohort: Cohort) -> bool:
    """A score in points is taken to expect the hold-out's event rate."""
    left_alone, usual = cohort.weights > 0, evaluator.labelled.validation.outcomes
    if evaluator.distribution.task == "regression" or usual is None or not left_alone.any():
        return False
    forecasts = cohort.forecasts[left_alone]
    expected = forecasts if metrics.are_probabilities(forecasts) else usual.mean(0)
    return metrics.never_vary(expected, cohort.outcomes[left_alone])


def _shift_rows(evaluator: Evaluator, cohort: Cohort) -> list[Row]:
    left_alone = cohort.weights > 0
    shift = evaluator.estimator.shift(cohort.forecasts[left_alone], cohort.outcomes[left_alone])
    return [{name: values.tolist() for name, values in shift._asdict().items()}] if shift else []


def _metric_rows(evaluation: Evaluation) -> list[Row]:
    cohort, usual = evaluation.cohort, evaluation.usual
    if np.count_nonzero(cohort.weights) < MIN_GROUP:
        return []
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
