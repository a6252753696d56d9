"""The `Baseline` class."""

import copy
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ssa.arrays import Floats, Ints
from ssa.baseline import fitting, folder
from ssa.baseline.comparison import Comparison
from ssa.baseline.explaining import Explainer
from ssa.baseline.snapshot import Snapshot
from ssa.config.explain import ReasonSettings
from ssa.config.recipe import Reading, Recipe
from ssa.config.thresholds import Thresholds
from ssa.config.validation import parse
from ssa.decision.judge import Judge
from ssa.detectors import events
from ssa.detectors.detector_set import DetectorSet
from ssa.drift.fitted import Fitted
from ssa.errors import ConfigError, ModelError
from ssa.explain.importance import compare_rankings
from ssa.explain.surrogate import Surrogate
from ssa.models.loading import resolve
from ssa.models.model import Model
from ssa.models.outputs import logged_output
from ssa.models.scoring import BatchScorer, Scorer
from ssa.profiling.profile import Profile
from ssa.sources import tables
from ssa.sources.columns import Column
from ssa.sources.files import Table
from ssa.sources.header import IfPresent

VERIFIED_ROWS = 2_000


@dataclass(frozen=True, eq=False)
class ScoredChunk:
    """Rows of a chunk: the baseline's columns, their forecasts, and their positions in the table."""

    chunk: tables.Chunk
    frame: pd.DataFrame
    forecasts: Floats
    positions: Ints

    def take(self, rows: Ints) -> "ScoredChunk":
        """Some of the rows."""
        return ScoredChunk(self.chunk, self.frame.take(rows), self.forecasts[rows], self.positions[rows])


