"""Results for a person at a terminal."""

import re
import sys
from collections.abc import Iterable, Sequence
from itertools import groupby
from typing import TYPE_CHECKING, Any

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from ssa.formatting import counted, number, percent

if TYPE_CHECKING:
    from ssa.pipeline.baselining.workflow import BaselineReport
    from ssa.pipeline.evaluating.challenge import ChallengeReport
    from ssa.pipeline.evaluating.workflow import EvaluationReport
    from ssa.pipeline.monitoring.workflow import RunReport

Row = dict[str, Any]
MOST_LINES = 20
_COLOURS = {
    "ok": "green",
    "warning": "yellow",
    "critical": "bold red",
    "rejected": "bold red",
    "resolved": "dim",
}


def say(message: str = "", style: str = "") -> None:
    Console().print(Text(_printable(message), style), soft_wrap=True)


def table(columns: Sequence[str], rows: Iterable[Sequence[Any]], *, wrap: bool = True) -> None:
    """The last column wraps. Without `wrap`, output to a file keeps each row on one line."""
    shown = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for name in columns:
        shown.add_column(Text(_printable(name)), overflow="fold", no_wrap=wrap and name != columns[-1])
    for row in rows:
        shown.add_row(*map(_cell, row))
    Console(width=None if sys.stdout.isatty() else 120 if wrap else 100_000).print(shown)


def baseline(report: "BaselineReport") -> None:
    facts, ranking = report.facts, report.importance
    holdout = f", {facts['holdout_rows']:,} held out" if facts["holdout_rows"] else ""
    sizes = f"{facts['training_rows']:,} training rows{holdout}"
    say(f"Baseline {report.baseline} of {report.monitor}", "bold")
    say(f"A {facts['task']} model with {counted(len(ranking), 'input')}: {sizes}.\n")
    top = ranking[0]["importance"] or 1
    table(
        ["Rank", "Input", "Importance", "Watched", ""],
        (
            [
                r["rank"],
                r["variable"],
                number(r["importance"]),
                "yes" * r["watched"],
                "#" * round(24 * r["importance"] / top),
            ]
            for r in ranking[:MOST_LINES]
        ),
    )
    if len(ranking) > MOST_LINES:
        say(f"... and {len(ranking) - MOST_LINES} more, in the `importance` table.")
    if report.interaction:
        pair = report.interaction
        say(f"\nThe strongest interaction is of {pair['variable']} with {pair['other']}.")
    say()
    table(
        ["Records", "Forecast", "Treated alike"],
        ([percent(row["share"]), number(row["forecast"], 3), row["description"]] for row in report.clusters),
    )
    for note in report.notes:
        say(f"\n{note}")


def ranking(before: int, after: int, rows: Sequence[Row]) -> None:
    def moved(row: Row) -> str:
        if row["moved"] is None:
            return "dropped" if row["rank"] is None else "new"
        return f"{'up' if row['moved'] > 0 else 'down'} {abs(row['moved'])}" if row["moved"] else ""

    def watched(row: Row) -> str:
        return ["", "no longer", "now", "yes"][2 * bool(row["watched"]) + bool(row["watched_before"])]

    say(f"Baseline {after} against baseline {before}", "bold")
    table(
        ["Rank", "Input", "Moved", "Importance", "Was", "Watched"],
        (
            [r["rank"], r["variable"], moved(r), r["importance"], r["importance_before"], watched(r)]
            for r in rows
        ),
    )


def reasons(title: str, rows: Sequence[Row]) -> None:
    say(title, "bold")
    table(
        ["Record", "Forecast", "Effect", "Reason"],
        ([r["id"], f"{r['forecast']:.3g}", f"{r['effect']:+.3g}", r["reason"]] for r in rows),
    )


