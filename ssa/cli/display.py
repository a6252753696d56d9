"""Results for a person at a terminal."""

from __future__ import annotations

import re
import sys
from collections.abc import Iterable, Sequence
from itertools import groupby
from typing import TYPE_CHECKING, Any

from ssa.alerting.alert import Alert, by_cause, leading
from ssa.formatting import counted, number, percent

if TYPE_CHECKING:
    import pandas as pd
    import pyarrow as pa

    from ssa.pipeline import reports

MOST_LINES = 20
MOST_OF_A_CAUSE = 5
_RED = "bold red"
_COLOURS = {"ok": "green", "warning": "yellow", "critical": _RED, "rejected": _RED, "resolved": "dim"}


def say(message: str = "", style: str = "") -> None:
    """Print a line as it is, with no markup."""
    from rich.console import Console
    from rich.text import Text

    Console().print(Text(_printable(message), style), soft_wrap=True)


def table(columns: Sequence[str], rows: Iterable[Sequence[Any]], *, wrap: bool = True) -> None:
    """The last column wraps. Without `wrap`, output to a file keeps each row on one line."""
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    shown = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for name in columns:
        shown.add_column(Text(_printable(name)), overflow="fold", no_wrap=wrap and name != columns[-1])
    for row in rows:
        shown.add_row(*(Text(_printable(text), _COLOURS.get(text, "")) for text in map(_cell, row)))
    Console(width=None if sys.stdout.isatty() else 120 if wrap else 100_000).print(shown)


def rows_of(frame: pd.DataFrame | pa.Table) -> list[dict[str, Any]]:
    """A table's rows as plain Python values, with None for every kind of blank."""
    import pyarrow as pa

    arrow = frame if isinstance(frame, pa.Table) else pa.Table.from_pandas(frame, preserve_index=False)
    return list(arrow.to_pylist())


def query(result: pa.Table) -> None:
    """A query's rows, each on one line."""
    table(result.column_names, zip(*(c.to_pylist() for c in result.columns), strict=True), wrap=False)


def baseline(report: reports.BaselineReport) -> None:
    """The ranking of inputs, the clusters, and the audit's notes."""
    facts, ranking = report.facts, rows_of(report.importance)
    holdout = f", {facts['holdout_rows']:,} held out" if facts["holdout_rows"] else ""
    sizes = f"{facts['training_rows']:,} training rows{holdout}"
    say(f"Baseline {report.baseline} of {report.monitor}", "bold")
    say(f"A {facts['task']} model with {counted(len(ranking), 'input')}: {sizes}.\n")

    def line(row: dict[str, Any]) -> list[Any]:
        bar = "#" * round(24 * row["importance"] / (ranking[0]["importance"] or 1))
        return [row["rank"], row["variable"], number(row["importance"]), "yes" * row["watched"], bar]

    table(["Rank", "Input", "Importance", "Watched", ""], map(line, ranking[:MOST_LINES]))
    if len(ranking) > MOST_LINES:
        say(f"... and {len(ranking) - MOST_LINES} more, in the `importance` table.")
    if pair := report.interaction:
        say(f"\nThe strongest interaction is of {pair['variable']} with {pair['other']}.")
    say()
    clusters = rows_of(report.clusters)
    lines = ([percent(row["share"]), number(row["forecast"], 3), row["description"]] for row in clusters)
    table(["Records", "Forecast", "Treated alike"], lines)
    for note in report.notes:
        say(f"\n{note}")


def ranking(report: reports.RankingReport) -> None:
    """Each input's move between two baselines."""

    def line(row: dict[str, Any]) -> list[Any]:
        if (places := row["moved"]) is None:
            moved = "dropped" if row["rank"] is None else "new"
        else:
            moved = f"{'up' if places > 0 else 'down'} {abs(places)}" if places else ""
        watched = ["", "no longer", "now", "yes"][2 * row["watched"] + row["watched_before"]]
        return [row["rank"], row["variable"], moved, row["importance"], row["importance_before"], watched]

    say(f"Baseline {report.after} against baseline {report.before}", "bold")
    table(["Rank", "Input", "Moved", "Importance", "Was", "Watched"], map(line, rows_of(report.ranking)))


def reasons(rows: pa.Table) -> None:
    """Rows of the `reasons` table."""
    lines = ([r["id"], f"{r['forecast']:.3g}", f"{r['effect']:+.3g}", r["reason"]] for r in rows_of(rows))
    table(["Record", "Forecast", "Effect", "Reason"], lines)


def export(report: reports.ExportReport, noun: str) -> None:
    """How much was written. `noun` is what each row is called."""
    say(f"Wrote {counted(report.rows, noun)} for {counted(report.records, 'record')} to {report.output}.")
    if report.without_reasons:
        say(f"{report.without_reasons:,} have none: nothing pushes them that way, or they cannot be scored.")


def detection(result: dict[str, Any]) -> None:
    """How much was written, and each detector's hits."""
    say(f"Wrote {counted(result['rows'], 'row')} to {result['output']}.")
    table(["Detector", "Hits"], [[name, f"{count:,}"] for name, count in result["hits"].items()])


def recalibration(result: dict[str, Any]) -> None:
    """Where the mapping is, and what to do with it."""
    say(f"Wrote a mapping of {counted(result['rows'], 'point')} to {result['output']}.")
    say("Try it with `ssa challenge`. To promote it, name it as `model`, and run `ssa baseline`.")


