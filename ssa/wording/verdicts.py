"""A verdict in plain sentences: what changed, by how much, what it probably costs, and the next step."""

from collections.abc import Iterator, Sequence
from enum import StrEnum

import numpy as np

from ssa.alerting.details import Message
from ssa.decision.rules import Decision
from ssa.decision.status import worst
from ssa.decision.verdict import Doubt, Verdict
from ssa.drift.findings import FailedRule, Finding, NewLevels, Unscored, VanishedBlanks
from ssa.drift.testing import DriftTest
from ssa.drift.univariate import Drift
from ssa.formatting import counted, listing, moved, number, percent
from ssa.impact.replay import Harm
from ssa.profiling.batches import Batch
from ssa.profiling.disclosure import MIN_GROUP, TOO_FEW
from ssa.profiling.distribution import FORECAST, Slice
from ssa.wording.findings import describe


class Step(StrEnum):
    """What to do next, the most pressing first."""

    MEND = "Mend the feed; this is no reason to refresh the model."
    RELABEL = "Mend the feed if these are old levels renamed; refresh the model if they are new."
    REFRESH = "If this lasts, refresh the model."
    CHECK = "Check the feed. If the values are right and this lasts, refresh the model."
    AWAIT = "Keep an eye on it; only outcomes can show whether the model needs a refresh."
    WATCH = "Keep an eye on it; the model needs no refresh for this."


_DOUBTS = {
    "broken": "{} looks broken",
    "outside_training": "{} has left training's range",
    "no_overlap": "the hold-out has too few rows like these",
    "unexplained": "the forecast moved for no known reason",
    "pattern": "the inputs or the forecast no longer go together as they did",
    "no_holdout": "there is no hold-out with outcomes",
}


def summary(verdict: Verdict, threshold: float | None = None, batch: Batch | None = None) -> Message:
    """`threshold` is the model's decision threshold. A monitor's `batch` adds how its rows were gathered."""
    points = dict.fromkeys(_points(verdict, threshold, batch))
    return Message([f"{point}." for point in points], _summary_step(verdict))


def change(test: DriftTest) -> str:
    """The largest move in a variable, such as 'DEBTINC: Missing rose from 21% to 58%'."""
    drift, variable = test.adjusted, test.adjusted.variable
    if drift.rows < MIN_GROUP:
        return f"{drift.name}: {TOO_FEW if drift.rows else 'no rows'}"
    shares = drift.bin_counts / drift.rows
    gains = shares - variable.shares
    # A rise is easier to picture than the falls that balance it, unless one fall dwarfs it.
    pick = int(gains.argmax() if 1.5 * gains.max() >= -gains.min() else gains.argmin())
    by_value = drift.ks * (1 - drift.blanks.after) > (1 if test.is_forecast else 2) * abs(gains[pick])
    is_class = test.is_forecast and not variable.grid.numeric and variable.bins[pick].typical is not None
    label = ("class " if is_class else "") + variable.bins[pick].label
    what = (by_value and _widest_gap(drift)) or f"{label} {moved(variable.shares[pick], shares[pick])}"
    return f"{drift.name}: {what}" + ("" if test.seasonal_ratio is None else ", against comparable days")


def problem(decision: Decision) -> str:
    """Why a variable alerts."""
    test, fault = decision.test, decision.cause.fault
    if fault and (fault.variable == test.name or not test.is_forecast):
        return describe(fault)
    gravest = next((finding for finding in decision.issues.findings if finding.variable == test.name), None)
    return describe(gravest) if gravest and (test.outside or not test.drifted) else change(test)


def cost(harm: Harm | None, place: str = "") -> str:
    """A harm, leaving out the parts that are too small to speak of."""
    if harm is None:
        return f"Its cost is unknown{place}"
    rise, loss = harm.loss_rise, "mean error" if harm.metric == "mae" else "log loss"
    parts = [f"costs about {harm.auc_fall:.2g} AUC"] if harm.auc_fall >= 0.005 else []
    if rise >= 0.02 and harm.metric == "forecast_change":
        size = f"{number(rise, 2)} times" if rise >= 2 else f"{percent(rise)} of"
        parts.append(f"moves forecasts by about {size} their spread")
    elif rise >= 2:
        parts.append(f"multiplies the {loss} by about {number(1 + rise, 2)}")
    elif rise >= 0.02:
        parts.append(f"adds about {percent(rise)} to the {loss}")
    if harm.excess_loss and harm.excess_loss >= 0.02:
        gain = f"recalibrating would remove at least {percent(harm.excess_loss)} of its loss{place}"
        return f"The hold-out shows the model to be wrong on such rows: {gain}"
    if harm.excess_loss is not None and parts:
        return (
            f"This harder mix {listing(parts)}{place}, but nothing shows the model to be wrong on such rows"
        )
    subject = "If the values are wrong, this" if harm.presumed and parts else "This"
    return f"{subject} {listing(parts) if parts else 'costs the model little'}{place}"


def doubt(reason: Doubt | None) -> str | None:
    """Why the estimates are unreliable, if they are."""
    return _DOUBTS[reason.reason].format(reason.variable or "the feed") if reason else None


