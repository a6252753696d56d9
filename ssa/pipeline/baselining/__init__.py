"""Propose a config, and take a baseline."""
