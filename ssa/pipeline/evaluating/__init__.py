"""Join outcomes to scored records, measure performance, and compare challengers."""
