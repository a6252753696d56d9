"""Keep calls to a Prefect API on this machine, and its password, away from the environment's proxy."""

import os

LOOPBACK = ["127.0.0.1", "localhost", "::1"]


def exempt_loopback() -> None:
    """Add loopback to `no_proxy`, which Prefect's HTTP and WebSocket clients and child processes all obey."""
    variables = {name.lower(): value for name, value in sorted(os.environ.items()) if value}
    exempt = [host.strip() for host in variables.pop("no_proxy", "").split(",") if host.strip()]
    if any(name.endswith("_proxy") for name in variables) and exempt != ["*"]:
        os.environ["NO_PROXY"] = os.environ["no_proxy"] = ",".join(dict.fromkeys([*exempt, *LOOPBACK]))
