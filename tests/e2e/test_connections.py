"""The way to a Prefect server: past a proxy, with a password, and from two `serve` at once."""

import os
import socketserver
import subprocess
import sys
import threading
from datetime import UTC, datetime, timedelta

import pytest
from prefect import settings
from prefect.client.orchestration import get_client
from prefect.states import Scheduled

from ssa.flows import proxies
from ssa.flows.server import temporary_server
from tests.conftest import eventually
from tests.e2e.test_serve import NEVER, serving, stopped
from tests.loans import loans


@pytest.fixture(scope="module")
def login():
    with temporary_server(schedules=True) as url:
        yield {"PREFECT_API_URL": url, "PREFECT_API_AUTH_STRING": settings.PREFECT_API_AUTH_STRING.value()}


@pytest.fixture
def proxy():
    """It notes what it is asked, and passes nothing on."""

    class Handler(socketserver.StreamRequestHandler):
        def handle(self):
            server.got.append(self.rfile.readline())
            self.wfile.write(b"HTTP/1.1 400 Bad Request\r\nContent-Length: 0\r\n\r\n")

    with socketserver.TCPServer(("127.0.0.1", 0), Handler) as server:
        server.got = []
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


def run(project, variables):
    kept = {name: value for name, value in os.environ.items() if not name.lower().endswith("_proxy")}
    command = [sys.executable, "-m", "ssa", "run", project.config]
    return subprocess.run(command, env=kept | variables, capture_output=True, text=True)


def test_calls_to_loopback_pass_no_proxy(project, login, proxy):
    project.start().deliver("a.csv", loans(300))
    address = f"http://127.0.0.1:{proxy.server_address[1]}"
    done = run(project, login | dict.fromkeys(["HTTP_PROXY", "HTTPS_PROXY"], address))
    assert (done.returncode, proxy.got, project.statuses()) == (0, [], {"incoming/a.csv": "ok"}), done.stderr


@pytest.mark.parametrize(
    ("given", "exempt"),
    [
        ({"http_proxy": "p", "NO_PROXY": ".corp, localhost"}, ".corp,localhost,127.0.0.1,::1"),
        ({"ALL_PROXY": "p", "no_proxy": "*"}, "*"),
        ({}, None),
    ],
)
def test_the_users_own_exemptions_stay(given, exempt, monkeypatch):
    monkeypatch.setattr(os, "environ", dict(given))
    proxies.exempt_loopback()
    assert os.environ.get("no_proxy") == exempt


def test_a_wrong_password_is_a_clear_error(project, login):
    project.start().deliver("a.csv", loans(300))
    done = run(project, login | {"PREFECT_API_AUTH_STRING": "ssa:mistyped"})
    assert (done.returncode, done.stderr.count("\n"), "mistyped" in done.stderr) == (1, 1, False)
    assert "refuses the password or key (HTTP 401). Check PREFECT_API_AUTH_STRING" in done.stderr


def test_a_restart_that_overlaps_keeps_the_schedules_and_drops_missed_runs(project, login, monkeypatch):
    project.start(schedule={"daily": NEVER, "monthly": NEVER, "settle": 0})
    for name, value in login.items():
        monkeypatch.setenv(name, value)

    def logged(text, times):
        eventually(lambda: (project.folder / "log").read_text().count(text) == times)

    with get_client(sync_client=True) as client, serving(project) as old:
        logged("Serving loans", 1)
        deployment = client.read_deployment_by_name("ssa-monitor/loans")
        old.suspend()
        late = Scheduled(scheduled_time=datetime.now(UTC) - timedelta(days=2))
        missed = client.create_flow_run_from_deployment(deployment.id, state=late)
        with serving(project):
            logged("Serving loans", 2)
            old.resume()
            assert stopped(old, old.terminate) == 0
            deployment = client.read_deployment(deployment.id)
            assert (deployment.paused, [plan.active for plan in deployment.schedules]) == (False, [True] * 3)
            assert client.read_flow_run(missed.id).state.is_cancelled()
