"""Stored rows to a static dashboard. It recomputes nothing."""
