"""The commands that read one file and write another."""

from pathlib import Path
from typing import Any

import click

import ssa
from ssa.cli import display
from ssa.cli.shared import config_argument, json_option, output, progress

_file_argument = click.argument("file", type=click.Path(exists=True, path_type=Path))
_FILE = click.Path(dir_okay=False, path_type=Path)
_output_option = click.option("-o", "--output", "path", required=True, type=_FILE, help="CSV or Parquet.")


@click.command()
@config_argument
@_file_argument
@_output_option
@click.option("--top", type=click.IntRange(min=1), help="The most reasons for a record.  [default: 4]")
@click.option(
    "--method", type=click.Choice(["local", "table"]), help="Its own effects, or its segments' mean ones."
)
@click.option("--direction", type=click.Choice(["up", "down"]), help="Which way the reasons push.")
@click.option("--class", "for_class", help="The class to explain.")
@click.option("--nudges", is_flag=True, help="Write every input's nudge and effect instead, for pivoting.")
@json_option
def explain(config: Path, file: Path, path: Path, nudges: bool, **options: Any) -> None:
    """Write the reason codes of each record in FILE.

    Options override the config's `reasons`.

    \b
    Example:
      ssa explain monitor.yaml applications.csv -o reasons.csv
    """
    monitor, given = ssa.Monitor(config), {key: value for key, value in options.items() if value is not None}
    with progress():
        report = monitor.export(file, path, nudges=nudges, **given)
    output(report, lambda report: display.export(report, "row" if nudges else "reason"))


@click.command()
@config_argument
@_output_option
@json_option
def recalibrate(config: Path, path: Path) -> None:
    """Write the mapping from the model's forecasts to corrected ones, fitted on recent outcomes.

    Interpolate between its rows in a scoring system, or give it to `ssa challenge` and `model` as it is.

    \b
    Example:
      ssa recalibrate monitor.yaml -o recalibrated.csv
    """
    with progress():
        mapping = ssa.Monitor(config).recalibrate(path)
    output({"output": path, "rows": len(mapping)}, display.recalibration)


@click.command()
@config_argument
@_file_argument
@_output_option
@click.option("--rules", is_flag=True, help="Add a column for each detector with the rule that fired.")
@json_option
def detect(config: Path, file: Path, path: Path, rules: bool) -> None:
    """Write FILE with a column of scores for each detector.

    It needs no model or baseline: CONFIG may hold just `detectors`, and `time` for their windows.

    \b
    Example:
      ssa detect monitor.yaml logins.csv -o training.parquet
    """
    with progress():
        import pyarrow as pa

        from ssa.config.monitor import load_recipe
        from ssa.sources import files, values, writing

        writing.require_apart(path, file)
        scored = ssa.detect(file, config, rules=rules)
        columns = {name: values.decoded(files.to_arrow(scored[name])) for name in scored.columns}
        writing.write(iter([pa.table(columns)]), path)
    hits = {name: int((scored[name] > 0).sum()) for name in load_recipe(config, {}).detectors}
    output({"output": path, "rows": len(scored), "hits": hits}, display.detection)
