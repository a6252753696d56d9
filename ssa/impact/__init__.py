"""Find the root cause of a change, and replay it on labelled rows to measure the harm."""
