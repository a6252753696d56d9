"""The commands that do the work: through Prefect if an API is configured, and directly if not."""

import shlex
from dataclasses import asdict
from pathlib import Path

import click

from ssa.cli.shared import FAILING, config_argument, json_option, print_json, progress, through_prefect


@click.command()
@config_argument
@click.option("--why", help="The reason, kept in the history.")
@json_option
def baseline(config: Path, why: str | None, as_json: bool) -> None:
    """Take a new baseline and make it current.

    Earlier versions and their results stay. Alerts that were open against the old one are resolved.

    \b
    Example:
      ssa baseline monitor.yaml --why "Retrained on 2026"
    """
    from ssa import flows
    from ssa.cli import display
    from ssa.config import Config

    settings = Config.load(config)
    with progress():
        from ssa.pipeline.baselining.workflow import take_baseline

        report = flows.baseline(str(config), why) if through_prefect() else take_baseline(settings, why)
    if as_json:
        print_json(asdict(report))
    else:
        display.baseline(report)
        display.say(f"\nNext: ssa run {shlex.quote(str(config))}")


@click.command()
@config_argument
@click.argument("files", nargs=-1, type=click.Path())
@click.option(
    "--cadence", type=click.Choice(["daily", "monthly"]), help="With monthly, judge the months too."
)
@click.option(
    "--fail-on",
    type=click.Choice(["warning", "critical"]),
    help="Exit with 3 if a batch judged now is this bad.",
)
@click.option("--why", help="The reason for thresholds that you changed, kept in the history.")
@json_option
def run(
    config: Path,
    files: tuple[str, ...],
    cadence: str | None,
    fail_on: str | None,
    why: str | None,
    as_json: bool,
) -> None:
    """Validate, score and test new batches.

    Takes every file that is new or has changed, or just the FILES named. Running again changes nothing.

    \b
    Example:
      ssa run monitor.yaml --fail-on critical
    """
    from ssa import flows
    from ssa.cli import display
    from ssa.config import Config

    settings, monthly = Config.load(config), cadence == "monthly"
    with progress():
        from ssa.pipeline.monitoring.workflow import has_work, monitor
        from ssa.tasks import cluster

        if through_prefect(lambda: monthly or has_work(settings, files)):
            report = (flows.monthly_review if monthly else flows.daily_drift)(str(config), list(files), why)
        else:
            with cluster.workers(settings) as spread:
                report = monitor(settings, files, monthly=monthly, why=why, spread=spread)
    if as_json:
        print_json(asdict(report))
    else:
        display.run(report)
        display.say(f"\nThe dashboard: {settings.path(settings.store) / 'dashboard/index.html'}")
    statuses = {batch["status"] for batch in report.batches}
    click.get_current_context().exit(1 if "rejected" in statuses else 3 if statuses & FAILING[fail_on] else 0)
