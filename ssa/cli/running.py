"""The commands that do the work: through Prefect if an API is configured, and directly if not."""

import shlex
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import ssa
from ssa import flows
from ssa.cli import display
from ssa.cli.shared import config_argument, json_option, output, progress, through_prefect
from ssa.formatting import listing

if TYPE_CHECKING:
    from ssa.pipeline.gates import Gate

_SEVERITY = click.Choice(["warning", "critical"])
_EXIT_STATUSES = {"passed": 0, "rejected": 1, "failed": 3, "unknown": 4}
_files_argument = click.argument("files", nargs=-1, type=click.Path())


@click.command()
@config_argument
@click.option("--why", help="The reason, kept in the history.")
@json_option
def baseline(config: Path, why: str | None) -> None:
    """Take a new baseline and make it current.

    Earlier versions and their results stay. Alerts that were open against the old one are resolved.

    \b
    Example:
      ssa baseline monitor.yaml --why "Retrained on 2026"
    """
    monitor = ssa.Monitor(config)
    with progress():
        report = flows.baseline(str(config), why) if through_prefect() else monitor.baseline(why)
    output(report, display.baseline, f"\nNext: ssa run {shlex.quote(str(config))}")


@click.command()
@config_argument
@_files_argument
@click.option(
    "--cadence", type=click.Choice(["daily", "monthly"]), help="With monthly, judge the months too."
)
@click.option("--fail-on", type=_SEVERITY, help="Exit with 3 if a latest batch is this bad, or 4 if unknown.")
@click.option("--why", help="The reason for thresholds that you changed, kept in the history.")
@json_option
def run(config: Path, files: tuple[str, ...], cadence: Any, fail_on: str | None, why: str | None) -> None:
    """Validate, score and test new batches.

    Takes every file that is new or has changed, or just the FILES named. Running again changes nothing.

    \b
    Example:
      ssa run monitor.yaml --fail-on critical
    """
    monitor, monthly = ssa.Monitor(config), cadence == "monthly"
    with progress():
        from ssa.pipeline.monitoring.workflow import has_work

        if through_prefect(lambda: monthly or has_work(monitor.config, files)):
            report = (flows.monthly_review if monthly else flows.daily_drift)(str(config), list(files), why)
        else:
            report = monitor.run(*files, cadence=cadence, why=why)
    output(report, display.run, f"\nThe dashboard: {monitor.config.store_folder / 'dashboard/index.html'}")
    gate = monitor.gate(*files, fail_on=fail_on, cadence=cadence) if fail_on else None
    _exit({batch.status for batch in report.batches}, gate)


@click.command()
@config_argument
@_files_argument
@click.option("--fail-on", type=_SEVERITY, help="Exit with 3 if performance has fallen, or 4 if unknown.")
@json_option
def evaluate(config: Path, files: tuple[str, ...], fail_on: str | None) -> None:
    """Join outcomes to stored forecasts, and measure performance and ROI.

    Takes every file of `labels` that is new or has changed, or just the FILES named.

    \b
    Example:
      ssa evaluate monitor.yaml
    """
    monitor = ssa.Monitor(config)
    with progress():
        report = flows.evaluate(str(config), list(files)) if through_prefect() else monitor.evaluate(*files)
    has_labels = monitor.config.labels or files or any(batch.labelled for batch in report.batches)
    hint = "\nIf outcomes come in files of their own, set `labels` in the config."
    output(report, display.evaluation, None if has_labels else hint)
    gate = monitor.gate(*files, fail_on=fail_on, outcomes=True) if fail_on else None
    _exit({file.state for file in report.files}, gate)


@click.command()
@config_argument
@click.argument("model")
@click.option("--training", type=click.Path(exists=True), help="Its training table, whose ids are left out.")
@click.option("--since", type=click.DateTime(["%Y-%m-%d"]), help="The first day that it was not trained on.")
@click.option("--must-win", is_flag=True, help="Exit with 3 if it loses, or 4 if the records cannot tell.")
@json_option
def challenge(config: Path, model: str, training: str | None, since: datetime | None, must_win: bool) -> None:
    """Compare a candidate MODEL with the current one, on records whose outcomes are known.

    \b
    Example:
      ssa challenge monitor.yaml retrained.joblib --training recent.csv
    """
    monitor = ssa.Monitor(config)
    with progress():
        report = monitor.challenge(model, training=training, since=since.date() if since else None)
    output(report, display.challenge)
    if must_win:
        result = {"challenger": "passed", "champion": "failed", None: "unknown"}[report.winner]
        click.get_current_context().exit(_EXIT_STATUSES[result])


@click.command()
@click.argument("configs", metavar="CONFIG...", nargs=-1, required=True, type=click.Path(path_type=Path))
def serve(configs: tuple[Path, ...]) -> None:
    """Run monitors on their schedules, until stopped.

    Each catches up at the start. With no Prefect API configured, a private one runs on loopback.

    \b
    Example:
      ssa serve loans.yaml cards.yaml
    """
    from ssa.flows import serving

    serving.serve(list(configs))


def _exit(states: set[str], gate: "Gate | None") -> None:
    """A retry prints nothing new, so a gate that does not pass says why."""
    if gate is not None and not gate:
        names = listing(gate.names)
        lack = f"too few rows to be sure of {names}" if names else "nothing is judged"
        reasons = {
            "failed": f"The gate fails on {names}.",
            "rejected": f"The gate fails until what was rejected is mended or removed: {names}.",
            "unknown": f"The gate cannot tell: {lack}.",
        }
        click.echo(reasons[gate.result], err=True)
    result = "rejected" if "rejected" in states else "passed" if gate is None else gate.result
    click.get_current_context().exit(_EXIT_STATUSES[result])
