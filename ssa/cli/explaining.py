"""The commands that explain the model and its records."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

from ssa.cli.shared import config_argument, json_option, print_json, progress
from ssa.formatting import counted


@click.command()
@config_argument
@click.argument("file", type=click.Path(exists=True, path_type=Path))
@click.option(
    "-o", "--output", required=True, type=click.Path(dir_okay=False, path_type=Path), help="CSV or Parquet."
)
@click.option("--top", type=click.IntRange(min=1), help="The most reasons for a record.  [default: 4]")
@click.option(
    "--method", type=click.Choice(["local", "table"]), help="Its own effects, or its segments' mean ones."
)
@click.option("--direction", type=click.Choice(["up", "down"]), help="Which way the reasons push.")
@click.option("--class", "for_class", help="The class to explain.")
@click.option("--nudges", is_flag=True, help="Write every input's nudge and effect instead, for pivoting.")
@json_option
def explain(config: Path, file: Path, output: Path, nudges: bool, as_json: bool, **options: Any) -> None:
    """Write the reason codes of each record in FILE.

    Options override the config's `reasons`.

    \b
    Example:
      ssa explain monitor.yaml applications.csv -o reasons.csv
    """
    from ssa.cli import display
    from ssa.config import Config

    settings = Config.load(config)
    with progress():
        from ssa.pipeline.export import export

        overrides = {name: value for name, value in options.items() if value is not None}
        done = export(settings, file, output, nudges=nudges, overrides=overrides)
    if as_json:
        print_json(asdict(done))
        return
    rows = counted(done.rows, "row" if nudges else "reason")
    display.say(f"Wrote {rows} for {counted(done.records, 'record')} to {output}.")
    if done.without_reasons:
        display.say(
            f"{done.without_reasons:,} have none: nothing pushes them that way, or they cannot be scored."
        )


@click.command()
@config_argument
@click.argument("before", type=int, required=False)
@click.argument("after", type=int, required=False)
@json_option
def ranking(config: Path, before: int | None, after: int | None, as_json: bool) -> None:
    """Show what moved between two baselines' rankings.

    BEFORE and AFTER are versions. The default is the last two.

    \b
    Example:
      ssa ranking monitor.yaml 1 2
    """
    from ssa.cli import display
    from ssa.config import Config
    from ssa.pipeline.baselining.workflow import compare_versions

    before, after, rows = compare_versions(Config.load(config), before, after)
    if as_json:
        print_json({"before": before, "after": after, "ranking": rows})
    else:
        display.ranking(before, after, rows)
