"""The Python interface: fit a baseline once, and compare batches with it."""

from ssa.baseline.api import Baseline
from ssa.baseline.comparison import Comparison

__all__ = ["Baseline", "Comparison"]
