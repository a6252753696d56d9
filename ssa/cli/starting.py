"""The commands that start a project."""

import logging
import os
import re
import shlex
from contextlib import nullcontext
from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

from ssa.cli.shared import json_option, print_json, progress, through_prefect
from ssa.errors import ConfigError

log = logging.getLogger(__name__)


@click.command()
@click.argument("folder", metavar="[DIR]", default="ssa-demo", type=click.Path(path_type=Path))
@json_option
def demo(folder: Path, as_json: bool) -> None:
    """Monitor a generated loan book through Prefect.

    Leaves a working project in DIR (default: ssa-demo). With no Prefect API configured, a temporary
    server runs on loopback until the demo ends.

    \b
    Example:
      ssa demo
    """
    from ssa import flows
    from ssa.cli import display
    from ssa.config import Config
    from ssa.flows import server

    with progress():
        log.info("Generating loans and training a model")
        from ssa.demo import loans, project
        from ssa.pipeline.evaluating.challenge import challenge
        from ssa.store import published

        configured = through_prefect()
        config = str(project.create(folder))
        log.info("Connecting to Prefect" if configured else "Starting a temporary Prefect server")
        with nullcontext() if configured else server.temporary_server():
            baseline = flows.baseline(config, "The demo's first baseline")
            days, months = flows.daily_drift(config), flows.monthly_review(config)
            outcomes = flows.evaluate(config)
            log.info("Retraining")
            model, training = map(str, project.retrain(Path(config)))
            contest = challenge(Config.load(config), model, training=training, since=project.LAST_WEEK)
            project.promote(Path(config))
            refreshed = flows.baseline(config, "The challenger won")
    if as_json:
        steps = {"baseline": baseline, "daily": days, "monthly": months, "evaluation": outcomes}
        steps |= {"challenge": contest, "refreshed": refreshed}
        print_json({"config": config, **{name: asdict(report) for name, report in steps.items()}})  # type: ignore[call-overload]
        return
    display.say("Three months of generated home-equity loans. None of the applicants exist.", "bold")
    display.say("".join(f"  {when:>6}  {what}\n" for when, what in loans.STORY))
    display.baseline(baseline)
    display.say("\nDrift, before any outcome is known", "bold")
    display.batches(days.batches)
    display.say()
    display.reasons(
        "Why the last day's highest forecasts are so high",
        published.query(folder / "ssa-data", project.HIGHEST).to_pylist(),
    )
    display.say("\nThe outcomes", "bold")
    display.batches([batch for batch in outcomes.batches if batch["cadence"] == "monthly"])
    display.say("\nThe retrained model against the old", "bold")
    display.challenge(contest)
    display.say(f"\nThe alerts, after baseline {refreshed.baseline}", "bold")
    display.alerts(published.query(folder / "ssa-data", "FROM alerts ORDER BY id").to_pylist())
    quoted = shlex.quote(config)
    display.say(
        f'\nTry:\n  ssa alerts {quoted} --all\n  ssa sql {quoted} "SELECT batch, summary FROM reports"'
    )
    display.say(f"\nThe dashboard: {folder / 'ssa-data/dashboard/index.html'}")


@click.command()
@click.argument("training", type=click.Path(exists=True))
@click.option("--model", help="A model file, or module:callable.")
@click.option("--forecast", help="With no model: the column of logged forecasts.")
@click.option("--target", help="The outcome column.")
@click.option("--positive", help="The outcome that is the event.")
@click.option("--holdout", type=click.Path(exists=True), help="Rows the model was not fitted on.")
@click.option("--id", help="The column that names each row.")
@click.option("--time", help="The column that dates each row.")
@click.option("--time-format", help="Sets reading.time_format, such as %d/%m/%Y.")
@click.option("--decimal", type=click.Choice([".", ","]), help="Sets reading.decimal.")
@click.option("--batches", help="A pattern for the new files.  [default: incoming/*]")
@click.option("--name", help="The monitor's name.  [default: the folder's]")
@click.option("-o", "--output", default="monitor.yaml", show_default=True, type=click.Path(path_type=Path))
@json_option
def init(
    training: str,
    holdout: str | None,
    batches: str | None,
    name: str | None,
    output: Path,
    as_json: bool,
    **given: Any,
) -> None:
    """Write a commented config from your own files.

    Proposes the types, id, time, cadence and decision threshold from the TRAINING table.

    \b
    Example:
      ssa init train.csv --model model.joblib --target BAD --holdout holdout.csv
    """
    from ssa.cli import display

    if output.exists():
        raise ConfigError(f"{output} already exists. Remove it, or choose another name with -o.")
    folder = output.absolute().parent

    def from_config(path: str | None) -> str | None:
        return path and Path(os.path.relpath(path, folder)).as_posix()

    with progress():
        from ssa.models.loading import is_reference
        from ssa.pipeline.baselining import proposal
        from ssa.pipeline.baselining.proposal import Setting

        model = given["model"] if is_reference(given["model"] or "") else from_config(given["model"])
        name = name or re.sub(r"[^\w.-]+", "-", folder.name).strip(".-") or "model"
        settings = [
            Setting("name", name, "Tells this monitor from others in a store. Paths start at this file."),
            Setting("model", model, 'A file, "module:callable", or a weighted list.', example="model.joblib"),
            Setting("training", from_config(training), "The rows that the model was fitted on."),
            Setting(
                "holdout", from_config(holdout), "Rows that it was not fitted on.", example="holdout.csv"
            ),
            Setting("batches", from_config(batches) or "incoming/*", "The new files."),
            Setting("labels", None, "Files of ids and outcomes, whenever they arrive.", example="outcomes/*"),
            *proposal.propose(training, given, holdout=holdout),
        ]
    folder.mkdir(parents=True, exist_ok=True)
    output.write_text(proposal.render(settings), encoding="utf-8")
    inferred = [setting for setting in settings if setting.inferred]
    if as_json:
        print_json({"config": str(output), "inferred": {setting.key: setting.value for setting in inferred}})
        return
    display.say(f"Wrote {output}. Check what was inferred:\n", "bold")
    display.table(["Key", "Proposal"], ([setting.key, proposal.describe(setting)] for setting in inferred))
    ready = any(setting.value for setting in settings if setting.key in {"model", "forecast"})
    first = "" if ready else "set `model` or `forecast` in it, then "
    display.say(f"\nNext: {first}ssa baseline {shlex.quote(str(output))}")
