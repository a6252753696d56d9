"""What a baseline holds. It is all plain data: no model and no pickle."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from ssa.config.explain import Sensitivity
from ssa.config.recipe import Reading
from ssa.detectors.detector_set import DetectorSet
from ssa.models.outputs import Output
from ssa.profiling.distribution import Distribution
from ssa.profiling.labelled import LabelledRows
from ssa.sources.columns import Column


@dataclass(frozen=True)
class Metadata:
    """How to read and score a batch, and what the baseline was fitted from. Its fields are saved by name."""

    columns: tuple[Column, ...]
    """What the model takes, in its order. Keys and times among them are passed on but not tested."""
    extra: tuple[Column, ...]
    """The columns that are read only to cut slices."""
    logged: Column | None
    """The column of logged forecasts, if batches carry them."""
    output: Output
    target: Column | None
    time: str | None
    timezone: str
    threshold: float | None
    reading: Reading
    sensitivity: Sensitivity
    model: str | None
    fingerprint: str
    """A digest of the forecasts for the sample."""
    surrogate_r2: float | None
    training_rows: int
    holdout_rows: int | None

    @property
    def batch_columns(self) -> list[Column]:
        """Every column that is read from a batch."""
        return [*self.columns, *self.extra, *([self.logged] if self.logged else [])]


@dataclass(frozen=True, eq=False)
class Snapshot:
    """A fitted baseline. The tables are those that `Baseline` gives under the same names."""

    metadata: Metadata
    distribution: Distribution
    labelled: LabelledRows
    findings: pd.DataFrame
    suite: dict[str, Any]
    """A Great Expectations suite, in its JSON form."""
    detector_set: DetectorSet | None
    """The detectors, with their side tables as they were."""
    importance: pd.DataFrame
    segments: pd.DataFrame
    interactions: pd.DataFrame
    clusters: pd.DataFrame
