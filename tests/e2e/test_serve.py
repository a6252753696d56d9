"""`ssa serve`, as a process, with a Prefect server of its own."""

import os
import sys
from contextlib import contextmanager

import httpx
import psutil
import pytest
from prefect.runtime import flow_run

from tests.conftest import SECRET, eventually
from tests.loans import drifted, loans, risk
from tests.project import Project, ssa

NEVER = "0 0 29 2 *"


def fatal_risk(frame):
    if flow_run.id:
        os.kill(os.getpid(), 9)
    return risk(frame)


@contextmanager
def serving(*projects):
    command = [sys.executable, "-m", "ssa", "serve", *(project.config for project in projects)]
    environment = os.environ | {"PREFECT_RUNNER_POLL_FREQUENCY": "1"}
    with (projects[0].folder / "log").open("a") as log:
        process = psutil.Popen(command, env=environment, stdout=log, stderr=log)
    try:
        yield process
    finally:
        if process.is_running():
            for member in [*process.children(recursive=True), process]:
                member.kill()


def stopped(process, how):
    """Its exit status, once all that it started has gone too."""
    children = process.children(recursive=True)
    how()
    status = process.wait(60)
    eventually(
        lambda: not any(child.is_running() and child.status() != psutil.STATUS_ZOMBIE for child in children),
        60,
    )
    return status


def test_a_schedule_fires_and_catches_up_after_a_stop(tmp_path, hook):
    often = {"daily": "* * * * * */20", "monthly": NEVER, "timezone": "Asia/Tokyo", "settle": 0}
    settings = {"time": "at", "id": "ref", "labels": "outcomes/*", "notify": {"env": "CHAT"}}
    project = Project(tmp_path).start(schedule=often, **settings)

    def deliver(day, make=loans):
        rows = make(900, day, f"2026-03-0{day}").assign(ref=range(day * 1000, day * 1000 + 900))
        project.tell(f"{day}.csv", rows[["ref", "bad"]])
        project.deliver(f"{day}.csv", rows.drop(columns="bad"))

    def evaluated(day):
        return lambda: project.sql(f"FROM evaluations WHERE batch = '2026-03-0{day}' AND labelled = 900")

    deliver(1)
    with serving(project) as process:
        eventually(evaluated(1))
        deliver(2)
        eventually(evaluated(2))
        sockets = [
            link
            for child in process.children()
            for link in child.net_connections()
            if link.status == "LISTEN"
        ]
        [(host, port)] = [link.laddr for link in sockets]
        assert (host, httpx.post(f"http://{host}:{port}/api/deployments/filter").status_code) == (
            "127.0.0.1",
            401,
        )
        assert stopped(process, process.terminate) == 0

    # No schedule is due now, and a second monitor's run is killed as one that is out of memory would be.
    project.configure(schedule=often | {"daily": NEVER}, dask=1)
    other = Project(tmp_path, "other.yaml").start(
        name="other", model=f"{__name__}:fatal_risk", notify={"env": "PAGER"}, schedule={"settle": 0}
    )
    deliver(3, drifted)
    deliver(4, drifted)
    with serving(project, other) as process:
        eventually(evaluated(4))
        eventually(lambda: {channel for channel, *_ in hook.got} == {"chat", "pager"})
        stopped(process, process.kill)
    assert [project.statuses()[f"2026-03-0{day}"] for day in range(1, 5)] == [
        "ok",
        "ok",
        "critical",
        "critical",
    ]
    assert other.alerts("kind", "severity") == [("failure", "critical")]
    log = (tmp_path / "log").read_text()
    assert (SECRET in log, "loans: the daily run starts" in log, "other: A scheduled run failed" in log) == (
        False,
        True,
        True,
    )


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"schedule": {"daily": "6 o'clock"}}, "not a cron expression"),
        ({"schedule": {"timezone": "Paris"}}, "not a time zone"),
        ({"batches": None}, "set `batches`"),
        ({}, "no baseline yet"),
    ],
)
def test_what_could_never_run_is_refused_at_the_start(project, settings, cause):
    assert cause in ssa("serve", project.configure(**settings).config, status=2).stderr
