"""The Prefect flows: `from ssa.flows import baseline, daily_drift, evaluate, monthly_review`."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from ssa import telemetry
from ssa.flows import proxies

if TYPE_CHECKING:
    from ssa.flows.monitoring import baseline, daily_drift, evaluate, monthly_review

__all__ = ["baseline", "daily_drift", "evaluate", "monthly_review"]

telemetry.switch_off()
proxies.exempt_loopback()


def __getattr__(name: str) -> Any:
    # Loaded on use, so that asking whether Prefect is configured does not import it.
    if name in __all__:
        return getattr(import_module("ssa.flows.monitoring"), name)
    raise AttributeError(f"module 'ssa.flows' has no attribute {name!r}")
