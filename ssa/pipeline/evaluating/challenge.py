"""Champion against challenger, on records whose outcomes are known."""

import logging
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ssa.baseline import Baseline
from ssa.config import Config
from ssa.errors import ConfigError, ModelError
from ssa.formatting import counted, listing
from ssa.models.loading import resolve
from ssa.performance import cohort
from ssa.performance.metrics import are_probabilities
from ssa.pipeline import locations
from ssa.pipeline.deliveries import digest_of_file
from ssa.pipeline.evaluating import joining, measuring
from ssa.pipeline.monitoring import detecting
from ssa.pipeline.steps import baseline_path, draw_dashboard, open_store
from ssa.profiling.batches import DayPartition
from ssa.profiling.rows import concatenate
from ssa.profiling.windows import Window
from ssa.sources import tables
from ssa.store import baselines, evaluations, ledger, outcomes
from ssa.store.database import Row
from ssa.wording.outcomes import NAMES

LOWER_IS_BETTER = {"log_loss", "mae"}
DECIDING = ["roc_auc", "log_loss", "mae", "net_value_per_record"]
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class ChallengeReport:
    monitor: str
    challenger: str
    records: int
    winner: str | None
    """champion, challenger, or None if the records cannot tell."""
    summary: str
    metrics: list[Row]


def challenge(
    config: Config, model: str, *, training: str | None = None, since: date | None = None
) -> ChallengeReport:
    """`training` is the challenger's own table, which gives its types and the ids to leave out."""
    version, baseline, rows = _labelled(config, since)
    with locations.workspace(config) as folder:
        source = training or locations.fetch(config, config.training, folder)
        with tables.naming(source, ""):
            table = tables.read_training(source, config.reading, config.types, config.named)
    if training and config.id in table:
        rows = rows.filter(pc.invert(pc.is_in(rows["id"], tables.key_text(pa.array(table[config.id])))))
    elif training and not since:
        raise ConfigError(
            f"{training} has no id to leave its rows out by. Give --since: the day after it ends."
        )
    log.info("Measuring the challenger")
    recipe = config.recipe | {"forecast": None, "slices": (), "sensitivity": {"rows": 10}}
    if config.forecast in table:
        table = table.drop(columns=config.forecast)
    rival = Baseline.fit(table, model=resolve(model), **recipe)
    if (rival.task, rival.snapshot.distribution.classes) != (
        baseline.task,
        baseline.snapshot.distribution.classes,
    ):
        raise ModelError(f"Model {model} does not forecast the same thing as the champion.")
    rows, frame = _reread(config, rival, rows)
    forecasts = rival.forecasts(frame)
    scored = ~np.isnan(forecasts[:, 0])
    evaluator = measuring.evaluator_of(config, baseline)
    champion, kept = measuring.cohort_of(
        config, baseline, evaluator, rows.append_column("at", [np.arange(len(rows))]).filter(scored)
    )
    # Money compares whom each model would act on, among the records that were left alone.
    alone = np.flatnonzero(champion.weights)
    champion = replace(champion.take(alone), acted=None)
    challenger = replace(champion, forecasts=forecasts[kept["at"].to_numpy()[alone]])

    if are_probabilities(champion.forecasts) != are_probabilities(challenger.forecasts):
        # One threshold cannot serve two scales, so the challenger acts on as many records as the champion.
        flagged = float(np.mean(champion.forecasts >= champion.threshold))
        challenger = replace(challenger, threshold=float(np.quantile(challenger.forecasts, 1 - flagged)))
    differences = cohort.paired(champion, challenger)
    metrics = [
        {
            "metric": name,
            "champion": champion.measures[name].value,
            "challenger": challenger.measures[name].value,
        }
        | {"difference": gap.value, "low": gap.low, "high": gap.high}
        for name, gap in differences.items()
        if name not in {"trivial_accuracy", "event_rate"}
    ]
    winner, summary = _decide(differences, len(champion), int((~scored).sum()))
    with open_store(config) as store:
        facts = {"model": model, "records": len(champion), "winner": winner}
        store.insert("challenges", metrics, baseline=version, challenged_at=store.now, **facts)
    draw_dashboard(config)
    return ChallengeReport(config.name, model, len(champion), winner, summary, metrics)


