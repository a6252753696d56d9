"""What is fitted from a baseline's labelled rows. Each part is worked out on first use."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from ssa.arrays import Array, Columns, Floats, Ints
from ssa.drift.multivariate import Pockets
from ssa.drift.partners import Partners
from ssa.drift.relationships import Relationships
from ssa.drift.seasonality import Departure, Seasonality
from ssa.drift.statistics import ranks
from ssa.drift.univariate import Drift
from ssa.policy import POLICY
from ssa.profiling.binning import Binning
from ssa.profiling.bins import SEGMENTS
from ssa.profiling.distribution import Distribution, Slice
from ssa.profiling.labelled import LabelledRows
from ssa.profiling.profile import Profile
from ssa.profiling.rows import Rows


@dataclass(frozen=True, eq=False)
class Fitted:
    """A baseline's, or one of its slices'. A slice shares the relationships and pockets of the `whole`."""

    distribution: Distribution
    labelled: LabelledRows
    whole: "Fitted | None" = None
    also_related: frozenset[str] = frozenset()
    """Inputs that `relationships` covers beside the most important."""

    def within(self, key: Slice) -> "Fitted":
        """The same for one slice."""
        return Fitted(self.distribution.within(key), self.labelled.within(key), self)

    def relating(self, names: Sequence[str]) -> "Fitted":
        """The same, with relationships that cover these inputs too, or the first of them if they are many."""
        unrelated = [name for name in dict.fromkeys(names) if name not in self.relationships.names]
        if not (others := unrelated[: POLICY.max_related_inputs]):
            return self
        return replace(self, whole=self.whole and self.whole.relating(others), also_related=frozenset(others))

    def parted(self, batch: Columns) -> list[str]:
        """The inputs that may have a bad join, if there are some that `relationships` leaves out."""
        return (
            self._partners.parted(batch) if len(self.distribution.inputs) > POLICY.max_related_inputs else []
        )

    @cached_property
    def _partners(self) -> Partners:
        return Partners.fit(self.distribution.inputs, self.labelled.validation.columns)

    @cached_property
    def relationships(self) -> Relationships:
        if self.whole:
            return self.whole.relationships
        others = [variable for variable in self.distribution.inputs if variable.name in self.also_related]
        return Relationships.fit([*self.leading.variables, *others], self._fitting_columns)

    @cached_property
    def pockets(self) -> Pockets:
        inputs = self.distribution.inputs
        return self.whole.pockets if self.whole else Pockets.fit(inputs, self._fitting_columns)

    @cached_property
    def seasonality(self) -> Seasonality | None:
        """None unless training has dates, and some variable differs from day to day."""
        distribution, training = self.distribution, self.labelled.training
        if training.days is None:
            return None
        derived = {forecast.name: distribution.watched for forecast in distribution.forecasts}
        return Seasonality.fit(distribution.variables, distribution.columns(training), training.days, derived)

    def against_comparable_days(self, profile: Profile) -> tuple[dict[str, Drift], Departure]:
        """Each seasonal variable's drift from training's comparable days, and how usual that is."""
        training = self.labelled.training
        if not (profile.rows and profile.days and self.seasonality and training.days is not None):
            return {}, Departure()
        departure = self.seasonality.departure(profile.histograms, profile.days)
        rows = np.flatnonzero(self.seasonality.comparable(training.days, profile.days))
        columns = self.distribution.columns(training)
        drifts = {
            v.name: Drift.measure(v.recounted(v.grid.count(columns[v.name][rows])), counts)
            for v, counts in zip(self.distribution.variables, profile.histograms, strict=True)
            if v.name in departure.ratios
        }
        return drifts, departure

    def is_daily(self, name: str) -> bool:
        """Whether one value of an input, or none, often fills a training day or nearly so."""
        training = self.labelled.training
        if training.days is None:
            return False
        values = pd.Series(pd.factorize(training.columns[name])[0])
        days = values.groupby(training.days)
        counts, sizes = days.value_counts(), days.size()
        # A value that fills most of all the rows fills most of a day by chance.
        overall = values.value_counts(normalize=True)
        usual = counts.index.get_level_values(1).isin(overall.index[overall >= 0.5])
        shares = counts.div(sizes, level=0)
        filled = ((shares == 1) | (~usual & (shares >= 1 - POLICY.large_share))).groupby(level=0).any()
        return bool(filled[sizes >= POLICY.min_cell_rows].mean() >= POLICY.material_share)

    @cached_property
    def between_day_variance(self) -> Floats:
        """How much each input's mean fit varies from one training day to another, beyond sampling."""
        relationships, training = self.relationships, self.labelled.training
        if not self.seasonality:
            return np.zeros(len(relationships.names))
        fits = pd.DataFrame(relationships.fits(relationships.binning.codes(training.columns)).T, dtype=float)
        days = fits.groupby(training.days)
        between = (days.mean().var() - days.var().mean() * (1 / days.size()).mean()).fillna(0).clip(lower=0)
        # Days have long tails, so the variance is scaled to put training's worst day at the edge of chance.
        worst = ((fits.mean() - days.mean().min()) / POLICY.sure) ** 2
        return np.nan_to_num(worst * between / days.mean().var())

    @cached_property
    def replay_rows(self) -> Rows:
        """The validation rows, cut down or repeated. Repeats average out the luck of a replay."""
        validation = self.labelled.validation
        return validation.take(np.arange(POLICY.replay_rows) % len(validation))

    @cached_property
    def distinct_share(self) -> float:
        """The share of the replay rows that are not repeats."""
        return min(len(self.labelled.validation) / POLICY.replay_rows, 1)

    @cached_property
    def replay_fits(self) -> tuple[Ints, Array]:
        """The replay rows' bins in `relationships`, and how well each value fits its row."""
        codes = self.relationships.binning.codes(self.replay_rows.columns)
        return codes, self.relationships.fits(codes)

    @cached_property
    def leading(self) -> Binning:
        """The most important inputs' segments."""
        return Binning(self.distribution.inputs[: POLICY.max_related_inputs])

    @cached_property
    def segments(self) -> Binning:
        """The leading inputs' segments, and the forecast's."""
        return Binning([*self.leading.variables, self.distribution.forecasts[0].recut(SEGMENTS)])

    def predicted_ranks(self, segments: Ints) -> Floats:
        """The rank of the forecast that each row's leading inputs suggest, less the mean rank."""
        return np.asarray(self._rank_slopes.take(segments[: len(self.leading.variables)]).sum(0))

    @cached_property
    def _rank_slopes(self) -> Floats:
        """A ridge regression on training's segments."""
        binning, rows = self.leading, self.labelled.fitting_rows
        if self.whole:
            return self.whole._rank_slopes
        codes, centred = (
            binning.codes(self._fitting_columns),
            ranks(self.labelled.training.forecasts[:rows, 0]),
        )
        gram = rows * binning.pairs(codes) + POLICY.min_cell_rows * np.eye(binning.size)
        return np.asarray(np.linalg.solve(gram, binning.indicators(codes).T @ (centred - 0.5)), np.float64)

    @cached_property
    def replay_segments(self) -> Ints:
        return self.segments.codes(self.distribution.columns(self.replay_rows))

    @cached_property
    def thin_share(self) -> float:
        """The share of the replay rows in thin pockets."""
        return float(self.pockets.inside(self.replay_segments).mean())

    @property
    def _fitting_columns(self) -> Columns:
        rows = self.labelled.fitting_rows
        return {name: values[:rows] for name, values in self.labelled.training.columns.items()}
