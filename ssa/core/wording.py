"""A verdict in plain sentences: what changed, how much, and what to do."""

import numpy as np

from ssa.core.drift import Drift
from ssa.core.findings import VANISHED
from ssa.core.profile import FORECAST
from ssa.core.text import counted, listing, moved, number, percent
from ssa.core.verdict import Call, Verdict

MEND = "Mend the feed; this is no reason to refresh the model."
WATCH = "Find out whether the population has changed."
REFRESH = "If this lasts, refresh the model."


def change(call: Call) -> str:
    """The largest move in a variable, such as 'DEBTINC: Missing rose from 21% to 58%'."""
    drift, variable = call.drift, call.drift.variable
    if not drift.rows:
        return f"{drift.name}: no rows"
    shares = drift.bin_counts / drift.rows
    gains = shares - variable.shares
    # A rise is easier to picture than the falls that balance it, unless one fall dwarfs it.
    pick = int(gains.argmax() if 1.5 * gains.max() >= -gains.min() else gains.argmin())
    by_value = drift.ks * (1 - drift.blanks.after) > (1 if call.is_forecast else 2) * abs(gains[pick])
    if by_value and (sentence := _widest_gap(drift)):
        return sentence
    is_class = call.is_forecast and not variable.grid.numeric and variable.bins[pick].typical is not None
    label = ("class " if is_class else "") + variable.bins[pick].label
    return f"{drift.name}: {label} {moved(variable.shares[pick], shares[pick])}"


def _widest_gap(drift: Drift) -> str | None:
    if not drift.ks_cell:
        return None
    knot = (drift.ks_cell - 1) // 2
    rate = drift.above(knot)
    if abs(rate.after - rate.before) < drift.ks / 2:
        return None
    value = number(drift.variable.grid.knots[knot])
    return f"{drift.name}: values over {value} {moved(rate.before, rate.after)}"


def problem(call: Call, verdict: Verdict) -> str:
    """Why a variable alerts."""
    own = [finding for finding in verdict.findings if finding.variable == call.name]
    if call.fault and (call.fault.variable == call.name or not call.is_forecast):
        return call.fault.message
    if own and not (call.drifted and (call.watched or call.is_forecast)):
        return own[0].message
    return change(call)


def next_step(call: Call) -> str:
    if call.fault and call.fault.kind == "new_levels":
        return "Mend the feed if these are old levels renamed; refresh the model if they are new."
    if call.fault:
        return MEND
    return REFRESH if call.status == "critical" else WATCH


def summary(verdict: Verdict, min_rows: int, threshold: float | None = None) -> str:
    if verdict.status == "insufficient":
        return f"Too few rows to judge: {verdict.rows:,}, where {min_rows:,} are needed."
    alerting = sorted((call for call in verdict.calls if call.alerting), key=lambda call: call.is_forecast)
    problems = list(dict.fromkeys(problem(call, verdict) for call in alerting if not call.is_forecast))
    sentences = problems[:3]
    if len(problems) > 3:
        sentences.append(f"{counted(len(problems) - 3, 'more input')} changed")
    sentences += [problem(call, verdict) for call in alerting if call.is_forecast][:1]
    if not alerting:
        sentences.append(
            f"No material change in the watched inputs or the forecast, over {verdict.rows:,} rows"
        )
    elif threshold is not None:
        sentences += _flagged(verdict, threshold)
    if quiet := [call.name for call in verdict.calls if call.drifted and not call.alerting]:
        sentences.append(f"{listing(quiet)} shifted, but the model depends less on {_them(quiet)}")
    notes = [f for f in verdict.findings if f.message not in problems]
    notes.sort(key=lambda finding: finding.kind not in {"rule", VANISHED, "unscored", "new_levels"})
    sentences += [finding.message for finding in notes[:3]]
    steps = dict.fromkeys(
        next_step(call) for call in alerting if call.fault or call.status == verdict.model_drift
    )
    if verdict.broken_rules:
        steps[MEND] = None
    if MEND in steps and REFRESH in steps:
        steps = dict.fromkeys(["Mend the feed. If the rest of the change lasts, refresh the model."])
    return " ".join([*(f"{sentence}." for sentence in dict.fromkeys(sentences)), *steps])


def _them(names: list[str]) -> str:
    return "it" if len(names) == 1 else "them"


def _flagged(verdict: Verdict, threshold: float) -> list[str]:
    drift = next(call.drift for call in verdict.calls if call.name == FORECAST)
    if not drift.variable.grid.numeric or np.isnan(drift.ks):
        return []
    rate = drift.above(int(np.searchsorted(drift.variable.grid.knots, threshold)) - 1)
    return [
        f"About {percent(rate.after)} of forecasts reach the decision threshold of {number(threshold)}, "
        f"against {percent(rate.before)} in the baseline"
    ]
