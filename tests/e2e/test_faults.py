"""Kills, a full disk, overlapping runs and readers: each ends like an undisturbed run."""

import multiprocessing
import os
import random
import shutil
import subprocess
import sys
import time
from itertools import count

import numpy as np
import pytest

from ssa.pipeline.monitoring import profiling
from ssa.store.database import Store
from tests.conftest import program, require
from tests.e2e.test_alerts import DAYS
from tests.loans import loans
from tests.project import Project, ssa

STORY = "..D.DDF.w."
HEAVY = [
    "ssa.pipeline.evaluating.workflow",
    "ssa.report.pages",
    "ssa.cli.display",
    "great_expectations",
    "apprise",
]
SETTINGS = {"time": "at", "id": "ref", "labels": "outcomes/*", "reasons": {"records": 5}}


def deliver(project, number):
    day = str(np.datetime64("2026-03-01") + number)
    rows = DAYS[STORY[number % len(STORY)]](400, number, day).assign(ref=number * 1000 + np.arange(400))
    project.deliver(f"{day}.csv", rows.drop(columns="bad"))
    project.tell(f"{day}.csv", rows[["ref", "bad"]])


def work(config, environment=()):
    os.environ.update(environment)
    ssa("run", config)
    ssa("evaluate", config)


def start(project):
    """In a process that has its imports behind it, so that a kill falls within the work."""
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload([__name__, *HEAVY])
    process = context.Process(target=work, args=[project.config, dict(os.environ)])
    process.start()
    return process


@pytest.fixture
def twins(tmp_path, hook):
    return [Project(tmp_path / name).start(notify={"env": "CHAT"}, **SETTINGS) for name in "ab"]


def test_fifty_kills_at_random_moments_lose_no_row_and_no_notification(twins, hook):
    calm, killed = twins
    chance, kills = random.Random(0), 0
    for day in count():
        for project in twins:
            deliver(project, day)
        began = time.monotonic()
        work(calm.config)
        takes, told, hook.got = time.monotonic() - began, hook.got, []
        for attempt in count():
            process = start(killed)  # it skips what is done, so later tries reach the last steps
            process.join(chance.uniform(0, 0.7 * takes) if attempt < 7 else None)
            process.kill()
            process.join()
            if process.exitcode != -9:
                break
            kills += 1
        assert process.exitcode == 0
        assert set(hook.got) == set(told)
        hook.got = []
        if kills >= 50:
            break
    assert killed.everything() == calm.everything()
    assert len(killed.sql("FROM notifications WHERE delivered_at IS NOT NULL")) > 1


def test_two_runs_at_once_end_like_one_and_notify_once(twins, hook):
    for project in twins:
        for day in range(6):
            deliver(project, day)
    work(twins[0].config)
    told, hook.got = hook.got, []
    processes = [start(twins[1]), start(twins[1])]
    for process in processes:
        process.join()
    assert [process.exitcode for process in processes] == [0, 0]
    assert twins[1].everything() == twins[0].everything()
    assert hook.got == told != []


def run_out_of_room(folder):
    """On a small disk of its own, with a little more room at each try."""
    project, store, disk = Project(folder), folder / "ssa-data", folder / "disk"
    store.rename(disk)
    store.mkdir()
    subprocess.check_call(["mount", "-t", "tmpfs", "-o", "size=64m", "none", store])
    shutil.copytree(disk, store, dirs_exist_ok=True)
    for room in (int(4096 * (1.7**step - 1)) for step in count()):
        with (store / "filler").open("wb") as filler:
            os.posix_fallocate(filler.fileno(), 0, shutil.disk_usage(store).free - room)
        done = [project.ssa(command, status=None) for command in ["run", "evaluate"]]
        project.sql("FROM batches")
        for failed in (result for result in done if result.exit_code):
            print(failed.exit_code, "no space left" in failed.stderr.lower())
        if not any(result.exit_code for result in done):
            break
    (store / "filler").unlink()
    shutil.copytree(store, disk, dirs_exist_ok=True)


def test_a_full_disk_is_a_clear_error_and_a_rerun_completes_the_work(twins, hook):
    apart = [program("unshare"), "--map-root-user", "--mount"]
    require(subprocess.call([*apart, "true"]) == 0, "a process cannot have mounts of its own")
    roomy, cramped = twins
    for project in twins:
        for day in range(6):
            deliver(project, day)
    work(roomy.config)
    told, hook.got = hook.got, []
    code = f"import sys, pathlib, {__name__} as faults; faults.run_out_of_room(pathlib.Path(sys.argv[1]))"
    failures = subprocess.check_output([*apart, sys.executable, "-c", code, cramped.folder], text=True)
    assert len(failures.splitlines()) > 10
    assert set(failures.splitlines()) == {"1 True"}
    (cramped.folder / "disk").replace(cramped.folder / "ssa-data")
    assert cramped.everything() == roomy.everything()
    assert set(hook.got) == set(told)


def test_an_old_client_holds_the_published_file_while_runs_go_on(project):
    project.start(**SETTINGS)
    code = """
import duckdb, sys
assert duckdb.__version__.startswith("1.")
held = duckdb.connect(sys.argv[1], read_only=True)
for _ in sys.stdin:
    counts = {name: len(held.table(name)) for (name,) in held.sql("SHOW TABLES").fetchall()}
    print(counts["batches"], flush=True)
"""
    old = [os.environ.get("UV", "uv"), "run", "-q", "--isolated", "--no-project", "--with=duckdb==1.1.3"]
    command = [*old, "--python=3.11", "python", "-c", code, project.folder / "ssa-data/monitoring.duckdb"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as client:
        for day in range(3):
            print(file=client.stdin, flush=True)
            assert client.stdout.readline() == "0\n"
            deliver(project, day)
            work(project.config)
        with Store.open(project.folder / "ssa-data", "loans"):
            assert subprocess.check_output(command, input="\n", text=True) == "4\n"
    assert client.returncode == 0


def test_a_file_that_grows_while_it_is_read_is_left_for_the_next_run(project, monkeypatch):
    whole, path = loans(600).to_csv(index=False), project.start().folder / "incoming/a.csv"
    path.write_text(whole[:9001])
    profile_parts = profiling.profile_parts

    def while_writing(*arguments):
        result = profile_parts(*arguments)
        path.write_text(whole)
        return result

    with monkeypatch.context() as patch:
        patch.setattr(profiling, "profile_parts", while_writing)
        assert "still being written" in project.ssa("run").stderr
    assert project.sql("FROM files") == project.sql("FROM alerts") == []
    assert [batch["rows"] for batch in project.run()["batches"]] == [600]
