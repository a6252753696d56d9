"""Reduce rows to counts on the baseline's grids. Counts add, so chunks, days and months agree."""