def evaluation(report: "EvaluationReport") -> None:
    for entry in report.files:
        if entry["message"]:
            say(f"{entry['file']} was rejected: {entry['message']}.", "bold red")
    counts = report.matching
    if counts is None:
        say("No scored records are kept. `ssa run` keeps those with an id or an outcome, for `retention`.")
    elif counts["outcomes"]:
        say(f"{counts['matched']:,} of {counted(counts['outcomes'], 'outcome')} found their record.")
        examples = ", ".join(map(str, counts["unmatched_examples"]))
        notes = {
            "unmatched": f"have no scored record, such as {examples}",
            "ambiguous": "are unused: their id has several records, and nothing says which is meant",
            "repeated": "were given more than once; the latest counts",
        }
        for name, note in notes.items():
            if counts[name]:
                say(f"{counts[name]:,} {note}.")
    _outcome(report)


def challenge(report: "ChallengeReport") -> None:
    columns = ["champion", "challenger", "difference", "low", "high"]
    table(
        ["Metric", *map(str.capitalize, columns)],
        ([r["metric"], *(number(r[c], 3) for c in columns)] for r in report.metrics),
    )
    say(f"\n{report.summary}")


def run(report: "RunReport") -> None:
    for entry in report.files:
        if entry["message"] and entry["state"] != "rejected":
            say(f"{entry['file']} {entry['message']}.")
    _outcome(report)


def _outcome(report: "RunReport | EvaluationReport") -> None:
    if report.batches:
        batches(report.batches)
    else:
        say("Nothing new to judge.")
    say()
    still_open = [alert for alert in report.alerts if alert["state"] != "resolved"]
    alerts(still_open)
    if resolved := len(report.alerts) - len(still_open):
        say(f"{counted(resolved, 'alert')} resolved; `ssa alerts --all` lists every one.")


def batches(rows: Sequence[Row]) -> None:
    """Days in a row with one status, about the same variables, take one line."""
    rows = sorted(rows, key=lambda row: row["cadence"] == "monthly")
    last_day = max((i for i, row in enumerate(rows) if row["cadence"] == "daily"), default=0)
    rows = [row for i, row in enumerate(rows) if i >= last_day or "will be pooled" not in row["summary"]]
    lines = []
    for _, group in groupby(
        rows, lambda row: _likeness(row) if len(rows) > 7 else (row["batch"], row["baseline"])
    ):
        first, *rest = group
        last = rest[-1] if rest else first
        span, opening = (f"\nto {last['batch']}", "The last of these: ") if rest else ("", "")
        lines.append([first["batch"] + span, last["status"], opening + last["summary"]])
    if len(lines) > MOST_LINES:
        say(f"The latest of {counted(len(rows), 'batch')}; the `reports` table has them all.")
    table(["Batch", "Status", "Summary"], lines[-MOST_LINES:])


def _likeness(row: Row) -> tuple[Any, ...]:
    if row["cadence"] == "monthly" or row["status"] == "rejected":
        return row["batch"], row["baseline"]
    if row["status"] == "ok":
        return row["cadence"], "ok", "shifted" in row["summary"]
    return row["cadence"], row["status"], set(re.findall(r"(\S+):", row["summary"]))


def alerts(rows: Sequence[Row]) -> None:
    if not rows:
        say("No open alerts.")
        return

    def name(row: Row) -> str:
        return str(row["id"]) if row["cause_id"] == row["id"] else f"{row['id']} (with {row['cause_id']})"

    table(
        ["Alert", "State", "Severity", "Kind", "Since", "Message"],
        (
            [name(row), *(row[key] for key in ["state", "severity", "kind", "first_batch", "message"])]
            for row in rows
        ),
    )


def _cell(value: Any) -> Text:
    text = (
        ""
        if value is None
        else f"{value:.6g}"
        if isinstance(value, float) and abs(value) < 1e5
        else str(value)
    )
    return Text(_printable(text), _COLOURS.get(text, ""))


def _printable(text: str) -> str:
    """Control characters in users' data must not steer the terminal."""
    return re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", lambda found: repr(found[0])[1:-1], text)
