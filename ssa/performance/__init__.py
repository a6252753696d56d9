"""Performance metrics: estimated before outcomes arrive, and measured with intervals after."""
