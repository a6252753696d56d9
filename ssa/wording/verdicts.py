"""A verdict in plain sentences: what changed, by how much, what it probably costs, and the next step."""

from collections.abc import Iterator, Sequence

import numpy as np

from ssa.decision.rules import worst
from ssa.decision.verdict import ALERTING_FINDINGS, Verdict
from ssa.drift.data_issues import VANISHED, Finding
from ssa.drift.testing import Call
from ssa.drift.univariate import Drift
from ssa.formatting import counted, listing, moved, number, percent
from ssa.impact.replay import Harm
from ssa.profiling.reference import FORECAST, Slice

MEND = "Mend the feed; this is no reason to refresh the model."
RELABEL = "Mend the feed if these are old levels renamed; refresh the model if they are new."
CHECK = "Check the feed. If the values are right and this lasts, refresh the model."
REFRESH = "If this lasts, refresh the model."
RETRAIN = "Retrain the model on recent data, then take a new baseline."
WATCH = "Keep an eye on it; the model needs no refresh for this."


def change(call: Call) -> str:
    """The largest move in a variable, such as 'DEBTINC: Missing rose from 21% to 58%'."""
    drift, variable = call.judged, call.judged.variable
    if not drift.rows:
        return f"{drift.name}: no rows"
    shares = drift.bin_counts / drift.rows
    gains = shares - variable.shares
    # A rise is easier to picture than the falls that balance it, unless one fall dwarfs it.
    pick = int(gains.argmax() if 1.5 * gains.max() >= -gains.min() else gains.argmin())
    by_value = drift.ks * (1 - drift.blanks.after) > (1 if call.is_forecast else 2) * abs(gains[pick])
    is_class = call.is_forecast and not variable.grid.numeric and variable.bins[pick].typical is not None
    label = ("class " if is_class else "") + variable.bins[pick].label
    what = (by_value and _widest_gap(drift)) or f"{label} {moved(variable.shares[pick], shares[pick])}"
    return f"{drift.name}: {what}" + ("" if call.unusual is None else ", against comparable days")


def _widest_gap(drift: Drift) -> str | None:
    knot = (drift.ks_cell - 1) // 2
    rate = drift.above(knot)
    if knot < 0 or abs(rate.after - rate.before) < drift.ks / 2:
        return None
    return f"values over {number(drift.variable.grid.knots[knot])} {moved(rate.before, rate.after)}"


def problem(call: Call) -> str:
    """Why a variable alerts."""
    if call.fault and (call.fault.variable == call.name or not call.is_forecast):
        return call.fault.message
    own = [finding for finding in call.findings if finding.variable == call.name]
    return own[0].message if own and (call.outside or not call.drifted) else change(call)


def cost(harm: Harm | None) -> str:
    if harm is None:
        return "Its cost is unknown"
    loss = {"mae": "mean error", "forecast_change": "their spread"}.get(harm.metric, "log loss")
    parts = []
    if harm.auc_fall >= 0.005:
        parts.append(f"costs about {harm.auc_fall:.2g} AUC")
    if harm.loss_rise >= 0.02 and harm.metric == "forecast_change":
        size = (
            f"{number(harm.loss_rise, 2)} times" if harm.loss_rise >= 2 else f"{percent(harm.loss_rise)} of"
        )
        parts.append(f"moves forecasts by about {size} {loss}")
    elif harm.loss_rise >= 2:
        parts.append(f"multiplies the {loss} by about {number(1 + harm.loss_rise, 2)}")
    elif harm.loss_rise >= 0.02:
        parts.append(f"adds about {percent(harm.loss_rise)} to the {loss}")
    return f"This {listing(parts)}" if parts else "This costs the model little"


def next_step(call: Call) -> str:
    if call.fault:
        return RELABEL if call.fault.kind == "new_levels" else MEND
    if call.status == "critical":
        return REFRESH if call.cause == "population" else CHECK
    return CHECK if call.harm is None else WATCH


