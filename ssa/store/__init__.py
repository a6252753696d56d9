"""The DuckDB store: a private database behind a lock, and a published copy for dashboards."""
