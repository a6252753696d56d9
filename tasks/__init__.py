"""The site tasks that you replace with your own."""

import ssa.flows  # noqa: F401  (before Prefect, so that its usage reporting is off)
