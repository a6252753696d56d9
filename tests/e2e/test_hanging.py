"""A model that hangs holds up no other monitor, and has a time limit."""

import sqlite3
import subprocess
import sys
import threading

import pytest
from filelock import FileLock

import ssa
from ssa.pipeline import locations
from tests.loans import drifted, loans, risk

KEYS = {"training": loans(3000, 1001), "holdout": loans(2000, 1002), "target": "bad", "time": "at"}
DAY = drifted(600, day="2026-03-01")


class Sleeper:
    """Once it is armed, it answers until one more batch has been read, and so hangs while that is judged."""

    def __init__(self, store):
        self.store, self.batches = store, None
        self.hanging, self.woken = threading.Event(), threading.Event()

    def arm(self):
        self.batches = len(list(self.store.glob("bulk/*")))
        self.hanging.clear()

    def __call__(self, frame):
        if self.batches is not None and len(list(self.store.glob("bulk/*"))) > self.batches:
            self.hanging.set()
            self.woken.wait()
        return risk(frame)


def test_another_monitor_runs_while_a_model_hangs_and_the_next_run_completes_the_work(tmp_path):
    model = Sleeper(tmp_path)
    stuck = ssa.Monitor(name="stuck", model=model, store=tmp_path, **KEYS)
    other = ssa.Monitor(name="other", model=risk, store=tmp_path, **KEYS)
    stuck.baseline()
    other.baseline()
    model.arm()
    with pytest.raises(ssa.SsaError, match=r"took over 2 seconds"):
        ssa.Monitor(stuck.config, model_timeout=2).run(DAY)

    model.arm()
    waiting = threading.Thread(target=stuck.run, args=[drifted(600, 1, "2026-03-02")], daemon=True)
    waiting.start()
    try:
        assert model.hanging.wait(60)
        with FileLock(tmp_path / "store.lock", timeout=0):
            pass
        [verdict] = other.run(DAY).batches
        assert list(other.sql("FROM batches")["monitor"]) == ["other"]
    finally:
        model.woken.set()
    waiting.join()
    assert list(stuck.sql("FROM batches")["status"]) == [verdict.status] * 3


def test_neither_the_model_nor_a_source_is_called_under_the_stores_lock(tmp_path, monkeypatch):
    called = set()

    def unlocked(function):
        def call(*arguments):
            with FileLock(tmp_path / "store.lock", timeout=0):
                called.add(function.__name__)
            return function(*arguments)

        return call

    monkeypatch.setattr(locations, "exists", unlocked(locations.exists))
    monitor = ssa.Monitor(name="loans", model=unlocked(risk), store=tmp_path, **KEYS)
    monitor.baseline()
    report = monitor.run(DAY, DAY.drop(columns="debt"))
    assert monitor.evaluate().batches
    assert monitor.challenge(unlocked(risk)).records == 600
    assert [file.state for file in report.files] == ["processed", "rejected"]
    assert called == {"risk", "exists"}


def test_a_command_exits_though_its_model_never_returns(project):
    (project.folder / "stuck.py").write_text("import threading\nthreading.Event().wait()\n")
    project.configure(model="stuck:score", model_timeout=0.2)
    command = [sys.executable, "-m", "ssa", "baseline", project.config]
    done = subprocess.run(command, capture_output=True, text=True, timeout=100, check=False)
    assert (done.returncode, "raise `model_timeout`" in done.stderr) == (1, True)


def test_a_model_that_is_bound_to_its_callers_thread_needs_no_limit(tmp_path):
    with sqlite3.connect(":memory:") as connection:

        def model(frame):
            return risk(frame) * connection.execute("SELECT 1").fetchone()[0]

        assert ssa.Monitor(name="a", model=model, store=tmp_path, model_timeout=False, **KEYS).baseline()
