"""Drawing and opening a year of days: python -m benchmarks.dashboard [INPUTS...]"""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from playwright.sync_api import sync_playwright

from benchmarks.measuring import print_table, seconds
from ssa.config import Config
from ssa.pipeline.baselining.workflow import take_baseline
from ssa.pipeline.monitoring.workflow import monitor
from ssa.pipeline.steps import open_store

CONFIG = "{name: wide, model: 'benchmarks.dashboard:risk', training: train.csv, target: y, time: at}"
TIMED = """
import pathlib, sys, time
import ssa.store.published  # a run has loaded this already
start = time.perf_counter()
from ssa.report import dashboard
dashboard.write(pathlib.Path(sys.argv[1]))
print(time.perf_counter() - start)
"""
VISIBLE_CHARTS_DRAWN = """() => [...document.querySelectorAll("figure")].every((figure) =>
    !figure.clientWidth || figure.getBoundingClientRect().top > innerHeight || figure.querySelector("svg"))"""


def risk(frame):
    return 1 / (1 + np.exp(-frame.to_numpy() @ (1 / np.arange(1, frame.shape[1] + 1))))


def table(rows, inputs, seed):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.normal(size=(rows, inputs)).round(3)).add_prefix("x")
    return frame.assign(y=(rng.random(rows) < risk(frame)).astype(int))


def repeat(config, first, last):
    """Copy the first day's results to later days, which is far quicker than judging each."""
    with open_store(config) as store:
        for name in "batches", "reports", "drift", "bins", "estimates", "reason_mix":
            dated = ", day + n::INT AS day" * (name == "batches")
            store.change(
                f"""INSERT INTO {name} SELECT t.* REPLACE ((batch::DATE + n::INT)::TEXT AS batch{dated})
                FROM {name} t, range({first}, {last + 1}) days(n) WHERE batch = '2026-01-01'"""
            )


def measure(folder, inputs, browser):
    table(2000, inputs, 0).to_csv(folder / "train.csv", index=False)
    table(500, inputs, 1).assign(at="2026-01-01").to_csv(folder / "day.csv", index=False)
    (folder / "monitor.yaml").write_text(CONFIG)
    config, site = Config.load(folder / "monitor.yaml"), folder / "ssa-data/dashboard"
    take_baseline(config)
    monitor(config, [folder / "day.csv"])
    shutil.rmtree(site)

    def draw():
        return float(subprocess.check_output([sys.executable, "-c", TIMED, site.parent]))

    def show(name):
        page = browser.new_page(viewport={"width": 1280, "height": 2000})
        page.goto((site / "monitors/wide" / name).as_uri())
        page.wait_for_function(VISIBLE_CHARTS_DRAWN)
        page.close()

    timings = {"Draw the first day": draw(), "Draw with nothing new": draw()}
    repeat(config, 1, 363)
    timings["Draw a backfill of 363 days"] = draw()
    repeat(config, 364, 364)
    timings["Draw the 365th day"] = draw()
    for name in "index.html", "batch-1-2026-12-31.html", "model-1.html":
        timings[f"Open the monitor's {name}"] = seconds(lambda name=name: show(name), 2)
    return timings


def main(sizes):
    timings = {}
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for inputs in sizes:
            with tempfile.TemporaryDirectory() as folder:
                timings[f"Seconds, {inputs} inputs"] = measure(Path(folder), inputs, browser)
    print_table(pd.DataFrame(timings))


if __name__ == "__main__":
    main([int(size) for size in sys.argv[1:]] or [20, 200])
