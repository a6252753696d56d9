"""Champion against challenger, on records whose outcomes are known."""

import logging
from collections.abc import Callable
from dataclasses import replace
from datetime import date
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ssa.arrays import Floats
from ssa.baseline import Baseline
from ssa.config import Config
from ssa.config.validation import as_location
from ssa.errors import ConfigError, ModelError
from ssa.models import recalibrated
from ssa.performance import cohort
from ssa.performance.metrics import are_probabilities
from ssa.pipeline import locations, records
from ssa.pipeline.evaluating import joining, labelled, measuring
from ssa.pipeline.monitoring import detecting
from ssa.pipeline.reports import ChallengeReport
from ssa.pipeline.steps import baseline_path, draw_dashboard, limited_model, open_store
from ssa.profiling.rows import concatenate
from ssa.profiling.windows import Window
from ssa.sources import tables
from ssa.sources.columns import Column
from ssa.sources.file_sources import digest_of_file, file_source
from ssa.sources.source import MEMORY, MemorySource
from ssa.store import baselines, evaluations, ledger, outcomes
from ssa.wording import outcomes as wording

LOWER_IS_BETTER = {"log_loss", "mae"}
DECIDING = ["roc_auc", "log_loss", "mae", "net_value_per_record"]
log = logging.getLogger(__name__)


def challenge(config: Config, model: Any, training: Any = None, since: date | None = None) -> ChallengeReport:
    """Score both models on the same records, and store the paired difference in each metric.

    `training` is the challenger's own table, which gives its types and the ids to leave out.
    """
    if isinstance(model, str | Path) and Path(model).suffix.lower() in recalibrated.SUFFIXES:
        mapping = recalibrated.read(Path(model))
        version, baseline, rows = _labelled(config, since or date.fromisoformat(mapping["since"].iloc[0]))
        name, forecasts = str(model), _recalibrated(baseline, rows, mapping, str(model))
    else:
        version, baseline, rows = _labelled(config, since)
        name, rows, forecasts = _rescored(config, baseline, rows, model, training, since)
    scored = ~np.isnan(forecasts[:, 0])
    numbered = rows.append_column("at", [np.arange(len(rows))]).filter(scored)
    champion, kept = labelled.cohort_of(config, baseline, labelled.evaluator_of(config, baseline), numbered)
    # Money compares whom each model would act on, among the records that were left alone.
    alone = np.flatnonzero(champion.weights)
    champion = replace(champion.take(alone), acted=None)
    challenger = replace(champion, forecasts=forecasts[kept["at"].to_numpy()[alone]])

    if are_probabilities(champion.forecasts) != are_probabilities(challenger.forecasts):
        # One threshold cannot serve two scales, so the challenger acts on as many records as the champion.
        flagged = float(np.mean(champion.forecasts >= champion.threshold))
        challenger = replace(challenger, threshold=float(np.quantile(challenger.forecasts, 1 - flagged)))
    differences = cohort.paired(champion, challenger)
    before, after = champion.measures, challenger.measures
    metrics = [
        {"metric": name, "champion": before[name].value, "challenger": after[name].value}
        | {"difference": gap.value, "low": gap.low, "high": gap.high}
        for name, gap in differences.items()
        if name not in {"trivial_accuracy", "event_rate"}
    ]
    winner, summary = _decide(differences, len(champion), int((~scored).sum()))
    with open_store(config) as store:
        facts = {"model": name, "records": len(champion), "winner": winner, "baseline": version}
        store.insert("challenges", metrics, challenged_at=store.now, **facts)
    draw_dashboard(config)
    return ChallengeReport(config.name, name, len(champion), winner, summary, pd.DataFrame(metrics))


def _recalibrated(baseline: Baseline, rows: pa.Table, mapping: pd.DataFrame, name: str) -> Floats:
    """A mapping is applied to the stored forecasts, so it needs neither the model nor the files."""
    if mapping["fingerprint"].iloc[0] != f"model {baseline.snapshot.metadata.fingerprint}":
        raise ModelError(f"{name} was not fitted to the current model. Run `ssa recalibrate` again.")
    return recalibrated.apply(
        mapping, rows["forecasts"].combine_chunks().flatten().to_numpy().reshape(len(rows), -1)
    )


def _rescored(
    config: Config, baseline: Baseline, rows: pa.Table, model: Any, training: Any, since: date | None
) -> tuple[str, pa.Table, Floats]:
    """A model's name, the records that it was not trained on, and its forecasts for them."""
    with locations.workspace(config) as folder:
        given = None if training is None else as_location(training)
        source = locations.whole(config, config.training, folder) if given is None else given
        with tables.naming(source, "The training table"):
            read = tables.TrainingTable.read(source, config.reading, config.types, config.named)
    table = read.with_text([config.id]).frame
    if training is not None and config.id in table:
        rows = rows.filter(pc.invert(pc.is_in(rows["id"], tables.key_text(pa.array(table[config.id])))))
    elif training is not None and not since:
        name = source if isinstance(source, str) else "The training table"
        raise ConfigError(f"{name} has no id to leave its rows out by. Give --since: the day after it ends.")
    log.info("Measuring the challenger")
    candidate = limited_model(config, model)
    recipe = config.recipe | {"forecast": None, "slices": (), "bins": {}, "sensitivity": {"rows": 10}}
    as_written = read.with_text(read.amounts).frame.drop(columns=[config.forecast], errors="ignore")
    reading = config.reading.model_copy(update={"decimal": read.decimal}) if read.amounts else config.reading
    rival = Baseline.fit(as_written, model=candidate, **recipe | {"reading": reading})
    ours, theirs = baseline.snapshot.distribution, rival.snapshot.distribution
    if (ours.task, ours.classes) != (theirs.task, theirs.classes):
        raise ModelError(f"Model {candidate.name} does not forecast the same thing as the champion.")
    rows, frame = _reread(config, rival := _keeping_new_text(rival), rows)
    if training is None:  # it may know levels that the champion's training lacks
        rival = _with_columns(rival, lambda column: column.with_categories(frame[column.name]))
    return candidate.name, rows, rival.forecasts(frame)


