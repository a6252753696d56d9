"""Find the Prefect API that the user has configured, or start one for a while."""

import io
import os
import secrets
import subprocess
import sys
import tempfile
import tomllib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from subprocess import PIPE
from typing import Any

from dotenv.parser import parse_stream

from ssa.errors import SsaError

STARTUP_SECONDS = 180


def may_be_configured() -> bool:
    """Whether any source of Prefect's settings could name an API. Importing Prefect to ask takes a second."""
    if "PREFECT_API_URL" in os.environ:
        return bool(os.environ["PREFECT_API_URL"])
    home = Path(os.environ.get("PREFECT_HOME", "~/.prefect")).expanduser()
    profiles = _toml(os.environ.get("PREFECT_PROFILES_PATH", home / "profiles.toml")).get("profiles", {})
    projects = _toml("prefect.toml"), _toml("pyproject.toml").get("tool", {}).get("prefect", {})
    dotenv = {binding.key for binding in parse_stream(io.StringIO(_text(".env")))}
    in_variables = any("PREFECT_API_URL" in names for names in [dotenv, *profiles.values()])
    return in_variables or any("api" in project for project in projects)


def _text(path: str | Path) -> str:
    return Path(path).read_text("utf-8-sig", errors="replace") if Path(path).is_file() else ""


def _toml(path: str | Path) -> dict[str, Any]:
    try:
        return tomllib.loads(_text(path))
    except tomllib.TOMLDecodeError:
        return {}


def configured_api() -> str | None:
    """The URL of the API in Prefect's settings."""
    if not may_be_configured():
        return None
    from prefect.settings import get_current_settings

    return get_current_settings().api.url


def require_reachable() -> None:
    """Refuse to go on if the configured API is down, or will not let this client in."""
    import httpx
    from prefect.client.orchestration import get_client

    problem, remedy = "does not answer", "Start it"
    try:
        with get_client(sync_client=True) as client:
            client.hello()  # the health check asks for no password
            return
    except httpx.HTTPStatusError as error:
        cause = f"HTTP {error.response.status_code}"
        if error.response.status_code in {httpx.codes.UNAUTHORIZED, httpx.codes.FORBIDDEN}:
            problem, remedy = (
                "refuses the password or key",
                "Check PREFECT_API_AUTH_STRING or PREFECT_API_KEY",
            )
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        cause = type(error).__name__
    raise SsaError(
        f"The configured Prefect API {problem} ({cause}). "
        f"{remedy}, or set PREFECT_API_URL to nothing to run without Prefect."
    )


@contextmanager
def temporary_server(*, schedules: bool = False) -> Iterator[str]:
    """A real server on loopback, with a database of its own that is then thrown away."""
    import httpx
    from prefect import settings
    from prefect.events.worker import EventsWorker
    from prefect.logging.handlers import APILogWorker

    # Whoever can reach a server that schedules can have code run, so that one has a password.
    logins = ["PREFECT_API_AUTH_STRING", "PREFECT_SERVER_API_AUTH_STRING"] if schedules else []
    password = dict.fromkeys(logins, f"ssa:{secrets.token_hex()}")
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as home:
        variables = {
            "PREFECT_HOME": home,
            "PREFECT_SERVER_DATABASE_CONNECTION_URL": f"sqlite+aiosqlite:///{home}/prefect.db",
            "PREFECT_API_BLOCKS_REGISTER_ON_START": "false",
            "PREFECT_UI_ENABLED": "false",
            **password,
        }
        command = [sys.executable, "-P", "-m", "ssa.flows.api", *["schedules"] * schedules]
        # In a session of its own, so that Ctrl-C does not stop it before its clients.
        with subprocess.Popen(
            command, env=os.environ | variables, stdin=PIPE, stdout=PIPE, text=True, start_new_session=True
        ) as server:
            assert server.stdout
            url = f"http://127.0.0.1:{server.stdout.readline().strip()}/api"
            try:
                httpx.get(f"{url}/health", timeout=STARTUP_SECONDS, trust_env=False).raise_for_status()
            except httpx.HTTPError:
                raise SsaError("A Prefect server could not be started.") from None
            client = {"PREFECT_API_URL": url, **password}
            with settings.temporary_settings({getattr(settings, name): client[name] for name in client}):
                yield url
                # Logs and events are sent in the background, and must arrive before the server stops.
                APILogWorker.drain_all()
                EventsWorker.drain_all()
