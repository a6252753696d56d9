"""The plain steps. The Prefect flows run these same steps as tasks, so both write the same rows."""