def evaluation(report: reports.EvaluationReport) -> None:
    """What became of the outcomes, then the batches and alerts."""
    _rejections(report.files)
    _delivered("Outcomes", report.files)
    if (counts := report.matching) is None:
        say("No scored records are kept. `ssa run` keeps those with an id or an outcome, for `retention`.")
    elif counts.outcomes:
        say(f"{counts.matched:,} of {counted(counts.outcomes, 'outcome')} found their record.")
        for count, note in [
            (counts.unmatched, f"have no scored record, such as {', '.join(counts.unmatched_examples)}"),
            (counts.ambiguous, "are unused: their id has several records, and nothing says which is meant"),
            (counts.repeated, "were given more than once; the latest counts"),
        ]:
            if count:
                say(f"{count:,} {note}.")
    _batches_and_alerts(report)
    if report.advice:
        say(f"\nAdvice as of {report.advice.batch}: {report.advice.summary}", "bold")


def challenge(report: reports.ChallengeReport) -> None:
    """Both models' metrics, and which wins."""
    lines = ([name, *(number(x, 3) for x in values)] for name, *values in report.metrics.to_numpy())
    table([name.capitalize() for name in report.metrics.columns], lines)
    say(f"\n{report.summary}")


def run(report: reports.RunReport) -> None:
    """What became of the files and their records, then the batches and alerts."""
    for file in report.files:
        if file.message and file.state != "rejected":
            say(f"{file.file} {file.message}.", "yellow" if file.ambiguous else "")
    _rejections(report.files)
    _delivered("Records", report.files)
    _batches_and_alerts(report)


def _rejections(files: Sequence[reports.FileResult]) -> None:
    """Only here is the offending cell shown."""
    rejected = [file for file in files if file.state == "rejected"]
    for file in rejected[:MOST_LINES]:
        say(f"{file.file} was rejected: {file.message}.".replace("?.", "?"), _RED)
    if more := len(rejected[MOST_LINES:]):
        say(f"And {more} more; the `files` and `outcome_files` tables list them.", _RED)


def _delivered(what: str, files: Sequence[reports.FileResult]) -> None:
    counts = {kind: sum(getattr(file, kind) for file in files) for kind in ["new", "repeated", "corrected"]}
    if any(counts.values()):
        say(f"{what}: {', '.join(f'{count:,} {kind}' for kind, count in counts.items())}.")


def _batches_and_alerts(report: reports.RunReport | reports.EvaluationReport) -> None:
    batches(report.batches)
    say()
    alerts(still_open := [alert for alert in report.alerts if alert.state != "resolved"])
    if resolved := len(report.alerts) - len(still_open):
        say(f"{counted(resolved, 'alert')} resolved; `ssa alerts --all` lists every one.")


def batches(judged: Sequence[reports.BatchResult | reports.BatchEvaluation]) -> None:
    """In a long list, days in a row with one status, about the same variables, take one line."""
    if not judged:
        say("Nothing new to judge.")
        return
    rows = sorted(judged, key=lambda row: row.cadence == "monthly")
    last_day = max((i for i, row in enumerate(rows) if row.cadence == "daily"), default=0)
    rows = [row for i, row in enumerate(rows) if i >= last_day or not row.pooled]
    lines = []
    for _, group in groupby(rows, _likeness if len(rows) > 7 else id):
        first, *rest = group
        last = rest[-1] if rest else first
        span, opening = (f"\nto {last.batch}", "The last of these: ") if rest else ("", "")
        lines.append([first.batch + span, last.status, opening + last.summary])
    if len(lines) > MOST_LINES:
        say(f"The latest of {counted(len(rows), 'batch')}; the `reports` table has them all.")
    table(["Batch", "Status", "Summary"], lines[-MOST_LINES:])


def _likeness(row: reports.BatchResult | reports.BatchEvaluation) -> object:
    if row.cadence == "monthly" or row.status == "rejected":
        return id(row)
    return row.cadence, row.status, bool(row.changed) if row.status == "ok" else row.changed


def alerts(rows: Sequence[Alert]) -> None:
    """A line for each cause, with its next step once. Each resolved alert has a line of its own."""

    def line(cause: Sequence[Alert]) -> list[Any]:
        lead = leading(cause)
        name = lead.id if lead.cause_id == lead.id else f"{lead.id} (with {lead.cause_id})"
        state: str = "open" if any(alert.state == "open" for alert in cause) else lead.state
        if state == "acknowledged" and lead.muted:
            state = f"muted\nto {lead.muted_until}" if lead.muted_until else "muted"
        others = [f"Also {alert.id}: {alert.statement}" for alert in cause if alert is not lead]
        if len(others) > MOST_OF_A_CAUSE:
            others[MOST_OF_A_CAUSE:] = [f"And {len(others) - MOST_OF_A_CAUSE} more; `--json` lists them."]
        since = min(alert.first_batch for alert in cause)
        return [name, state, lead.severity, lead.kind, since, "\n".join([lead.message, *others])]

    causes = [[alert] for alert in rows if not alert.unresolved] + by_cause(a for a in rows if a.unresolved)
    if causes:
        table(["Alert", "State", "Severity", "Kind", "Since", "Message"], map(line, causes))
    else:
        say("No open alerts.")


def _cell(value: Any) -> str:
    if isinstance(value, float) and abs(value) < 1e5:
        return f"{value:.6g}"
    return "" if value is None else str(value)


def _printable(text: str) -> str:
    """Control characters in users' data must not steer the terminal."""
    return re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", lambda match: repr(match[0])[1:-1], text)
