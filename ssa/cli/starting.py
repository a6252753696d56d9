"""The commands that start a project."""

import logging
import re
import shlex
from contextlib import nullcontext
from pathlib import Path
from typing import Any

import click

import ssa
from ssa import flows
from ssa.cli import display
from ssa.cli.shared import json_option, output, progress, through_prefect
from ssa.errors import ConfigError
from ssa.sources import paths

log = logging.getLogger(__name__)


@click.command()
@click.argument("folder", metavar="[DIR]", default="ssa-demo", type=click.Path(path_type=Path))
@json_option
def demo(folder: Path) -> None:
    """Monitor a generated loan book through Prefect.

    Leaves a working project in DIR (default: ssa-demo). With no Prefect API configured, a temporary
    server runs on loopback until the demo ends.

    \b
    Example:
      ssa demo
    """
    from ssa.flows import server

    with progress():
        log.info("Generating loans and training a model")
        from ssa.demo import project

        configured = through_prefect()
        config = str(project.create(folder))
        log.info("Connecting to Prefect" if configured else "Starting a temporary Prefect server")
        with nullcontext() if configured else server.temporary_server():
            story = {"config": config, "baseline": flows.baseline(config, "The demo's first baseline")}
            story |= {"daily": flows.daily_drift(config), "monthly": flows.monthly_review(config)}
            story["evaluation"] = flows.evaluate(config)
            log.info("Retraining")
            monitor, (model, training) = ssa.Monitor(config), project.retrain(Path(config))
            story["challenge"] = monitor.challenge(model, training=training, since=project.LAST_WEEK)
            project.promote(Path(config))
            story["refreshed"] = flows.baseline(config, "The challenger won")
    output(story, _show_demo, f"\nThe dashboard: {folder / 'ssa-data/dashboard/index.html'}")


def _show_demo(story: dict[str, Any]) -> None:
    from ssa.demo import loans, project

    monitor, quoted = ssa.Monitor(story["config"]), shlex.quote(story["config"])
    display.say("Three months of generated home-equity loans. None of the applicants exist.", "bold")
    display.say("".join(f"  {when:>6}  {what}\n" for when, what in loans.STORY))
    display.baseline(story["baseline"])
    display.say("\nDrift, before any outcome is known", "bold")
    display.batches(story["daily"].batches)
    display.say("\nWhy the last day's highest forecasts are so high", "bold")
    display.reasons(monitor.arrow(project.HIGHEST))
    display.say("\nThe outcomes", "bold")
    display.batches([batch for batch in story["evaluation"].batches if batch.cadence == "monthly"])
    display.say("\nWould a refresh pay?", "bold")
    advice = monitor.sql(project.ADVICE)
    display.table(list(advice.columns), advice.to_numpy().tolist())
    display.say("\nThe retrained model against the old", "bold")
    display.challenge(story["challenge"])
    display.say(f"\nThe alerts, after baseline {story['refreshed'].baseline}", "bold")
    display.alerts(monitor.list_alerts(all=True))
    query = "SELECT batch, summary FROM reports"
    display.say(f'\nTry:\n  ssa alerts {quoted} --all\n  ssa sql {quoted} "{query}"')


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
def init(training: str, holdout: str | None, batches: str | None, name: str | None, **given: Any) -> None:
    """Write a commented config from your own files.

    Proposes the types, id, time, cadence and decision threshold from the TRAINING table.

    \b
    Example:
      ssa init train.csv --model model.joblib --target BAD --holdout holdout.csv
    """
    if (path := given.pop("output")).exists():
        raise ConfigError(f"{path} already exists. Remove it, or choose another name with -o.")
    folder = path.absolute().parent

    def from_config(file: str | None) -> str | None:
        return file and paths.relative(file, folder)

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
    path.write_text(proposal.render(settings), encoding="utf-8")
    inferred = [setting for setting in settings if setting.inferred]
    ready = any(setting.value for setting in settings if setting.key in {"model", "forecast"})
    first = "" if ready else "set `model` or `forecast` in it, then "

    def show(_: object) -> None:
        display.say(f"Wrote {path}. Check what was inferred:\n", "bold")
        display.table(["Key", "Proposal"], ([s.key, proposal.describe(s)] for s in inferred))

    result = {"config": path, "inferred": {setting.key: setting.value for setting in inferred}}
    output(result, show, f"\nNext: {first}ssa baseline {shlex.quote(str(path))}")
