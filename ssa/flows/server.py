"""Find the Prefect API that the user has configured, or start one for a while."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ssa.errors import SsaError

STARTUP_SECONDS = 180


def configured_api() -> str | None:
    """Asking Prefect costs a second, so it is asked only if one of its settings files mentions it."""
    if "PREFECT_API_URL" in os.environ:
        return os.environ["PREFECT_API_URL"] or None
    home = Path(os.environ.get("PREFECT_HOME", "~/.prefect")).expanduser()
    marks = {
        Path(os.environ.get("PREFECT_PROFILES_PATH", home / "profiles.toml")): b"PREFECT_API_URL",
        Path(".env"): b"PREFECT_API_URL",
        Path("prefect.toml"): b"url",
        Path("pyproject.toml"): b"tool.prefect",
    }
    if not any(path.is_file() and mark in path.read_bytes() for path, mark in marks.items()):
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
def temporary_server() -> Iterator[str]:
    """A real server on loopback, with a database of its own that is then thrown away."""
    from prefect.server.api.server import SubprocessASGIServer
    from prefect.settings import temporary_settings

    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as home:
        server = SubprocessASGIServer()
        own = {
            "PREFECT_HOME": home,
            "PREFECT_SERVER_DATABASE_CONNECTION_URL": f"sqlite+aiosqlite:///{home}/prefect.db",
            "PREFECT_SERVER_MEMO_STORE_PATH": f"{home}/memo.toml",
            "PREFECT_API_BLOCKS_REGISTER_ON_START": False,
        }
        try:
            with temporary_settings(_by_setting(own)):
                server.start(timeout=STARTUP_SECONDS)
            with temporary_settings(_by_setting({"PREFECT_API_URL": server.api_url})):
                yield server.api_url
                _flush()
        finally:
            server.stop()


def _by_setting(values: dict[str, object]) -> dict[Any, object]:
    from prefect import settings

    return {getattr(settings, name): value for name, value in values.items()}


def _flush() -> None:
    """Logs and events are sent in the background, and must get there before the server goes."""
    from prefect.events.worker import EventsWorker
    from prefect.logging.handlers import APILogWorker

    APILogWorker.drain_all()
    EventsWorker.drain_all()
