import json
import os
import shutil
import socket
import tempfile
import threading
import time
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest
from hypothesis import settings

from ssa import telemetry
from tests.project import Project

SECRET = "s3cr3t-t0ken"

# The tests never see the developer's own Prefect server or profiles.
for name in [name for name in os.environ if name.startswith("PREFECT_")]:
    del os.environ[name]
_prefect_home = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
os.environ |= {"PREFECT_HOME": _prefect_home.name, "SSA_USER": "tester", "OMP_NUM_THREADS": "1"}
telemetry.switch_off()

settings.register_profile("quick", max_examples=60, derandomize=True, deadline=None, database=None)
settings.load_profile("quick")


def require(present, lack):
    """A bare checkout skips what it cannot test. CI does not."""
    if not present:
        (pytest.fail if os.environ.get("REQUIRE_EVERYTHING") else pytest.skip)(lack)
    return present


def program(name, path=None):
    return require(shutil.which(name, path=path), f"{name} is not installed")


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as free:
        return free.getsockname()[1]


def eventually(condition, seconds=240):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.3)
    return result


@pytest.fixture(scope="session")
def public_data():
    folder = Path(__file__).parents[2] / "shared" / "data"
    require(folder.is_dir(), "the public data sets are not beside this checkout")
    return folder


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)


@pytest.fixture
def wait(monkeypatch):
    """Moves the store's clock on."""
    ahead = []

    class Later(datetime):
        @classmethod
        def now(cls, zone=UTC):
            return datetime.now(zone) + sum(ahead, timedelta())

    monkeypatch.setattr("ssa.store.database.datetime", Later)
    return lambda **time: ahead.append(timedelta(**time))


@pytest.fixture
def hook(monkeypatch):
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            message = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            if self.server.status == 200:
                self.server.got.append((self.path.split("/")[1], message["title"], message["message"]))
            self.send_response(self.server.status)
            self.end_headers()

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.got, server.status = [], 200
        for name in "chat", "pager":
            monkeypatch.setenv(name.upper(), f"json://127.0.0.1:{server.server_port}/{name}/{SECRET}")
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()
