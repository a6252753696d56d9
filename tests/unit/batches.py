"""A baseline with a known model, and batches to judge against it.

Income, debt and spending go together. The model uses debt and the region, and nothing uses noise.
"""

from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
from scipy import special

from ssa.arrays import columns_of
from ssa.config.thresholds import Limits, Thresholds
from ssa.decision.judge import Judge
from ssa.decision.rules import Evidence, decide
from ssa.decision.verdict import Verdict
from ssa.drift.fitted import Fitted
from ssa.drift.testing import run_tests
from ssa.impact.assessment import Impact
from ssa.impact.replay import Harm
from ssa.impact.root_cause import RootCause
from ssa.policy import POLICY
from ssa.profiling.bins import FORECAST_BINS, Variable
from ssa.profiling.distribution import FORECAST, Distribution
from ssa.profiling.labelled import LabelledRows
from ssa.profiling.profile import Profile
from ssa.profiling.rows import Rows

DEFAULTS = Thresholds()


def customers(rows=1000, seed=1):
    rng = np.random.default_rng(seed)
    wealth = rng.normal(size=rows)
    return pd.DataFrame(
        {
            "debt": 50 + 8 * wealth + rng.normal(0, 3, rows),
            "income": 90 + 10 * wealth + rng.normal(0, 4, rows),
            "spending": 60 + 6 * wealth + rng.normal(0, 3, rows),
            "region": pd.Categorical(rng.choice(["north", "south", "west"], rows)),
            "noise": np.where(rng.random(rows) < 0.2, np.nan, rng.uniform(1, 2, rows)),
        }
    )


def indebted(rows=1000):
    """Another population: whole rows with more debt have become commoner."""
    frame = customers(8 * rows)
    return frame.sample(rows, weights=special.expit((frame["debt"] - 54) / 4), replace=True, random_state=0)


def changed(**columns):
    return customers().assign(**columns)


def score(frame):
    odds = 0.2 * (frame["debt"].fillna(50).clip(0, 100) - 52) + 0.3 * (frame["region"] == "west")
    return special.expit(odds.to_numpy(float))[:, None]


@cache
def fitted(held_out=True):
    training, holdout = (customers(3000, seed) for seed in (100, 101))
    forecasts = score(holdout)
    outcomes = (np.random.default_rng(102).random(forecasts.shape) < forecasts).astype(float)
    distribution = Distribution(
        inputs=tuple(Variable.fit(name, values) for name, values in columns_of(training).items()),
        forecasts=(Variable.fit(FORECAST, forecasts[:, 0], bins=FORECAST_BINS),),
        watched=frozenset({"debt", "income", "region"}),
        task="binary",
        classes=(),
        held_out=held_out,
        logged=False,
    )
    known = Rows(columns_of(training), score(training))
    validation = Rows(columns_of(holdout), forecasts, outcomes)
    return Fitted(distribution, LabelledRows.of(known, len(known), validation))


def profile(frame, forecasts=None):
    forecasts = score(frame) if forecasts is None else forecasts
    return Profile.of(fitted().distribution, frame, forecasts, np.arange(len(frame)), frozenset())


def drift_tests(frame, thresholds=DEFAULTS, forecasts=None, held_out=True, slices=1):
    """Each variable's test, by its name."""
    tests = run_tests(fitted(held_out), profile(frame, forecasts), thresholds, POLICY.min_rows, slices)
    return {test.name: test for test in tests}


@cache
def judge():
    return Judge(fitted(), score)


@cache
def _drift_test(name, state):
    frame = customers()
    if state == "outside":
        frame = frame.assign(debt=frame["debt"] + 100)
    elif state != "steady":
        frame = indebted()
    limits = {
        "lingering": Limits(psi_warning=99, psi_critical=99, ks_critical=1),
        "drifted": Limits(psi_critical=99, ks_critical=1),
        "outside": Limits(psi_warning=99, psi_critical=99, ks_warning=1, ks_critical=1),
    }.get(state, Limits())
    test = drift_tests(frame)[name]
    if state == "lingering":  # just short of the warning size
        limits = limits.model_copy(update={"ks_warning": 1.05 * test.drift.ks})
    return replace(test, limits=limits)


def evidence(state="steady", name="debt", kind=None, fault=None, blatant=False, impact=None, **test):
    """`state` is steady, lingering, drifted, large or outside. Other keywords are fields of the test."""
    cause = RootCause("feed" if fault else kind, fault, blatant)
    return Evidence(replace(_drift_test(name, state), **test), cause=cause, impact=impact or Impact())


SLIGHT = Impact(Harm("roc_auc", 0.001, 0.001), ratio=0.1)
MATERIAL = Impact(Harm("roc_auc", 0.05, 0.2), ratio=5, material_in_total=True)


def verdict(*inputs, forecast=None, findings=(), slices=None, measured=True):
    """A verdict on evidence that is given. The levels of `slices` are regions."""
    decisions = decide([*(inputs or [evidence()]), forecast or evidence(name=FORECAST)])
    slices = {("region", level): part for level, part in (slices or {}).items()}
    return Verdict(1000, POLICY.min_rows, decisions, findings, slices=slices, measured=measured)
