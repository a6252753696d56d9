"""The commands that look at what is stored."""

from datetime import datetime
from pathlib import Path

import click

import ssa
from ssa.cli import display
from ssa.cli.shared import config_argument, json_option, output, progress
from ssa.pipeline.reports import CheckReport


@click.command()
@config_argument
@click.option("--all", "everything", is_flag=True, help="List resolved alerts too.")
@click.option("--ack", type=int, metavar="ID", help="Acknowledge a cause. It opens again if it gets worse.")
@click.option("--mute", type=int, metavar="ID", help="Silence a cause, and what follows from it.")
@click.option("--until", type=click.DateTime(["%Y-%m-%d"]), metavar="DATE", help="The mute's last day.")
@click.option("--resolve", type=int, metavar="ID", help="Resolve a cause. A new batch may open another.")
@click.option("--why", help="The reason, kept in the history.")
@json_option
def alerts(
    config: Path, everything: bool, until: datetime | None, why: str | None, **actions: int | None
) -> None:
    """List open alerts, or acknowledge, mute or resolve a cause.

    ID is any of the cause's alerts.

    \b
    Example:
      ssa alerts monitor.yaml --ack 3 --why "The bureau feed is being mended"
    """
    given = {action: alert for action, alert in actions.items() if alert is not None}
    if len(given) > 1:
        raise click.UsageError("Give only one of --ack, --mute and --resolve.")
    if until and "mute" not in given:
        raise click.UsageError("--until goes with --mute.")
    monitor = ssa.Monitor(config)
    if not given:
        output(list(monitor.list_alerts(all=everything)), display.alerts)
        return
    [(action, chosen)] = given.items()
    if action == "mute":
        monitor.mute(chosen, why, until=until)
    else:
        (monitor.acknowledge if action == "ack" else monitor.resolve)(chosen, why)
    listed = monitor.list_alerts(all=True)
    [alert] = [alert for alert in listed if alert.id == chosen]
    cause = [other for other in listed if other.cause_id == alert.cause_id]
    output([alert], lambda _: display.alerts([other for other in cause if other.unresolved] or cause))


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


@click.command()
@config_argument
@click.option("--repair", is_flag=True, help="Rebuild what can be rebuilt.")
@json_option
def check(config: Path, repair: bool) -> None:
    """Say what is damaged in the store.

    Reads all of the monitor's files, and exits with 1 while damage remains.

    \b
    Example:
      ssa check monitor.yaml --repair
    """
    with progress():
        result = ssa.Monitor(config).check(repair=repair)
    output(result, _show_damage)
    if not result.sound:
        click.get_current_context().exit(1)


def _show_damage(result: CheckReport) -> None:
    for each in result.damage:
        display.say(f"{each.path} is {each.state}. {each.message}")
    if result.sound:
        display.say("The store is sound.")
    elif any(each.state == "damaged" for each in result.damage):
        display.say("Add --repair to rebuild what can be rebuilt.")
    elif any(each.path.startswith(("bulk/", "records/")) for each in result.damage):
        display.say("To get lost rows back, restore those files from a backup, or deliver the rows again.")