def finding_step(finding: Finding) -> str:
    return MEND if finding.kind == "rule" else CHECK


def where(key: Slice) -> str:
    return f"where {key[0]} is {key[1]}"


def slice_calls(verdict: Verdict) -> Iterator[tuple[Slice, Call]]:
    """The calls that alert in some slices and not in all, where that adds to what the whole batch shows."""
    for column in dict.fromkeys(column for column, _ in verdict.slices):
        judged = {
            key: own
            for key, own in verdict.slices.items()
            if key[0] == column and own.status != "insufficient"
        }
        for whole in verdict.calls:
            own = {key: next(c for c in part.calls if c.name == whole.name) for key, part in judged.items()}
            alerting = {key: call for key, call in own.items() if call.alerting}
            if not whole.alerting or 2 * len(alerting) <= len(own):
                yield from alerting.items()


def summary(verdict: Verdict, threshold: float | None = None) -> str:
    if verdict.status == "insufficient":
        return f"Too few rows to judge: {verdict.rows:,}, where {verdict.needed:,} are needed."
    alerting = sorted((call for call in verdict.calls if call.alerting), key=lambda c: c.status != "critical")
    patterns = [finding for finding in verdict.findings if finding.kind in ALERTING_FINDINGS]
    problems = list(dict.fromkeys(problem(call) for call in alerting if not call.is_forecast))
    sentences = problems[:3] + [f"{counted(len(problems) - 3, 'more input')} changed"] * (len(problems) > 3)
    sentences += [problem(call) for call in alerting if call.is_forecast][:1]
    if alerting:
        unknown = any(call.harm is None for call in alerting if call.status == "critical")
        sentences += [*_flagged(verdict, threshold), cost(None if unknown else verdict.harm)]
    local = list(slice_calls(verdict))
    local = [(key, call) for key, call in local if not call.is_forecast] or local
    for key, call in local[:3]:
        sentences.append(f"Only {where(key)}, {problem(call)}. {cost(call.harm)} there")
    sentences += [finding.message for finding in patterns[:2]]
    if not sentences:
        sentences.append(
            f"No material change in the watched inputs or the forecast, over {verdict.rows:,} rows"
        )
    if quiet := [call.name for call in verdict.calls if call.drifted and not call.alerting]:
        sentences.append(f"{listing(quiet)} shifted" + (" too" if alerting else ", at little cost"))
    notes = [finding for finding in verdict.findings if finding.message not in sentences]
    notes.sort(key=lambda finding: finding.kind not in {VANISHED, "unscored", "new_levels"})
    sentences += [finding.message for finding in notes[:2]]
    steps = _steps([*alerting, *(call for _, call in local)]) or list(map(finding_step, patterns[:1]))
    return " ".join([*(f"{sentence}." for sentence in dict.fromkeys(sentences)), *steps])


def _steps(alerting: Sequence[Call]) -> list[str]:
    gravest = worst(call.status for call in alerting)
    steps = {next_step(call) for call in alerting if call.fault or call.status == gravest}
    if steps & {MEND, RELABEL} and steps & {REFRESH, CHECK} and gravest == "critical":
        return ["Mend the feed. If the rest of the change lasts, refresh the model."]
    return [step for step in [MEND, RELABEL, REFRESH, CHECK, WATCH] if step in steps][:1]


def _flagged(verdict: Verdict, threshold: float | None) -> list[str]:
    drift = next(call.judged for call in verdict.calls if call.name == FORECAST)
    if threshold is None or not drift.variable.grid.numeric or np.isnan(drift.ks):
        return []
    rate = drift.above(int(np.searchsorted(drift.variable.grid.knots, threshold)) - 1)
    return [
        f"About {percent(rate.after)} of forecasts reach the decision threshold of {number(threshold)}, "
        f"against {percent(rate.before)} in the baseline"
    ]
