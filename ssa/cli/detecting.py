"""The command that runs detectors alone."""

from pathlib import Path

import click

from ssa.cli.shared import config_argument, json_option, print_json, progress
from ssa.formatting import counted


@click.command()
@config_argument
@click.argument("file", type=click.Path(exists=True, path_type=Path))
@click.option(
    "-o", "--output", required=True, type=click.Path(dir_okay=False, path_type=Path), help="CSV or Parquet."
)
@click.option("--rules", is_flag=True, help="Add a column for each detector with the rule that fired.")
@json_option
def detect(config: Path, file: Path, output: Path, rules: bool, as_json: bool) -> None:
    """Write FILE with a column of scores for each detector.

    It needs no model or baseline: CONFIG may hold just `detectors`, and `time` for their windows.

    \b
    Example:
      ssa detect monitor.yaml logins.csv -o training.parquet
    """
    from ssa.cli import display

    with progress():
        import pyarrow as pa

        from ssa.config.monitor import load_recipe
        from ssa.detectors import api
        from ssa.sources import files, values, writing

        writing.require_apart(output, file)
        scored = api.detect(file, config, rules=rules)
        columns = {name: values.decoded(files.to_arrow(scored[name])) for name in scored.columns}
        writing.write(iter([pa.table(columns)]), output)
    hits = {name: int((scored[name] > 0).sum()) for name in load_recipe(config, {}).detectors}
    if as_json:
        print_json({"output": output, "rows": len(scored), "hits": hits})
    else:
        display.say(f"Wrote {counted(len(scored), 'row')} to {output}.")
        display.table(["Detector", "Hits"], [[name, f"{count:,}"] for name, count in hits.items()])
