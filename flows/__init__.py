"""This site's deployable flows. They compose what `ssa` ships with the tasks in tasks/."""

import ssa.flows  # noqa: F401  (before Prefect, so that its usage reporting is off)
