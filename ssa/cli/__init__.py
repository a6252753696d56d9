"""The `ssa` command: parse, call, print. Commands import what they need when they run, so help is quick."""

import atexit
import gc

import click

from ssa.cli import exporting, inspecting, running, starting
from ssa.cli.shared import Commands


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="ssa-monitor")
def main() -> None:
    """What drives a model, why it scored each record as it did, and when it needs a refresh.

    \b
    Exit status:
      0  done (drift is a result, not an error)
      1  a batch was rejected, or the work failed
      2  bad usage or config
      3  a gate failed (--fail-on, --must-win)
      4  a gate has too little data to tell

    \b
    Example:
      ssa demo
    """


def launch() -> None:
    """As a process. Sweeping the libraries' objects for cycles would take much of a short run."""
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    main(prog_name="ssa")


for command in [
    starting.demo,
    starting.init,
    running.baseline,
    running.run,
    running.evaluate,
    exporting.recalibrate,
    running.challenge,
    exporting.explain,
    inspecting.ranking,
    exporting.detect,
    inspecting.alerts,
    inspecting.report,
    inspecting.sql,
    inspecting.check,
    running.serve,
]:
    main.add_command(command)
