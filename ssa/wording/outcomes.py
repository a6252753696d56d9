"""What a batch's outcomes show, in words."""

import math
from collections.abc import Sequence

from ssa.decision.outcomes import Coverage, Measurement
from ssa.formatting import counted, listing, number, percent
from ssa.performance.degradation import JUDGED_METRICS, Evaluation

NAMES = {"roc_auc": "AUC", "log_loss": "log loss", "mae": "mean error", "roi": "ROI"}


def waiting(rule: str, coverage: Coverage) -> str:
    """Why a batch cannot be measured yet."""
    share, needed = percent(coverage.share), percent(coverage.needed_share)
    return {
        "within_horizon": f"Its outcomes are not complete until {coverage.matures}.",
        "actions_unknown": f"Neither its files nor its outcomes have the column {coverage.missing_column!r}.",
        "no_outcomes": "No outcome has found its records.",
        "outcomes_end_early": f"It needs outcomes up to {coverage.unknown_until}, and they are not known "
        "that far. If they are, set `outcomes.as_of` to the last day that they cover.",
        "low_coverage": f"It has {share} of its outcomes, and needs {needed}.",
    }[rule]


def measured(rule: str, measurement: Measurement, cost_columns: Sequence[str]) -> str:
    """`cost_columns` are those that ROI needs."""
    whole, figures = measurement.whole, _figures(measurement.whole)
    estimated = whole.cohort.acted is not None and bool(whole.extras)
    roi = " ROI is estimated, since acting on a record hides its outcome." * estimated
    measures = f"On its outcomes, {figures}{roi}"
    fallen = measurement.fallen_slices.items()
    slices = (f" Where {column} is {level}, {_figures(part)}" for (column, level), part in fallen)
    excuse = "the hold-out has days nearly as bad" if whole.beyond_chance else "within what chance allows"
    summary = {
        "refresh_pays": f"{measures} A refresh would pay: {measurement.advice} the model.",
        "harder_mix": f"{measures} No refresh would mend that: keep the model.",
        "fell_gain_uncertain": f"{measures} It is too early to tell whether a refresh would pay.",
        "slice_fell": f"Overall, {figures}{roi}{''.join(slices)}",
        "too_few_outcomes": "Too few outcomes to judge; the month will have more.",
        "no_baseline_outcomes": f"{figures} The baseline has no outcomes to compare with.",
        "performance_fell": measures,
        "worse_not_sure": f"Worse, but {excuse}: {figures}",
        "one_class": "Every outcome is the same, which the forecasts make very unlikely. Check the outcomes.",
        "mostly_broken": f"Too little of it can be judged. In that part, {figures}",
        "partly_lost": f"In the part that is left, {figures}",
        "no_material_fall": f"No material fall: {figures}{roi}",
    }[rule]
    if cost_columns and not whole.extras:
        summary += f" There is no ROI, since its files lack {listing(cost_columns)}."
    return summary


def without(broken: Sequence[str]) -> str:
    """What to add to the summary of a month that was measured without these days or files."""
    return f" This leaves out {listing(broken)}, where the feed was at fault." if broken else ""


def challenge(better: Sequence[str], worse: Sequence[str], records: int, unscored: int) -> str:
    """How a challenger fared, from the metrics in which it is significantly better and worse."""
    gains, losses = (listing([NAMES.get(name, "money") for name in names]) for names in (better, worse))
    left_out = f", leaving out {unscored:,} that it cannot score" if unscored else ""
    opening = f"Over {counted(records, 'record')}{left_out}, the challenger is"
    if better and worse:
        return f"{opening} better in {gains} and worse in {losses}."
    if better:
        promote = "To promote it, put it and its training table in the config, and run `ssa baseline`."
        return f"{opening} better in {gains}. {promote}"
    if worse:
        return f"{opening} worse in {losses}. Keep the champion."
    return f"{opening} neither better nor worse."


def _figures(evaluation: Evaluation) -> str:
    """The metrics that fell, or else all that are known."""
    measures = evaluation.cohort.measures
    known = [name for name in JUDGED_METRICS if name in measures and not math.isnan(measures[name].value)]
    falls = [_fall(name, evaluation) for name in evaluation.falls]
    figures = [f"{NAMES[name]} is {_shown(name, measures[name].value)}" for name in known]
    return f"{listing(falls or figures)}."


def _fall(name: str, evaluation: Evaluation) -> str:
    usual, now = evaluation.usual[name].value, evaluation.cohort.measures[name]
    before, after, low, high = (_shown(name, value) for value in (usual, now.value, now.low, now.high))
    direction = "rose" if now.value > usual else "fell"
    return f"{NAMES[name]} {direction} from {before} to {after} (95% interval: {low} to {high})"


def _shown(name: str, value: float) -> str:
    return ("-" * (value < 0) + percent(abs(value))) if name == "roi" else number(value, 3)
