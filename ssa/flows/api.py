"""Run a Prefect API on loopback until its starter goes: python -m ssa.flows.api"""

import socket
import sys
import threading

import uvicorn
from prefect.server.api.server import create_app


def main(*, schedules: bool) -> None:
    """Print the port, and serve until stdin closes."""
    app = create_app(ephemeral=not schedules)
    server = uvicorn.Server(uvicorn.Config(app, log_level="critical", timeout_graceful_shutdown=5))

    def follow_starter() -> None:
        sys.stdin.read()  # it ends even if the starter is killed
        server.should_exit = True

    threading.Thread(target=follow_starter, daemon=True).start()
    with socket.create_server(("127.0.0.1", 0)) as listening:
        print(listening.getsockname()[1], flush=True)
        server.run([listening])


if __name__ == "__main__":
    main(schedules="schedules" in sys.argv)
