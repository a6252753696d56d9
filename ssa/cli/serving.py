"""The command that runs unattended."""

from pathlib import Path

import click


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
