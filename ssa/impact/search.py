"""A greedy search for the edits that turn known rows into a batch: reweighting, rewriting or a bad join.

Each round tries the edits on the variables that fit worst, and keeps the one that brings the known rows
closest to the batch, in the shares of all bins and in how well each value fits its row. If whole rows
became commoner, the other inputs move in step and reweighting wins. If one column broke, they do not.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import special

from ssa.arrays import Columns, Floats, Ints, Values
from ssa.drift.relationships import Relationships
from ssa.impact import corruption
from ssa.impact.replay import Candidate, ReplaySet
from ssa.impact.reweighting import effective_sample_size, rake
from ssa.policy import POLICY


@dataclass(frozen=True)
class Clues:
    """What the tests and the data issues say of the inputs, as sets of their names."""

    shifted: set[str]
    """They really moved, so some edit has to account for them."""
    faulty: set[str]
    """They look like feed faults."""
    broken: set[str]
    """They are rewritten without a contest."""
    moved: set[str]
    """They are far from training's, if only as its own days often are."""
    natural: set[str]
    """They moved as the passing of time moves them, so they are only reweighted."""
    gradual: set[str]
    """They crept in over the recent batches, so that an offset is a trend and no sign of damage."""
    accompanied: set[str]
    """They stayed in range while another moved too. Feeds seldom break in several columns at once."""
    novel: set[str]
    """They left training's range with no fault. Training's relationships need not hold in such rows."""


