"""Segmented Sensitivity Analysis: importance, interactions and reason codes."""
