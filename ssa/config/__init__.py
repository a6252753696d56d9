"""Every setting that a user can give. A config loads without pandas."""

from ssa.config.monitor import Config

__all__ = ["Config"]