@dataclass(frozen=True, eq=False)
class RootCauseSearch:
    """Distances are Mahalanobis distances, in chi-square units."""

    replay: ReplaySet
    batch: Columns
    days: int
    """How many the batch covers."""
    alpha: float

    @cached_property
    def misfits(self) -> set[str]:
        """The inputs whose values fit the rest of their rows worse than chance and odd days explain."""
        state = self.replay.unedited
        scores = (state.mean_fits - self._fits) / np.sqrt(self._fit_covariance(state).diagonal())
        return {self._relationships.names[j] for j in np.flatnonzero(scores >= POLICY.join_sure).tolist()}

    def run(self, clues: Clues) -> Candidate:
        """The known rows after the best edits.

        A hidden cause, such as a downturn, moves several inputs further than reweighting on any one of them
        does. So if several were rewritten though they still fit their rows, they are reweighted instead.
        """
        best = self._greedy(clues)
        together = (best.rewritten.keys() & clues.accompanied) - self.misfits
        return self._greedy(replace(clues, natural=clues.natural | together)) if len(together) > 1 else best

    def _greedy(self, clues: Clues) -> Candidate:
        state, names = self.replay.unedited, self._relationships.names
        for j in [j for j, name in enumerate(names) if name in clues.broken]:
            state = self._rewritten(state, j)
        for _ in range(POLICY.leading_inputs):
            if not (options := [*self._margin_edits(state, clues), *self._join_edits(state, clues)]):
                break
            state = min(options, key=lambda option: option[0])[1]
        return state

    def _margin_edits(self, state: Candidate, clues: Clues) -> Iterator[tuple[float, Candidate]]:
        """For the inputs that are furthest from the batch, the better of reweighting and rewriting."""
        binning, names = self._relationships.binning, self._relationships.names
        if not (waiting := clues.shifted.intersection(names) - {*state.reweighted, *state.rewritten}):
            return
        known = binning.shares(state.codes, state.weights)
        gaps = (self._shares - known) ** 2 / (self._shares + known + 1e-9)
        furthest = sorted(sorted(map(names.index, waiting)), key=lambda j: -gaps[binning.span(j)].sum())
        for j in furthest[: POLICY.candidates]:
            name, weights = names[j], state.weights
            for k in [j, *map(names.index, state.reweighted)]:  # each step disturbs the earlier margins
                weights = rake(weights, state.codes[k], self._codes[k])
            reweighted = replace(state, weights=weights, reweighted=(*state.reweighted, name))
            rewritten = self._rewritten(state, j)
            as_population, as_damage = self._distance(reweighted, state), self._distance(rewritten, state)
            lone = not state.reweighted and name not in clues.accompanied | clues.gradual
            if name in clues.natural:
                as_damage = math.inf
            elif lone and clues.shifted == {name} and self._is_foreign(state, name, clues):
                as_population = math.inf
            elif name in clues.faulty or (lone and self._is_offset(state, name)):
                as_damage -= POLICY.rewrite_prior
            else:
                allowed = as_damage + POLICY.rewrite_prior + self._noise(reweighted, state, as_damage)
                as_damage = max(allowed, POLICY.population_residual * as_damage * bool(state.reweighted))
            yield min((as_population, reweighted), (as_damage, rewritten), key=lambda option: option[0])

    def _is_foreign(self, state: Candidate, name: str, clues: Clues) -> bool:
        """Whether it looks broken in a way that bins hide, so that reweighting would only seem to fit."""
        return name in clues.faulty or (name in clues.novel and self._is_offset(state, name))

    def _is_offset(self, state: Candidate, name: str) -> bool:
        return corruption.is_shift_or_scale(self._column(state, name), self.batch[name])

    def _noise(self, reweighted: Candidate, state: Candidate, distance: float) -> float:
        """What fewer effective rows can add to a distance, from the moments of a noncentral chi-square."""
        freedom = np.count_nonzero(self._relationships.shares)
        extra = min(max(self._size(state) / self._size(reweighted) - 1, 0), 1)
        return float(freedom * extra + POLICY.sure * math.sqrt(2 * extra * (freedom * extra + 2 * distance)))

    def _join_edits(self, state: Candidate, clues: Clues) -> Iterator[tuple[float, Candidate]]:
        """Regress the fall in the mean fits on the fall that shuffling a column gives.

        The slope, by generalised least squares, is the share of rows that hold another row's value. It is
        replayed less its standard error, since a share that is only just significant is overestimated.
        """
        names, inverse = self._relationships.names, self._fit_precision(state)
        falls = state.mean_fits - self._fits
        misfit, needed = (
            falls @ inverse @ falls,
            max(-special.ndtri(self.alpha / len(names)), POLICY.join_sure) ** 2,
        )
        if misfit < needed:
            return
        scores = falls / np.sqrt(self._fit_covariance(state).diagonal())
        for j in np.argsort(-scores)[: POLICY.candidates].tolist():
            kept_margin = names[j] not in clues.moved or names[j] in state.rewritten
            if scores[j] <= 0 or names[j] in state.misjoined or not kept_margin or clues.novel - {names[j]}:
                continue
            if j not in state.shuffles:
                state.shuffles[j] = state.mean_fits - self._misjoined(state, j, 1).mean_fits
            full = state.shuffles[j]
            score, information = float(falls @ inverse @ full), float(full @ inverse @ full) + 1e-9
            slope = score / information
            share = min(slope, 1)  # a fall beyond that of a whole shuffle is no evidence of one
            gain = share * (2 * score - share * information)
            first = not (state.reweighted or state.rewritten.keys() - {names[j]})
            plain = first or gain >= POLICY.join_explains * misfit
            if share > 0 and gain >= needed and plain and self._has_witnesses(j, full, clues):
                edited = self._misjoined(state, j, slope - information**-0.5)
                misjoined = {**state.misjoined, names[j]: share}
                yield self._distance(state, state) - gain, replace(edited, misjoined=misjoined)

    def _has_witnesses(self, j: int, falls: Floats, clues: Clues) -> bool:
        """A misfit points at one column only if most of those that it goes with have stayed put."""
        ties = np.delete(falls, j).clip(min=0)
        moved = np.delete([name in clues.moved for name in self._relationships.names], j)
        return bool(ties[moved].sum() <= ties[~moved].sum())

    def _rewritten(self, state: Candidate, j: int) -> Candidate:
        name, rng = self._relationships.names[j], np.random.default_rng(j)
        error = math.sqrt(1 / self._size(state))
        column = corruption.rewrite(self._column(state, name), state.weights, self.batch[name], rng, error)
        return self._with(state, j, column)

    def _misjoined(self, state: Candidate, j: int, share: float) -> Candidate:
        rng, column = np.random.default_rng(j), self._column(state, self._relationships.names[j])
        donors = rng.choice(len(column), len(column), p=state.weights / state.weights.sum())
        hit = rng.random(len(column)) < share
        return self._with(state, j, column[np.where(hit, donors, np.arange(len(column)))])

    def _distance(self, option: Candidate, state: Candidate) -> float:
        """A chi-square distance from the batch, in the units of the state that the options start from."""
        shares = self._shares - self._relationships.binning.shares(option.codes, option.weights)
        fits = self._fits - option.mean_fits
        margins = self._size(state) * (shares @ self._relationships.precision @ shares)
        return float(margins + fits @ self._fit_precision(state) @ fits)

    def _with(self, state: Candidate, j: int, column: Values) -> Candidate:
        binning, codes = self._relationships.binning, state.codes.copy()
        codes[j] = binning.variables[j].locate(column) + binning.offsets[j]
        rewritten = {**state.rewritten, self._relationships.names[j]: column}
        return replace(state, codes=codes, fits=self._relationships.fits(codes), rewritten=rewritten)

    def _column(self, state: Candidate, name: str) -> Values:
        return state.rewritten.get(name, self.replay.rows.columns[name])

    def _size(self, state: Candidate) -> float:
        """The effective size of the two samples together."""
        known = self.replay.fitted.distinct_share * effective_sample_size(state.weights)
        return 1 / (1 / len(self._codes[0]) + 1 / known)

    def _fit_covariance(self, state: Candidate) -> Floats:
        between_days = self.replay.fitted.between_day_variance / math.sqrt(self.days)
        return self.replay.unedited.spread / self._size(state) + np.diag(between_days)

    def _fit_precision(self, state: Candidate) -> Floats:
        return np.asarray(np.linalg.inv(self._fit_covariance(state)), np.float64)

    @property
    def _relationships(self) -> Relationships:
        return self.replay.fitted.relationships

    @cached_property
    def _codes(self) -> Ints:
        return self._relationships.binning.codes(self.batch)

    @cached_property
    def _shares(self) -> Floats:
        return self._relationships.binning.shares(self._codes)

    @cached_property
    def _fits(self) -> Floats:
        return np.asarray(self._relationships.fits(self._codes).mean(1, float).round(9))
