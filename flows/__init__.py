"""This site's deployable flows. They compose what `ssa` ships with the tasks in tasks/."""

from ssa import telemetry

telemetry.switch_off()
