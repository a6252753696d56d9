"""What the commands have in common: options, errors, progress and JSON."""

import json
import logging
import math
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout
from dataclasses import fields, is_dataclass
from datetime import date
from decimal import Decimal
from pathlib import Path
from typing import Any, TypeVar

import click

from ssa.cli import display
from ssa.errors import ConfigError, SsaError

T = TypeVar("T")
config_argument = click.argument("config", type=click.Path(path_type=Path))
json_option = click.option(
    "--json",
    is_flag=True,
    expose_value=False,
    callback=lambda context, _, chosen: context.meta.update(json=chosen),
    help="Print the result as JSON.",
)


class Commands(click.Group):
    """The one place where errors become messages and exit statuses."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        """In the order in which they were added."""
        return list(self.commands)

    def invoke(self, ctx: click.Context) -> Any:
        """Run a command, and turn its errors into a message and an exit code."""
        # Prefect would print a traceback for each failed step. Its server still gets them.
        os.environ.setdefault("PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL", "CRITICAL")
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise
        except (SsaError, OSError) as error:
            click.echo(f"Error: {getattr(error, 'withheld', None) or error}", err=True)
            ctx.exit(2 if isinstance(error, ConfigError) else 1)


def through_prefect(worth_it: Callable[[], bool] = lambda: True) -> bool:
    """Whether to run as a flow: an API is configured, and the work is worth importing Prefect for."""
    from ssa.flows import server

    if configured := server.may_be_configured() and worth_it() and bool(server.configured_api()):
        server.require_reachable()
    return configured


@contextmanager
def progress() -> Iterator[None]:
    """Show the pipeline's log on stderr: every step on a terminal's status line, the main ones elsewhere."""
    from rich.console import Console
    from rich.text import Text

    console = Console(file=sys.stderr)
    status = console.status("Working")

    class Handler(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            if console.is_terminal and record.levelno < logging.WARNING:
                status.update(Text(record.getMessage()))
            elif record.levelno >= logging.INFO:
                console.print(Text(record.getMessage()), soft_wrap=True)

    logger, handler = logging.getLogger("ssa"), Handler()
    before = logger.level, logger.propagate
    logger.addHandler(handler)
    logger.setLevel(logging.DEBUG)
    logger.propagate = False
    try:
        with status, redirect_stdout(sys.stderr):  # whatever a model prints is not a result
            yield
    finally:
        logger.removeHandler(handler)
        logger.setLevel(before[0])
        logger.propagate = before[1]


def output(result: T, show: Callable[[T], None], hint: str | None = None) -> None:
    """Print a command's result: as JSON if `--json` was given, and otherwise with `show` and a last hint."""
    if click.get_current_context().meta["json"]:
        click.echo(json.dumps(_plain(result), indent=2))
        return
    show(result)
    if hint:
        display.say(hint)


def _plain(value: Any) -> Any:
    if is_dataclass(value):
        return {field.name: _plain(getattr(value, field.name)) for field in fields(value) if field.repr}
    if hasattr(value, "__arrow_c_stream__"):
        return _plain(display.rows_of(value))
    if isinstance(value, dict):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_plain, value))
    if isinstance(value, Decimal):
        return int(value) if value == int(value) else float(value)
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, date):
        return value.isoformat()
    return value if value is None or isinstance(value, int | str) else str(value)
