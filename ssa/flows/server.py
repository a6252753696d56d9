"""Find the Prefect API that the user has configured, or start one for a while."""

import os
import secrets
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from subprocess import PIPE
from typing import Any

from ssa.errors import SsaError

STARTUP_SECONDS = 180


def may_be_configured() -> bool:
    """Asking Prefect costs a second, so it is asked only if something mentions an API."""
    if "PREFECT_API_URL" in os.environ:
        return bool(os.environ["PREFECT_API_URL"])
    home = Path(os.environ.get("PREFECT_HOME", "~/.prefect")).expanduser()
    marks = {
        Path(os.environ.get("PREFECT_PROFILES_PATH", home / "profiles.toml")): b"PREFECT_API_URL",
        Path(".env"): b"PREFECT_API_URL",
        Path("prefect.toml"): b"url",
        Path("pyproject.toml"): b"tool.prefect",
    }
    return any(path.is_file() and mark in path.read_bytes() for path, mark in marks.items())


def configured_api() -> str | None:
    if not may_be_configured():
        return None
    from prefect.settings import get_current_settings

    return get_current_settings().api.url


def require_reachable() -> None:
    from prefect.client.orchestration import get_client

    with get_client(sync_client=True) as client:
        if error := client.api_healthcheck():
            raise SsaError(
                f"The configured Prefect API does not answer ({type(error).__name__}). "
                "Start it, or set PREFECT_API_URL to nothing to run without Prefect."
            )


@contextmanager
def temporary_server(*, schedules: bool = False) -> Iterator[str]:
    """A real server on loopback, with a database of its own that is then thrown away."""
    import httpx
    from prefect.settings import temporary_settings

    # Whoever can reach a server that schedules can have code run, so that one has a password.
    login = f"ssa:{secrets.token_hex()}"
    password = (
        {"PREFECT_API_AUTH_STRING": login, "PREFECT_SERVER_API_AUTH_STRING": login} if schedules else {}
    )
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as home:
        own = {
            "PREFECT_HOME": home,
            "PREFECT_SERVER_DATABASE_CONNECTION_URL": f"sqlite+aiosqlite:///{home}/prefect.db",
            "PREFECT_API_BLOCKS_REGISTER_ON_START": "false",
            "PREFECT_UI_ENABLED": "false",
            **password,
        }
        command = [sys.executable, "-P", "-m", "ssa.flows.api", *["schedules"] * schedules]
        # In a session of its own, so that Ctrl-C does not stop it before its clients.
        with subprocess.Popen(
            command, env=os.environ | own, stdin=PIPE, stdout=PIPE, text=True, start_new_session=True
        ) as server:
            assert server.stdout
            url = f"http://127.0.0.1:{server.stdout.readline().strip()}/api"
            try:
                httpx.get(f"{url}/health", timeout=STARTUP_SECONDS, trust_env=False).raise_for_status()
            except httpx.HTTPError:
                raise SsaError("A Prefect server could not be started.") from None
            with temporary_settings(_by_setting({"PREFECT_API_URL": url, **password})):
                yield url
                _flush()


def _by_setting(values: dict[str, str]) -> dict[Any, str]:
    from prefect import settings

    return {getattr(settings, name): value for name, value in values.items()}


def _flush() -> None:
    """Logs and events are sent in the background, and must get there before the server goes."""
    from prefect.events.worker import EventsWorker
    from prefect.logging.handlers import APILogWorker

    APILogWorker.drain_all()
    EventsWorker.drain_all()
