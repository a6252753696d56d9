"""The site tasks that you replace with your own."""

from ssa import telemetry

telemetry.switch_off()
