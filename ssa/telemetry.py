"""Third-party usage reporting is off unless the user turns it on."""

import os


def switch_off() -> None:
    """Call this before importing Prefect, Great Expectations or MLflow. What the user has set stays."""
    os.environ.setdefault("MLFLOW_DISABLE_TELEMETRY", "true")
    os.environ.setdefault("GX_ANALYTICS_ENABLED", "false")
    os.environ.setdefault("PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY", "false")
    if os.environ.setdefault("PREFECT_SERVER_ANALYTICS_ENABLED", "false").lower() in {"false", "0"}:
        os.environ.setdefault("DO_NOT_TRACK", "1")