def labelled_table(config: Config, since: date | None = None) -> pd.DataFrame:
    """The inputs, id, day and outcome of the records that can be judged: a table to retrain on."""
    _, baseline, rows = _labelled(config, since)
    facts = baseline.snapshot.metadata
    assert facts.target
    settled = pc.is_valid(rows["outcome"]) if not config.outcomes.only_events else pa.scalar(True)
    rows, frame = _reread(config, baseline, rows.filter(pc.and_not(settled, rows["acted"])))
    table = {column.name: column.for_model(frame[column.name]) for column in [*facts.columns, *facts.extra]}
    for name, column in (config.id, "id"), (config.time, "day"):
        if name and name not in table:
            table[name] = rows[column].to_pandas()
    spelled = facts.output.spelled(np.nan_to_num(rows["outcome"].to_numpy()), facts.target.kind == "number")
    return pd.DataFrame(table).assign(**{facts.target.name: facts.target.for_model(spelled)})


def _labelled(config: Config, since: date | None) -> tuple[int, Baseline, pa.Table]:
    with open_store(config) as store:
        version = baselines.current(store)
        baseline = Baseline.load(baseline_path(config, version))
        complete, today = (
            evaluations.complete(store, version),
            store.today(config.timezone),
        )
        pieces = [
            piece
            for piece in ledger.pieces(store).get(version, [])
            if _names(config, piece) in complete
            and piece.day >= (since or date.min)
            and not measuring.matures(config, piece.day, today)
        ]
        if not pieces or not joining.join(store, config, baseline.snapshot.metadata):
            raise ConfigError(
                "No batch has all its outcomes"
                + (f" since {since}" if since else "")
                + ". Run `ssa evaluate` first."
            )
        rows = outcomes.labelled(store, pieces).sort_by([("file", "ascending"), ("row", "ascending")])
    return version, baseline, rows


def _names(config: Config, piece: DayPartition) -> str:
    """The smallest batch that a piece is judged in."""
    return Window.containing(piece.day, config.cadence).name if piece.dated else piece.file


def _reread(config: Config, baseline: Baseline, rows: pa.Table) -> tuple[pa.Table, pd.DataFrame]:
    """The store keeps no inputs, so they come from the files, where those are as they were."""
    with open_store(config) as store:
        digests = {piece.file: piece.digest for own in ledger.pieces(store).values() for piece in own}
        entries = ledger.entries(store).values()
    columns = baseline.snapshot.metadata.batch_columns

    def parts(folder: Path) -> Iterator[tuple[pa.Table, pd.DataFrame]]:
        for file in rows["file"].unique().to_pylist():
            names = (entry["file"] for entry in entries if entry["digest"] == digests[file])
            copies = ((n, locations.fetch(config, n, folder)) for n in names if locations.exists(config, n))
            path = next((path for name, path in copies if digest_of_file(name, path) == digests[file]), None)
            if path is None:
                log.warning("%s is left out: it is gone, or has changed since it was scored", file)
                continue
            own = rows.filter(pc.field("file") == file)
            with tables.naming(file, ""):
                yield (
                    own,
                    tables.read_frame(
                        detecting.with_history(config, baseline, path, columns, file), columns, config.reading
                    ).take(own["row"].to_numpy()),
                )

    with locations.workspace(config) as folder:
        found = list(parts(folder))
    if not found:
        raise ConfigError("No labelled records are left to use.")
    return pa.concat_tables(own for own, _ in found), concatenate([frame for _, frame in found]).reset_index(
        drop=True
    )


def _decide(differences: dict[str, cohort.Measure], records: int, unscored: int) -> tuple[str | None, str]:
    gaps = {name: differences[name] for name in DECIDING if name in differences}
    names = {name: NAMES.get(name, "money") for name in gaps}
    better = [names[n] for n, gap in gaps.items() if (gap.high < 0 if n in LOWER_IS_BETTER else gap.low > 0)]
    worse = [names[n] for n, gap in gaps.items() if (gap.low > 0 if n in LOWER_IS_BETTER else gap.high < 0)]
    over = f"Over {counted(records, 'record')}" + f", leaving out {unscored:,} that it cannot score" * bool(
        unscored
    )
    if better and not worse:
        promote = "To promote it, put it and its training table in the config, and run `ssa baseline`."
        return "challenger", f"{over}, the challenger is better in {listing(better)}. {promote}"
    if worse and not better:
        return "champion", f"{over}, the challenger is worse in {listing(worse)}. Keep the champion."
    mixed = (
        f"is better in {listing(better)} and worse in {listing(worse)}"
        if better
        else "is neither better nor worse"
    )
    return None, f"{over}, the challenger {mixed}."
