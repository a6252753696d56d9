"""The pipeline's steps as Prefect tasks."""

from ssa import telemetry

telemetry.switch_off()