@dataclass(frozen=True, eq=False, repr=False)
class Baseline:
    """An immutable snapshot of a model's training data, and of what drives its forecasts."""

    snapshot: Snapshot
    model: Model | None = None

    @classmethod
    def fit(
        cls, training: Table, *, model: Any = None, holdout: Table | None = None, **recipe: Any
    ) -> "Baseline":
        """Take a baseline.

        A table is a DataFrame, Arrow data or a path. `model` has `predict_proba` or `predict`, or is a
        function of a DataFrame, a path, a "module:callable", or a list of (model, weight) pairs. With no
        model, give `forecast`: the column of logged forecasts. `holdout` holds rows that the model was not
        fitted on. The other keywords are the config's: `target`, `positive`, `id`, `time`, `timezone`,
        `threshold`, `slices`, `inputs`, `ignore`, `types`, `bins`, `reading`, `sensitivity`, `detectors`
        and `side_tables`.
        """
        settings = parse(Recipe, recipe, "Baseline.fit")
        if model is None and settings.forecast is None:
            raise ConfigError("Baseline.fit needs `model`, or `forecast`: the column of logged forecasts.")
        adapted = None if model is None else resolve(model)
        return cls(fitting.fit(training, holdout, adapted, settings), adapted)

    @classmethod
    def load(cls, path: str | os.PathLike[str], *, model: Any = None) -> "Baseline":
        """Open a saved baseline. A model that no longer gives the baseline's forecasts is refused."""
        baseline = cls(folder.load(Path(path)), None if model is None else resolve(model))
        if baseline.model:
            baseline._verify(baseline.model)
        return baseline

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a new folder of JSON and Parquet files. The model is not among them."""
        folder.save(self.snapshot, Path(path))

    @property
    def importance(self) -> pd.DataFrame:
        """The inputs, ranked by their mean absolute effect on the forecast."""
        return self.snapshot.importance.copy()

    @property
    def segments(self) -> pd.DataFrame:
        """Each input's segments, with their share of training and their mean effect."""
        return self.snapshot.segments.drop(columns="effects")

    @property
    def interactions(self) -> pd.DataFrame:
        """Pairs of watched inputs, ranked by how much each one's effect depends on the other."""
        return self.snapshot.interactions.copy()

    @property
    def clusters(self) -> pd.DataFrame:
        """Groups of records that the model treats alike, each described by its leading segments."""
        return self.snapshot.clusters.copy()

    @property
    def findings(self) -> pd.DataFrame:
        """Signs that the model is too good to be true, each graded "leak" or "review"."""
        return self.snapshot.findings.copy()

    @property
    def forecast_bins(self) -> pd.DataFrame:
        """The forecast's bins. Each holds the values over `lower`, up to and including `upper`."""
        rows = [
            (variable.name, bin.name, i + 1, bin.lower, bin.upper, share)
            for variable in self.snapshot.distribution.forecasts
            for i, (bin, share) in enumerate(zip(variable.bins, variable.shares, strict=True))
            if share
        ]
        bins = pd.DataFrame(rows, columns=["variable", "bin", "position", "lower", "upper", "share"])
        return bins.astype({"lower": float, "upper": float})

    @property
    def suite(self) -> dict[str, Any]:
        """The data checks that training implies: `great_expectations.ExpectationSuite(**baseline.suite)`."""
        return copy.deepcopy(self.snapshot.suite)

    @property
    def task(self) -> str:
        """Either "binary", "multiclass" or "regression"."""
        return self.snapshot.metadata.output.task

    @property
    def surrogate_r2(self) -> float | None:
        """With no model: the share of the logged forecasts' variance that the surrogate explains."""
        return self.snapshot.metadata.surrogate_r2

    def compare(
        self, batch: Table, *, alerts: Mapping[str, Any] | None = None, earlier: Table | None = None
    ) -> Comparison:
        """Test a batch for drift. `alerts` overrides thresholds, as it does in the config.

        `earlier` holds the events before the batch, for detectors' windows to look back on.
        """
        metadata, distribution = self.snapshot.metadata, self.snapshot.distribution
        thresholds = parse(Thresholds, dict(alerts or {}), "alerts")
        thresholds.check_names([variable.name for variable in distribution.variables])
        table = self._with_scores(batch, "The batch", metadata.batch_columns, earlier)
        roles = {"time": metadata.time and IfPresent(metadata.time), "zone": metadata.timezone}
        with tables.naming(batch, "The batch"):
            chunks = self.read(table, metadata.batch_columns, metadata.reading, **roles)
            profiles = [self.profile(scored, scored.chunk.dates) for scored in chunks]
        verdict = self.judge.judge(Profile.total(profiles), thresholds, metadata.threshold)
        return Comparison.of(verdict, metadata.threshold)

    def read(
        self, table: Table, columns: Sequence[Column], reading: Reading, **roles: Any
    ) -> Iterator[ScoredChunk]:
        """Read and score a batch a chunk at a time, for `compare` and for a monitor's runs alike.

        `columns` are the baseline's and any others. `roles` are `key`, `time` and `zone` of `read_chunks`.
        """
        names = [column.name for column in self.snapshot.metadata.batch_columns]
        for chunk in tables.read_chunks(table, columns, reading, **roles):
            frame = chunk.frame if len(columns) == len(names) else chunk.frame[names]
            yield ScoredChunk(chunk, frame, self.forecasts(frame), chunk.start + np.arange(len(frame)))

    def profile(self, scored: ScoredChunk, days: frozenset[date]) -> Profile:
        """Count scored rows into the baseline's bins, and sample them."""
        return Profile.of(self.snapshot.distribution, scored.frame, scored.forecasts, scored.positions, days)

    @cached_property
    def judge(self) -> Judge:
        return Judge(Fitted(self.snapshot.distribution, self.snapshot.labelled), self._replayed)

    def _replayed(self, frame: pd.DataFrame) -> Floats:
        # Without its model, as for a late file under an earlier baseline, the surrogate replays.
        return (self._scorer if self.model else self._surrogate)(frame)

    def explain(
        self,
        records: Table,
        top: int = 4,
        method: str = "local",
        *,
        earlier: Table | None = None,
        **options: Any,
    ) -> pd.DataFrame:
        """Each record's reasons: up to `top` segments that push its forecast up, the strongest first.

        "local" uses the record's own effects; "table" looks up each segment's mean effect, with no model
        call. The other keywords are the config's: `direction`, `for_class`, `wording` and `groups`.
        """
        settings = parse(ReasonSettings, {"top": top, "method": method, **options}, "Baseline.explain")
        return self._for_each_chunk(records, self.explainer(settings).explain, earlier)

    def nudges(self, records: Table, *, for_class: Any = None, earlier: Table | None = None) -> pd.DataFrame:
        """A row for each record and input, with its segment, nudge and effect, ready to pivot."""
        explainer = self.explainer(ReasonSettings(for_class=for_class))
        return self._for_each_chunk(records, explainer.nudges, earlier)

    def compare_ranking(self, earlier: "Baseline") -> pd.DataFrame:
        """What moved between an earlier baseline's ranking and this one's."""
        return compare_rankings(earlier.snapshot.importance, self.snapshot.importance)

    def explainer(self, settings: ReasonSettings) -> Explainer:
        """An explainer that calls the model, or for logged forecasts a surrogate."""
        logged_only = self.snapshot.metadata.model is None
        return Explainer(self.snapshot, settings, lambda: self._surrogate if logged_only else self._scorer)

    @cached_property
    def input_detectors(self) -> DetectorSet | None:
        """The detectors whose scores are read as columns, and those that they rest on."""
        detectors, names = self.snapshot.detector_set, {c.name for c in self.snapshot.metadata.batch_columns}
        return detectors.only(names) if detectors and names & detectors.plan.detectors.keys() else None

    def _with_scores(
        self, table: Table, role: str, columns: Sequence[Column], earlier: Table | None
    ) -> Table:
        """A table, with those of its columns that are detectors worked out."""
        if not (detector_set := self.input_detectors):
            return table
        plan = detector_set.plan
        with tables.naming(table if earlier is None else earlier, "The earlier events"):
            before = [] if earlier is None else [events.read(plan, events.load(plan, earlier))]
        with tables.naming(table, role):
            loaded = events.load(plan, table, [column.name for column in columns])
            return detector_set.add_scores(loaded, events.joined([events.read(plan, loaded), *before]))

    def _for_each_chunk(
        self, records: Table, work: Callable[[pd.DataFrame], pd.DataFrame], earlier: Table | None
    ) -> pd.DataFrame:
        metadata = self.snapshot.metadata
        scored = self._with_scores(records, "The records", metadata.columns, earlier)
        with tables.naming(records, "The records"):
            chunks = tables.read_chunks(scored, metadata.columns, metadata.reading)
            parts = [(work(chunk.frame), chunk.start) for chunk in chunks]
        return pd.concat([part.assign(row=part["row"] + start) for part, start in parts], ignore_index=True)

    @cached_property
    def _surrogate(self) -> Surrogate:
        training = self.snapshot.labelled.training
        tested = {variable.name for variable in self.snapshot.distribution.inputs}
        names = [name for name in training.frame.columns if name in tested]
        return Surrogate.fit(training.frame[names], training.forecasts)

    def forecasts(self, frame: pd.DataFrame) -> Floats:
        """The logged forecasts of a frame that has been read, or else the model's."""
        metadata = self.snapshot.metadata
        if metadata.logged:
            return metadata.output.forecasts(logged_output(frame, metadata.logged.name), metadata.logged.name)
        return self._scorer(frame)

    @cached_property
    def _scorer(self) -> BatchScorer:
        metadata = self.snapshot.metadata
        if self.model is None:
            raise ModelError(f"This baseline scores with {metadata.model}. Pass it as `model` when loading.")
        scorer = Scorer(self.model, metadata.columns, metadata.output)
        example = self.snapshot.labelled.training.frame[:1]
        return BatchScorer(scorer, self.snapshot.distribution.inputs, example)

    def _verify(self, model: Model) -> None:
        """Compare behaviour, not bytes: that covers functions too, and lets a model be saved again."""
        if self.snapshot.metadata.model is None:
            raise ModelError("This baseline was taken from logged forecasts. Take a new one with the model.")
        changed = f"Model {model.name} has changed since its baseline was taken"
        remedy = "Restore the earlier model, or take a new baseline with `ssa baseline` or `Baseline.fit`."
        training = self.snapshot.labelled.training
        expected = training.forecasts[:VERIFIED_ROWS]
        try:
            forecasts = self._scorer.score(training.frame[:VERIFIED_ROWS])
        except ModelError as error:
            raise ModelError(f"{changed}. {remedy} {error}", public=f"{changed}. {remedy}") from None
        same = np.isclose(forecasts, expected, rtol=1e-5, atol=1e-6 * np.abs(expected).max()).all(1)
        if not same.all():
            rows = f"{np.count_nonzero(~same):,} of {len(forecasts):,} training rows"
            raise ModelError(f"{changed}: it gives other forecasts for {rows}. {remedy}")

    def _repr_html_(self) -> str:
        from ssa.markup.rendering import for_notebook

        importance, findings = self.importance.to_dict("records"), self.findings.to_dict("records")
        return for_notebook("baseline.html", task=self.task, importance=importance, findings=findings)

    def __repr__(self) -> str:
        distribution = self.snapshot.distribution
        watched = [variable.name for variable in distribution.inputs if variable.name in distribution.watched]
        return f"<Baseline: {self.task}, {len(distribution.inputs)} inputs, watching {', '.join(watched)}>"
