"""Timing, and tables in Markdown."""

import subprocess
import sys
import time
from pathlib import Path

METER = Path(__file__).with_name("peers") / "meter.py"


def seconds(work, repeats=3):
    """The best of a few runs, so that the first one's warming up does not count."""
    timings = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        timings.append(time.perf_counter() - start)
    return min(timings)


def process(*arguments, before=lambda: None, repeats=3, environment=None):
    """The least seconds, and the least peak memory in MB, of `python ARGUMENTS`."""
    readings = []
    for _ in range(repeats):
        before()
        shown = subprocess.check_output([sys.executable, METER, *arguments], env=environment)
        readings.append(map(float, shown.split()))
    return tuple(map(min, zip(*readings, strict=True)))


def print_table(table, digits=3):
    def cell(value):
        if isinstance(value, str):
            return value
        return f"{value:,.0f}" if abs(value) >= 100 or value == int(value) else f"{value:.{digits}g}"

    rows = [["", *table.columns], ["---"] * (table.shape[1] + 1)]
    rows += [[str(name), *map(cell, values)] for name, *values in table.itertuples()]
    print(*(f"| {' | '.join(row)} |" for row in rows), "", sep="\n", flush=True)
