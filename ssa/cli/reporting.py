"""The command that redraws the dashboard."""

from pathlib import Path

import click

from ssa.cli.shared import config_argument, json_option, print_json


@click.command()
@config_argument
@json_option
def report(config: Path, as_json: bool) -> None:
    """Rebuild the dashboard, and print where it is.

    Every run keeps it up to date. This draws all its pages afresh, for every monitor in the store.

    \b
    Example:
      ssa report monitor.yaml
    """
    from ssa.config import Config
    from ssa.report import dashboard

    settings = Config.load(config)
    index = dashboard.write(settings.path(settings.store), rebuild=True)
    if as_json:
        print_json({"dashboard": str(index)})
    else:
        click.echo(index)
