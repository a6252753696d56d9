"""Read, score and profile new batches, then judge them and update the alerts."""