def next_step(subject: Decision | Finding) -> Step:
    """What to do about a decision or a finding."""
    if isinstance(subject, Finding):
        return Step.MEND if isinstance(subject, FailedRule) else Step.CHECK
    if subject.cause.fault:
        return Step.RELABEL if isinstance(subject.cause.fault, NewLevels) else Step.MEND
    if subject.status == "critical":
        return Step.REFRESH if subject.cause.kind == "population" else Step.CHECK
    if subject.impact.uncovered and subject.cause.kind == "population":
        return Step.AWAIT
    return Step.WATCH if subject.impact.harm else Step.CHECK


def where(key: Slice) -> str:
    """A slice, as in "where region is north"."""
    return f"where {key[0]} is {key[1]}"


def _points(verdict: Verdict, threshold: float | None, batch: Batch | None) -> Iterator[str]:
    daily = batch is not None and batch.cadence == "daily"
    if verdict.small:
        yield from (empty := [problem(decision) for decision in _alerting(verdict)][:3])
        rest = " the rest" * bool(empty)
        yield f"Too few rows to judge{rest}: {verdict.rows:,}, where {verdict.min_rows:,} are needed"
        yield from ["They will be pooled with the following days"] * daily
    else:
        if batch and daily and (first := batch.partitions[0].day) < batch.day:
            yield f"Pooled with the small days since {first}"
        changes = list(_changes(verdict, threshold))
        unchanged = f"No material change in the watched inputs or the forecast, over {verdict.rows:,} rows"
        yield from changes or [unchanged]
        if quiet := [d for d in verdict.decisions if d.test.drifted and not d.alerting]:
            price = ", at little cost" if all(d.impact.harm for d in quiet) else ", at an unknown cost"
            yield f"{listing([d.name for d in quiet])} shifted" + (" too" if _alerting(verdict) else price)
        foremost = VanishedBlanks | Unscored | NewLevels
        notes = sorted(verdict.findings, key=lambda finding: not isinstance(finding, foremost))
        yield from [note for finding in notes if (note := describe(finding)) not in changes][:2]
    if batch and any(partition.expired for partition in batch.partitions):
        yield "Some of its rows are past retention, so harm, patterns and estimates rest on the others"


def _changes(verdict: Verdict, threshold: float | None) -> Iterator[str]:
    if alerting := _alerting(verdict):
        problems = list(dict.fromkeys(problem(d) for d in alerting if not d.test.is_forecast))
        yield from problems[:3]
        if problems[3:]:
            yield f"{counted(len(problems) - 3, 'more input')} changed"
        yield from [problem(d) for d in alerting if d.test.is_forecast][:1]
        yield from _flagged(verdict, threshold)
        unknown = any(d.status == "critical" and not d.impact.harm for d in alerting)
        yield cost(None if unknown else verdict.harm)
    for key, decision in _confined(verdict)[:3]:
        yield f"Only {where(key)}, {problem(decision)}. {cost(decision.impact.harm, ' there')}"
    yield from (describe(finding) for finding in verdict.warnings[:2])


def _alerting(verdict: Verdict) -> list[Decision]:
    return sorted((d for d in verdict.decisions if d.alerting), key=lambda d: d.status != "critical")


def _confined(verdict: Verdict) -> Sequence[tuple[Slice, Decision]]:
    """What alerts in some slices only, the gravest first. A forecast is left to an input that is as grave."""
    confined = sorted(verdict.confined(), key=lambda pair: pair[1].status != "critical")
    inputs = [(key, decision) for key, decision in confined if not decision.test.is_forecast]
    return inputs if inputs and inputs[0][1].status == confined[0][1].status else confined


def _summary_step(verdict: Verdict) -> str:
    critical = (decision for decision in verdict.places.values() if decision.status == "critical")
    alerting = [*_alerting(verdict), *(decision for _, decision in _confined(verdict)), *critical]
    gravest = worst(decision.status for decision in alerting)
    steps = {next_step(d) for d in alerting if d.cause.fault or d.status == gravest}
    if steps & {Step.MEND, Step.RELABEL} and steps & {Step.REFRESH, Step.CHECK} and gravest == "critical":
        return "Mend the feed. If the rest of the change lasts, refresh the model."
    steps = steps or set(map(next_step, verdict.warnings[:1]))
    return next((step.value for step in Step if step in steps), "")


def _widest_gap(drift: Drift) -> str | None:
    knot = (drift.ks_cell - 1) // 2
    rate = drift.above(knot)
    if knot < 0 or not drift.variable.grid.quotable[knot] or abs(rate.after - rate.before) < drift.ks / 2:
        return None
    return f"values over {number(drift.variable.grid.knots[knot])} {moved(rate.before, rate.after)}"


def _flagged(verdict: Verdict, threshold: float | None) -> Iterator[str]:
    drift = next(d.test.adjusted for d in verdict.decisions if d.name == FORECAST)
    if threshold is not None and drift.variable.grid.numeric and not np.isnan(drift.ks):
        rate = drift.above(int(np.searchsorted(drift.variable.grid.knots, threshold)) - 1)
        yield (
            f"About {percent(rate.after)} of forecasts reach the decision threshold of {number(threshold)}, "
            f"against {percent(rate.before)} in the baseline"
        )
