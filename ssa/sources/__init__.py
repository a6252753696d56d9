"""Users' tables, from files or memory, as frames that can be profiled."""
