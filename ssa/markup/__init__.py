"""Rows in, HTML out: what the dashboard and a notebook both draw with."""
