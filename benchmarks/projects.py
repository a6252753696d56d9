"""Monitors on generated data, run as whole processes."""

import os
import shutil

from ruamel.yaml import YAML

from benchmarks.compare import table
from benchmarks.measuring import process
from ssa import telemetry


def daily(rows, seed):
    """One value is out of range, so that no run is spared Great Expectations by chance."""
    frame = table(rows, seed)
    frame.loc[0, "x15"] = 10
    return frame


class Monitor:
    def __init__(self, folder, training, **settings):
        telemetry.switch_off()
        self.folder, self.config, self.api = folder, folder / "monitor.yaml", ""
        for part in "incoming", "outcomes":
            (folder / part).mkdir(parents=True)
        training.to_parquet(folder / "reference.parquet")
        given = {"name": "bench", "training": "reference.parquet", "batches": "incoming/*", **settings}
        YAML(typ="safe").dump(given, self.config)

    def once(self, command):
        """Seconds and MB, and the store keeps the result."""
        return self._measured(command, repeats=1)

    def trial(self, command, repeats=3):
        """Seconds and MB, each time from the store as it is now."""
        store, copy = self.folder / "ssa-data", self.folder / "before"
        store.mkdir(exist_ok=True)
        shutil.copytree(store, copy)

        def restore():
            shutil.rmtree(store)
            shutil.copytree(copy, store)
            os.sync()

        reading = self._measured(command, before=restore, repeats=repeats)
        restore()
        shutil.rmtree(copy)
        return reading

    def _measured(self, command, **options):
        environment = os.environ | {"PREFECT_API_URL": self.api}
        return process("-m", "ssa", command, self.config, environment=environment, **options)
