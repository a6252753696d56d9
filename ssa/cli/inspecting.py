"""The commands that look at what is stored."""

from pathlib import Path

import click

from ssa.cli.shared import config_argument, json_option, print_json


@click.command()
@config_argument
@click.option("--all", "everything", is_flag=True, help="List resolved alerts too.")
@click.option(
    "--ack", type=int, metavar="ID", help="Acknowledge an alert. It opens again if it turns critical."
)
@click.option("--resolve", type=int, metavar="ID", help="Resolve an alert. A new batch may open another.")
@click.option("--why", help="The reason, kept in the history.")
@json_option
def alerts(
    config: Path, everything: bool, ack: int | None, resolve: int | None, why: str | None, as_json: bool
) -> None:
    """List open alerts, or acknowledge or resolve one.

    \b
    Example:
      ssa alerts monitor.yaml --ack 3 --why "The bureau feed is being mended"
    """
    from ssa.cli import display
    from ssa.config import Config
    from ssa.report import dashboard
    from ssa.store import alerts, published
    from ssa.store.database import Store

    if ack is not None and resolve is not None:
        raise click.UsageError("Give --ack or --resolve, not both.")
    settings = Config.load(config)
    folder, chosen = settings.path(settings.store), resolve if ack is None else ack
    if chosen is not None:
        with Store.open(folder, settings.name) as store:
            alerts.act(store, chosen, "resolved" if ack is None else "acknowledged", why)
        dashboard.write(folder)
    values = {"monitor": settings.name, "everything": everything or chosen is not None}
    rows = [
        row
        for row in published.query(folder, alerts.LISTING, values).to_pylist()
        if chosen in {None, row["id"]}
    ]
    if as_json:
        print_json(rows)
    else:
        display.alerts(rows)


@click.command()
@config_argument
@click.argument("query")
@json_option
def sql(config: Path, query: str, as_json: bool) -> None:
    """Query the published database, read-only.

    \b
    Example:
      ssa sql monitor.yaml "SELECT batch, status FROM batches ORDER BY day"
    """
    from ssa.cli import display
    from ssa.config import Config
    from ssa.store import published

    settings = Config.load(config)
    result = published.query(settings.path(settings.store), query)
    if as_json:
        print_json(result.to_pylist())
    else:
        display.table(
            result.column_names,
            zip(*(column.to_pylist() for column in result.columns), strict=True),
            wrap=False,
        )
