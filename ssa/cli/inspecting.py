"""The commands that look at what is stored."""

from pathlib import Path

import click

import ssa
from ssa.cli import display
from ssa.cli.shared import config_argument, json_option, output


@click.command()
@config_argument
@click.option("--all", "everything", is_flag=True, help="List resolved alerts too.")
@click.option(
    "--ack", type=int, metavar="ID", help="Acknowledge an alert. It opens again if it turns critical."
)
@click.option("--resolve", type=int, metavar="ID", help="Resolve an alert. A new batch may open another.")
@click.option("--why", help="The reason, kept in the history.")
@json_option
def alerts(config: Path, everything: bool, ack: int | None, resolve: int | None, why: str | None) -> None:
    """List open alerts, or acknowledge or resolve one.

    \b
    Example:
      ssa alerts monitor.yaml --ack 3 --why "The bureau feed is being mended"
    """
    if ack is not None and resolve is not None:
        raise click.UsageError("Give --ack or --resolve, not both.")
    monitor, chosen = ssa.Monitor(config), resolve if ack is None else ack
    if chosen is not None:
        (monitor.resolve if ack is None else monitor.acknowledge)(chosen, why)
    listed = monitor.list_alerts(all=everything or chosen is not None)
    output([alert for alert in listed if chosen in {None, alert.id}], display.alerts)


@click.command()
@config_argument
@click.argument("query")
@json_option
def sql(config: Path, query: str) -> None:
    """Query the published database, read-only.

    \b
    Example:
      ssa sql monitor.yaml "SELECT batch, status FROM batches ORDER BY day"
    """
    output(ssa.Monitor(config).arrow(query), display.query)


@click.command()
@config_argument
@click.argument("before", type=int, required=False)
@click.argument("after", type=int, required=False)
@json_option
def ranking(config: Path, before: int | None, after: int | None) -> None:
    """Show what moved between two baselines' rankings.

    BEFORE and AFTER are versions. The default is the last two.

    \b
    Example:
      ssa ranking monitor.yaml 1 2
    """
    output(ssa.Monitor(config).ranking(before, after), display.ranking)


@click.command()
@config_argument
@json_option
def report(config: Path) -> None:
    """Rebuild the dashboard, and print where it is.

    Every run keeps it up to date. This draws all its pages afresh, for every monitor in the store.

    \b
    Example:
      ssa report monitor.yaml
    """
    output({"dashboard": ssa.Monitor(config).report()}, lambda result: click.echo(result["dashboard"]))