def _keeping_new_text(baseline: Baseline) -> Baseline:
    """Another model may know a level that is new to this one, and only as the files spell it."""
    levels = {v.name: v.grid.knots for v in baseline.snapshot.distribution.inputs if not v.grid.numeric}
    return _with_columns(
        baseline, lambda column: column.keeping_new_text(levels.get(column.name, column.levels))
    )


def _with_columns(baseline: Baseline, change: Callable[[Column], Column]) -> Baseline:
    metadata = baseline.snapshot.metadata
    changed = replace(metadata, columns=tuple(map(change, metadata.columns)))
    return replace(baseline, snapshot=replace(baseline.snapshot, metadata=changed))


def labelled_table(config: Config, since: date | None = None) -> pd.DataFrame:
    """The inputs, id, day and outcome of the records that can be judged: a table to retrain on."""
    _, baseline, rows = _labelled(config, since)
    facts = baseline.snapshot.metadata
    assert facts.target
    settled = pc.is_valid(rows["outcome"]) if not config.outcomes.only_events else pa.scalar(True)
    baseline = _keeping_new_text(baseline)
    rows, frame = _reread(config, baseline, rows.filter(pc.and_not(settled, rows["acted"])))
    columns = (column.with_categories(frame[column.name]) for column in [*facts.columns, *facts.extra])
    table = {column.name: column.for_model(frame[column.name]) for column in columns}
    for name, column in (config.id, "id"), (config.time, "day"):
        if name and name not in table:
            table[name] = rows[column].to_pandas()
    spelled = facts.output.spelled(np.nan_to_num(rows["outcome"].to_numpy()), facts.target.kind == "number")
    return pd.DataFrame(table).assign(**{facts.target.name: facts.target.for_model(spelled)})


def _labelled(config: Config, since: date | None) -> tuple[int, Baseline, pa.Table]:
    """The current baseline's scored records, in the batches that have all their outcomes."""
    with open_store(config) as store:
        version = baselines.current(store)
        baseline = Baseline.load(baseline_path(config, version))
        complete = {key for key, batch in evaluations.load(store).items() if not batch.waiting}
        today = store.today(config.timezone)
        days = [
            p
            for p in ledger.day_partitions(store)[version]
            if (version, Window.containing(p.day, config.cadence).name if p.dated else p.file) in complete
            if p.day >= (since or date.min) and not measuring.matures(config, p.day, today)
        ]
        if not days or not joining.join(store, config, baseline.snapshot.metadata):
            period = f" since {since}" if since else ""
            raise ConfigError(f"No batch has all its outcomes{period}. Run `ssa evaluate` first.")
        rows = outcomes.labelled(store, days).sort_by([("file", "ascending"), ("row", "ascending")])
    return version, baseline, rows


def _reread(config: Config, baseline: Baseline, rows: pa.Table) -> tuple[pa.Table, pd.DataFrame]:
    """Inputs come from the files and tables where those are as they were, and else from the store."""
    with open_store(config) as store:
        holdings = [holding for holding in ledger.holdings(store) if not holding.partition.expired]
        entries = [entry for entry in ledger.entries(store).values() if not entry.file.startswith(MEMORY)]
    given = {MemorySource(t).digest: t for t in config.batches if not isinstance(t, str)}
    columns, kept, frames = baseline.snapshot.metadata.batch_columns, [], []
    with locations.workspace(config) as folder:
        for file in rows["file"].unique().to_pylist():
            held = [holding for holding in holdings if holding.partition.file == file]
            digest, own = held[0].partition.digest, rows.filter(pc.field("file") == file)
            names = (entry.file for entry in entries if entry.digest == digest)
            copies = (
                (n, file_source(n, config.anchor).whole(folder)) for n in names if locations.exists(config, n)
            )
            intact = (path for name, path in copies if digest_of_file(name, path) == digest)
            with tables.naming(file, ""):
                if (table := next(intact, given.get(digest))) is not None:
                    table = detecting.with_history(config, baseline, table, columns, file)
                    frames.append(
                        tables.read_frame(table, columns, config.reading).take(own["row"].to_numpy())
                    )
                elif (stored := records.inputs_of(config, held, columns)) is not None:
                    frames.append(stored.loc[own["row"].to_numpy()])
                else:
                    log.warning("%s is left out: it is gone, or has changed since it was scored", file)
                    continue
            kept.append(own)
    if not kept:
        tabled = any(holding.partition.file.startswith(MEMORY) for holding in holdings)
        raise ConfigError(
            f"No labelled records are left to use.{' Tables are read again from `batches`.' * tabled}"
        )
    return pa.concat_tables(kept), concatenate(frames).reset_index(drop=True)


def _decide(differences: dict[str, cohort.Measure], count: int, unscored: int) -> tuple[str | None, str]:
    """A model wins if it is significantly better in some deciding metric, and worse in none."""
    gaps = {name: differences[name] for name in DECIDING if name in differences}
    better = [n for n, gap in gaps.items() if (gap.high < 0 if n in LOWER_IS_BETTER else gap.low > 0)]
    worse = [n for n, gap in gaps.items() if (gap.low > 0 if n in LOWER_IS_BETTER else gap.high < 0)]
    winner = None if bool(better) == bool(worse) else "challenger" if better else "champion"
    return winner, wording.challenge(better, worse, count, unscored)
