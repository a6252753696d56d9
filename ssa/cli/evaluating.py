"""The commands that use outcomes."""

from dataclasses import asdict
from datetime import datetime
from pathlib import Path

import click

from ssa.cli.shared import FAILING, config_argument, json_option, print_json, progress, through_prefect


@click.command()
@config_argument
@click.argument("files", nargs=-1, type=click.Path())
@click.option(
    "--fail-on", type=click.Choice(["warning", "critical"]), help="Exit with 3 if performance has fallen."
)
@json_option
def evaluate(config: Path, files: tuple[str, ...], fail_on: str | None, as_json: bool) -> None:
    """Join outcomes to stored forecasts, and measure performance and ROI.

    Takes every file of `labels` that is new or has changed, or just the FILES named.

    \b
    Example:
      ssa evaluate monitor.yaml
    """
    from ssa import flows
    from ssa.cli import display
    from ssa.config import Config

    settings = Config.load(config)
    with progress():
        from ssa.pipeline.evaluating import workflow

        report = (
            flows.evaluate(str(config), list(files))
            if through_prefect()
            else workflow.evaluate(settings, files)
        )
    if as_json:
        print_json(asdict(report))
    else:
        display.evaluation(report)
        if not (settings.labels or files or any(batch["labelled"] for batch in report.batches)):
            display.say("\nIf outcomes come in files of their own, set `labels` in the config.")
    rejected = any(entry["state"] == "rejected" for entry in report.files)
    fallen = any(batch["status"] in FAILING[fail_on] for batch in report.batches)
    click.get_current_context().exit(1 if rejected else 3 if fallen else 0)


@click.command()
@config_argument
@click.argument("model")
@click.option(
    "--training",
    type=click.Path(exists=True),
    help="Its training table, whose ids are left out.",
)
@click.option("--since", type=click.DateTime(["%Y-%m-%d"]), help="The first day that it was not trained on.")
@json_option
def challenge(config: Path, model: str, training: str | None, since: datetime | None, as_json: bool) -> None:
    """Compare a candidate MODEL with the current one, on records whose outcomes are known.

    \b
    Example:
      ssa challenge monitor.yaml retrained.joblib --training recent.csv
    """
    from ssa.cli import display
    from ssa.config import Config

    settings = Config.load(config)
    with progress():
        from ssa.pipeline.evaluating.challenge import challenge

        report = challenge(settings, model, training=training, since=since.date() if since else None)
    if as_json:
        print_json(asdict(report))
    else:
        display.challenge(report)
