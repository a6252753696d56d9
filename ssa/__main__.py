from ssa.cli import launch

launch()
