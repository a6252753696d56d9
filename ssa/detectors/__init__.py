"""Domain rules as graded scores. DuckDB is loaded only once there is an expression to read."""
