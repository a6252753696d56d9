"""Test each variable for drift, and its data for issues. These are the verdict's first two steps."""
